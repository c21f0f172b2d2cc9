// Keys and codes go by too many names to list: `mailgun_key`, `X-Functions-Key`, `?code=`. The end of the name and a
// random value together give them away. Such a value may yet be a record's own, which `sent-keys.ts` sorts out.
import { stemOf } from './secret-names.js'

const HINT = /key|code|seed|sk|pin/i
const ENDING = /(^| )(\w*keys?|codes?|seeds?|sk|pin)$/
/** What a key or a code is of, where it only names a record, a place or a request. */
const NAMES_A_RECORD =
  /(^| )(idempoten\w+|dedup\w*|request|storage|object|file|blob|upload|attachment|image|cache|issue|product|item|coupon|promo\w*|discount|tracking|order|row|sort|partition|primary|foreign|unique|public)s? \w+$/
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i
/** A key that starts with a folder or an id, or ends as a file's name does, is made of parts that a check can follow. */
const COMPOSED = /^[a-z]{3,}\/|^[a-z]*\d+[_:-]|\.[a-z]{2,4}$/

export function isKeyName(name: string): boolean {
  return HINT.test(name) && ENDING.test(stemOf(name)) && !namesRecord(name)
}

export function namesRecord(name: string): boolean {
  return NAMES_A_RECORD.test(stemOf(name))
}

/** Whether letters, digits and cases alternate in the value as they do by chance, and not as in words and numbers. */
export function isRandomKey(value: string): boolean {
  if (!/^[\w+/=:.~-]{16,}$/.test(value) || UUID.test(value) || COMPOSED.test(value)) return false
  if (/^[A-Z2-7]{16,}=*$/.test(value)) return true
  return (value.match(/[A-Za-z\d+]{12,}/g) ?? []).some((run) => {
    const switches = run.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0
    return switches >= 2 || (run.match(/[a-z][A-Z]/g)?.length ?? 0) >= run.length / 6
  })
}

export function looksLikeKey(name: string, value: string): boolean {
  return value.length >= 16 && isKeyName(name) && isRandomKey(value)
}

/** A header that names a key holds no record's id, so there a UUID is a key too. */
export function isKeyHeader(name: string, value: string): boolean {
  return !name.startsWith('sec-') && isKeyName(name) && (isRandomKey(value) || UUID.test(value))
}
