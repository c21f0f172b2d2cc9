// Keys and codes go by too many names to list: `mailgun_key`, `X-Functions-Key`, `?code=`. The end of the name and a
// random value together give them away. Such a value may yet be a record's own, which `sent-keys.ts` sorts out.
import { stemOf } from './secret-names.js'
import { UUID } from './uuid.js'

const HINT = /key|code|seed|sk|pin/i
const ENDING = /(^| )(\w*keys?|codes?|seeds?|sk|pin)$/
/** What a key or a code is of, where it only names a record, a place or a request. */
const NAMES_A_RECORD =
  /(^| )(idempoten\w+|dedup\w*|request|storage|object|file|blob|upload|attachment|image|cache|issue|product|item|coupon|promo\w*|discount|tracking|order|row|sort|partition|primary|foreign|unique|public|translation|group|natural|external)s? \w+$/
/** A key that starts with a folder or an id, or ends as a file's name does, is made of parts that a check can follow. */
const COMPOSED = /^[a-z]{3,}\/|^[a-z]*\d+[_:-]|\.[a-z]{2,4}$/

/** A word or a few, a small number, or a code such as `B01` and `acme1`. */
const WORDY = /^\d{0,6}(?:[A-Z]{1,16}|[A-Z]?[a-z]{1,24}(?:[A-Z][a-z]{2,12}){0,2})?\d{0,6}$/
const DIGITS_HINT = /pin|cv[vc]|csc|mfa|otp|code|card|pan|cc|number/i
const PIN_NAME =
  /(^| )(pin|cvv|cvc|csc|mfa|t?otp|(pin|pass|card|security|resets?|recovery|verifications?|t?otp) ?code)$/
const CARD_NAME = /(^| )(\w*card ?(number|num|no)?|cc ?(number|num|no)?|pan)$/

/** What is left of a text however an app cases, trims or groups it. */
export function letters(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
}

/** The runs of letters and digits in a text that are neither words nor small numbers. */
export function opaqueRuns(text: string): string[] {
  return (text.match(/[a-z\d]+/gi) ?? []).filter((run) => !WORDY.test(run) || /\d{7}/.test(run))
}

export function isKeyName(name: string): boolean {
  return HINT.test(name) && ENDING.test(stemOf(name)) && !namesRecord(name)
}

export function namesRecord(name: string): boolean {
  return NAMES_A_RECORD.test(stemOf(name))
}

/** Whether letters, digits and cases alternate in the value as they do by chance, and not as in words and numbers. */
export function isRandomKey(text: string): boolean {
  const value = text.trim()
  if (!/^[\w+/=:.~-]{16,}$/.test(value) || UUID.test(value) || COMPOSED.test(value)) return false
  if (/^[A-Z2-7]{16,}=*$/.test(value)) return !isSpeakable(value)
  return (value.match(/[A-Za-z\d+]{12,}/g) ?? []).some((run) => {
    const switches = run.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0
    return switches >= 2 || (run.match(/[a-z][A-Z]/g)?.length ?? 0) >= run.length / 6
  })
}

/** Words in capitals fit the alphabet of base32, but have more vowels than chance gives, and spread them evenly. */
function isSpeakable(value: string): boolean {
  const count = (pattern: RegExp): number => value.match(pattern)?.length ?? 0
  return (
    count(/[AEIOU]/g) >= value.length / 4 && count(/[\dJXZ]|Q(?!U)/g) < 2 && !/[^AEIOUY\d]{5}|=/.test(value)
  )
}

export function looksLikeKey(name: string, value: string): boolean {
  return isSecretNumber(name, value) || (value.length >= 16 && isKeyName(name) && isRandomKey(value))
}

/** A PIN or a card's number has no look of its own, so its name and its length must both fit. */
export function isSecretNumber(name: string, value: string): boolean {
  if (!/^\d[\d -]{2,22}$/.test(value) || !DIGITS_HINT.test(name)) return false
  const { length } = letters(value)
  return length >= 13 ? CARD_NAME.test(stemOf(name)) : length <= 8 && PIN_NAME.test(stemOf(name))
}

/** A header that names a key holds no record's id, so there a UUID is a key too. */
export function isKeyHeader(name: string, value: string): boolean {
  return !name.startsWith('sec-') && isKeyName(name) && (isRandomKey(value) || UUID.test(value))
}
