import { isBytes, isNumber, type Value } from './value.js'

/** The shortest run of letters and digits that is taken for a random one. */
const RANDOM_LENGTH = 8
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i

/** What a key, a token or a hash looks like. */
export interface Format {
  readonly alphabet: 'uuid' | 'hex' | 'token' | 'bytes'
  /** In characters, or in bytes. */
  readonly length: number
}

/** The format of a value that could be a key, a token or a hash: long enough, and with no space in it. */
export function formatOf(value: Value | undefined): Format | undefined {
  if (isBytes(value))
    return value.hex.length >= RANDOM_LENGTH ? { alphabet: 'bytes', length: value.hex.length / 2 } : undefined
  if (isNumber(value) || typeof value !== 'string' || value.length < RANDOM_LENGTH) return undefined
  if (UUID.test(value)) return { alphabet: 'uuid', length: value.length }
  if (/^[\da-f]+$/i.test(value)) return { alphabet: 'hex', length: value.length }
  return /^[!-~]+$/.test(value) ? { alphabet: 'token', length: value.length } : undefined
}
