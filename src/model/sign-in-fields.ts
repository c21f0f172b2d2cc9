// Much that is worth masking is data all the same: a payment's token, a device's, a doctor's credentials. Only a field
// that plainly signs its request in, or guards its form, may go unaccounted for.
import { isCredential, looksRandom, stemOf } from './secret-names.js'
import { itemsOf, type Param, textOf } from './value.js'

const CSRF =
  /[cx]srf|authenticity_?token|request_?verification_?token|anti_?forgery|(^|[.[])_token\]?$|(^|[.[])_?nonce\]?$|(^|[^a-z])(wp|ajax|form|security|oauth)[_-]?nonce(?![a-z])/i
const NONCE = /(?<!an)nonce(?![a-z])/i
const WORDPRESS_NONCE = /^[\da-f]{10}$/

const PASSWORD = /(password|passwd|passphrase|passcode)$|(^| )(pwd?|pass)$/
const PROOF = new RegExp(
  [
    '(^| )(api|access|auth\\w*|oauth|bearer|jwt|id|refresh|session|login|user|admin|app|private|personal|ws) ?token$',
    '(^| )(form|edit|security|atl|struts|html|\\w*captcha|turnstile) ?token$',
    '(api ?|(access|auth|session|consumer) )key$|(api|client|app|consumer) secret$',
    '(^| )(jwt|bearer|t?otp|auth|authorization|session ?id|sid)$|sessid$|jsessionid$',
  ].join('|'),
)
/** These say nothing of what they are for, so only the value can tell. */
const BARE = /^((params|variables|input|data|auth) )?(token|secret|session|credentials?|signature|sig)$/

/** Whether the field guards a form against forgery, and so is new with each page. A payment's nonce does not. */
export function isCsrfToken(name: string, value: Param = null): boolean {
  if (CSRF.test(name)) return true
  // A WordPress plugin names its nonces as it likes.
  return NONCE.test(name) && itemsOf(value).some((item) => WORDPRESS_NONCE.test(textOf(item ?? '')))
}

export function provesSender(name: string, value: string): boolean {
  if (!isCredential(name, value)) return false
  const stem = stemOf(name)
  if (PASSWORD.test(stem) || PROOF.test(stem)) return true
  return BARE.test(stem) && (looksRandom(value) || (stem.endsWith('token') && /^\S{6,}$/.test(value)))
}
