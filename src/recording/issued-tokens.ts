import { looksRandom, wordsOf } from '../model/secret-names.js'
import { formatOf } from '../model/value-format.js'
import { isWriteMethod } from '../proxy/methods.js'
import { isSignInOrOut } from './browser/sign-in.js'
import type { RecordedExchange } from './recording.js'
import { mapJsonLeaves } from '../masking/redact-json.js'
import { SECRET } from '../masking/secrets.js'

const SIGNS_IN = /(log|sign)[-_]?(in|on)(?![a-z])|authenticat|(^|[^a-z])o?auth\d?([^a-z]|$)/i
const ISSUES = /[/_-](tokens?|refresh|api[-_]?keys?|(log|sign)[-_]?in)(\.\w+)?\/?$/i
const MIN_LENGTH = 16
/** No common kind of id is this long, except a UUID. */
const LONGER_THAN_AN_ID = 33

/**
 * The tokens that a sign-in's reply hands out, under whatever name. A HAR with no headers shows them
 * nowhere else. `redacted` is the exchange with the credentials masked that have a telling name.
 */
export function issuedTokens(redacted: RecordedExchange, reply = ''): string[] {
  const { method, url, form = [], body = '' } = redacted
  const path = url.replace(/^https?:\/\/[^/]*|\?.*/gs, '')
  const sent = body + form.flat().join(' ')
  const hasPassword = sent.includes(SECRET) || redacted.auth === 'basic'
  const signsIn = hasPassword && (isSignInOrOut(url, true) || SIGNS_IN.test(path) || callsSignIn(body))
  if (!isWriteMethod(method) || !(signsIn || ISSUES.test(path))) return []
  const leaves: { name: string; value: string }[] = []
  if (/^\s*[[{"]/.test(reply)) {
    mapJsonLeaves(reply, ([name], value) => {
      if (name !== undefined) leaves.push({ name, value })
      return value
    })
  } else leaves.push({ name: '', value: reply.trim() })
  // The user's own id is in the records too, and must stay.
  const isId = (name: string, value: string): boolean =>
    leaves.length > 1 &&
    /^(id|uid|uuid|guid|pk|sub)$/.test(wordsOf(name).at(-1) ?? '') &&
    !/sess|token/i.test(name) &&
    (value.length < LONGER_THAN_AN_ID || formatOf(value)?.alphabet === 'uuid')
  return leaves
    .filter(({ name, value }) => isToken(value) && !isId(name, value) && !sent.includes(value))
    .map(({ value }) => value)
}

/** GraphQL and JSON-RPC name the call in the body. */
function callsSignIn(body: string): boolean {
  return /[\s{](log_?in|sign_?in|authenticate|token_?(auth|create))\w{0,30}\s?\(|"method":\s?"[\w.]{0,40}(login|auth)/i.test(
    body,
  )
}

function isToken(value: string): boolean {
  return value.length >= MIN_LENGTH && looksRandom(value) && !value.includes('://')
}
