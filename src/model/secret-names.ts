import { UUID } from './uuid.js'

/** `clearPass`, `user[api_key]` and `X-CSRF-Token` as lower-case words. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, '$1 $2').toLowerCase()
  return spaced.match(/[a-z]+/g) ?? []
}

/** Words that may follow a credential's name without changing what it is. */
const SUFFIX =
  / (confirm|confirmation|again|repeat|retype|first|second|new|old|current|value|form|hash|digest|encrypted|base|last eight)$/
const CREDENTIAL = new RegExp(
  [
    '(password|passwd|passphrase|passcode|secret|token|apikey|sessid|jsessionid|csrf|xsrf)$',
    '(^| )(pwd?|jwt|otp|totp|salt|rands|credentials|bearer)$',
    // WordPress puts the action after the name: `_wpnonce_create-user`.
    '(^| )(wp ?|ajax )nonce( |$)',
    '(^|(user|clear|auth|admin|new|old|db|smtp|imap|ldap|bind|ftp|proxy|redis|\\w*(mail|sql|server)) )pass$',
    '(api|private|secret|access|auth|signing|session|encryption|master|consumer|activation|recovery|credentials?) key$',
    '(^| )secrets [a-z]+$',
    // These may be too short to be known by their look.
    '(^| )(resets?|recovery|backup|verifications?|t?otp|mfa|two factor) (codes?|seed)$|security (answer|stamp)$',
  ].join('|'),
)
/** Words that make a name no credential: a page token, an idempotency key, a price or a flag. */
const NO_CREDENTIAL = /(^| )(page|next|continuation|sync|cursor|idempotency|per) token$|^(is|has|show) /
/** Names that records use too: a therapy session, a prior authorization. */
const PERHAPS =
  /(^| )(session|session ?id|sid|auth|authorization|cookie|signature|sig|nonce|auth code|credential)$/

/** What apps show or log in a credential's place. */
const BLANKED = /^(\**|\[(FILTERED|REDACTED)\])$/

/** A box or a small amount, as in `pass=yes` and `salt=2.5`. */
const SWITCH = /^(true|false|yes|no|on|off|\d(\.?\d)?)$/i

/** Ten digits with no letter are more likely a Unix time than a token. */
export const WORDPRESS_NONCE = /^(?!\d+$)[\da-f]{10}$/

/** A quick first test, for speed: a large reply has a name for every value, and few are credentials. */
const HINT =
  /pass|pw|secret|token|key|sess|sid|[cx]srf|jwt|otp|salt|rands|cred|bearer|nonce|auth|cookie|sig|code|seed|security/i

/** The words of a name, without those at its end that change nothing. */
export function stemOf(name: string): string {
  return wordsOf(name).join(' ').replace(SUFFIX, '').replace(SUFFIX, '')
}

/** Whether a field or a column of this name, with this value, plainly holds a credential. */
export function isCredential(name: string, value: string): boolean {
  if (!HINT.test(name) || BLANKED.test(value)) return false
  const stem = stemOf(name)
  if (stem !== 'password' && SWITCH.test(value)) return false
  if (CREDENTIAL.test(stem)) return !NO_CREDENTIAL.test(stem)
  if (/(?<!an)nonce/.test(stem) && WORDPRESS_NONCE.test(value)) return true
  return PERHAPS.test(stem) && !UUID.test(value) && looksRandom(value.replace(/^(bearer|basic|token) /i, ''))
}

/** Whether a field of this name, such as `meta_value`, says nothing of what it holds: a name beside it does. */
export function isValueName(name: string): boolean {
  return /val|^v$/i.test(name) && wordsOf(name).some((word) => /^(\w*value|val|v)$/.test(word))
}

/** Whether a cookie or a header of this name is one that signs a request in. */
export function signsIn(name: string): boolean {
  return (
    (HINT.test(name) && CREDENTIAL.test(stemOf(name))) || /(?<!as)sess|sid$|auth(?!or)|remember/i.test(name)
  )
}

/** Long, and neither a word, a number, a date nor a path. */
export function looksRandom(value: string): boolean {
  if (value.length < 12 || /^[^\w+=~-]|[^\w+/=:.|~%-]/.test(value)) return false
  if (/^\d{4}-\d\d-\d\dT/.test(value)) return false
  return /[a-z]/i.test(value) && (/\d/.test(value) || value.length >= 24)
}
