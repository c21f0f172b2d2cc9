import { type Format, isMask, maskedFormat } from './mask.js'
import { UUID } from './uuid.js'
import { isBytes, isNumber, type Value } from './value.js'

/** The shortest run of letters and digits that is taken for a random one. */
const RANDOM_LENGTH = 8

/** The format of a value that could be a key, a token or a hash: long enough, and with no space in it. */
export function formatOf(value: Value | undefined): Format | undefined {
  if (isBytes(value))
    return value.hex.length >= RANDOM_LENGTH ? { alphabet: 'bytes', length: value.hex.length / 2 } : undefined
  if (isNumber(value) || typeof value !== 'string' || value.length < RANDOM_LENGTH) return undefined
  if (isMask(value)) return maskedFormat(value)
  if (UUID.test(value)) return { alphabet: 'uuid', length: value.length }
  if (/^[\da-f]+$/i.test(value)) return { alphabet: 'hex', length: value.length }
  return /^[!-~]+$/.test(value) ? { alphabet: 'token', length: value.length } : undefined
}

/** Whether a value has that alphabet and that length, where they are given. A token may happen to hold only hex digits. */
export function hasFormat(value: Value | undefined, { alphabet, length }: Partial<Format>): boolean {
  const own = formatOf(value)
  const fits =
    alphabet === undefined || own?.alphabet === alphabet || (alphabet === 'token' && own?.alphabet === 'hex')
  return fits && (length === undefined || own?.length === length)
}
