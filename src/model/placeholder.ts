import { textOf, type Value } from './value.js'

/** What programs print for a value that they failed to make. */
const SLIP = String.raw`undefined|NaN|Invalid Date|\[object \w+\]|translation missing`
/** The MD5, SHA-1 and SHA-256 of no bytes. */
const EMPTY_HASHES = [
  'd41d8cd98f00b204e9800998ecf8427e',
  'da39a3ee5e6b4b0d3255bfef95601890afd80709',
  'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',
].join('|')
const WHOLE = new RegExp(`^([-0]*|null|None|nil|${SLIP}|${EMPTY_HASHES})$`)
const WITHIN = new RegExp(`(?<![a-zA-Z])(${SLIP})(?![a-zA-Z])`)

/** Whether it is what a language gives for a variable that was never set, and so is no key. */
export function isPlaceholder(value: Value | undefined): boolean {
  return WHOLE.test(textOf(value ?? ''))
}

export function holdsPlaceholder(text: string): boolean {
  return WITHIN.test(text)
}
