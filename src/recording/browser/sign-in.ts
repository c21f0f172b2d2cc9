const SIGN_IN = /(^|[^a-z])(log|sign)[-_]?(in|on)([^a-z]|$)|^(auth|authenticate|sessions?|tokens?)$/i
const SIGN_OUT = /^(log|sign)[-_]?(out|off)(\.\w+)?$/i

/** Whether a write only signs in or out, and so is no part of the save. A form that creates a user has a password too. */
export function isSignInOrOut(url: string, hasPassword: boolean): boolean {
  const [path = '', query = ''] = url.replace(/^https?:\/\/[^/]*/, '').split('?')
  const last = path.split('/').findLast(Boolean) ?? ''
  const says = (pattern: RegExp): boolean =>
    pattern.test(last) || query.split(/[&=]/).some((word) => /^(log|sign)/i.test(word) && pattern.test(word))
  return says(SIGN_OUT) || (hasPassword && says(SIGN_IN))
}
