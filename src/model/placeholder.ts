import { createHash } from 'node:crypto'
import { textOf, type Value } from './value.js'

/** What programs print for a value that they failed to make. */
const SLIP = String.raw`undefined|NaN|Invalid Date|\[object \w+\]|translation missing`
const EMPTY_HASHES = ['md5', 'sha1', 'sha256'].map((name) => createHash(name).digest('hex')).join('|')
const WHOLE = new RegExp(`^([-0]*|null|None|nil|${SLIP}|${EMPTY_HASHES})$`)
const WITHIN = new RegExp(`(?<![a-zA-Z])(${SLIP})(?![a-zA-Z])`)

/** Whether it is what a language gives for a variable that was never set, and so is no key. */
export function isPlaceholder(value: Value | undefined): boolean {
  return WHOLE.test(textOf(value ?? ''))
}

export function holdsPlaceholder(text: string): boolean {
  return WITHIN.test(text)
}
