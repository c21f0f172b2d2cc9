import { credentialOf } from '../../contract/route-actor.js'
import type { Credential } from '../../kinds/sessions.js'
import { sha256 } from '../../model/digest.js'
import type { Headers } from '../../model/request.js'
import { looksRandom, signsIn } from '../../model/secret-names.js'
import { isCsrfToken } from '../../model/sign-in-fields.js'
import { firstValue } from '../../masking/secrets.js'

/** The keys of an actor's rule that take a value from a request. */
export interface CarrierKeys {
  readonly header?: string
  readonly cookie?: string
  readonly basic_user?: true
  readonly pattern?: string
}

export interface Carrier {
  readonly keys: CarrierKeys
  readonly value: string
  /** A secret is looked for in sessions and tokens, the end of one only where a column says so, and a name among the users. */
  readonly is: 'secret' | 'ending' | 'name'
}

const NAMES_THE_USER =
  /^(x-)?((auth|remote|forwarded|acting|current)-)?(user|actor|clerk|agent)(-?(id|name|login))?$/
const ANALYTICS = /^(_ga|_gid|_gcl|_fbp|_pk_|_hj|ajs_|__utm|__cf)/

const isNamedSo = (name: string): boolean => signsIn(name) || /^authorization$|logged_?in/i.test(name)

/** The headers and cookies that may sign a request in. Where one is named as such, the others are no sessions. */
function sources(headers: Headers): Pick<Credential, 'from' | 'name'>[] {
  const cookies = (firstValue(headers.cookie) ?? '')
    .split(';')
    .map((cookie) => cookie.split('=', 1)[0]!.trim())
  const all = [
    ...Object.keys(headers).flatMap((name) =>
      name !== 'cookie' && isNamedSo(name) ? { from: 'header' as const, name } : [],
    ),
    ...cookies.flatMap((name) =>
      name === '' || ANALYTICS.test(name) ? [] : { from: 'cookie' as const, name },
    ),
  ].filter((source) => !isCsrfToken(source.name))
  const named = all.filter(({ name }) => isNamedSo(name))
  return named.length > 0 ? named : all.filter((source) => isSecret(credentialOf(source, headers) ?? ''))
}

function isSecret(text: string): boolean {
  return text.split(/[\s|.:]/).some((part) => looksRandom(part) || /^[\da-f]{16,}$/.test(part))
}

/** By their digests. A password's would be open to guessing, so basic authentication gives none. */
export function credentialsIn(headers: Headers): Credential[] {
  return sources(headers).flatMap((source) => {
    const value = credentialOf(source, headers)
    return value === undefined || /^basic /i.test(value) ? [] : { ...source, sha256: sha256(value) }
  })
}

/** Each value of the request by which the database may know its sender, the surest first. */
export function carriersIn(headers: Headers): Carrier[] {
  const taking = (keys: CarrierKeys, is: Carrier['is']): Carrier[] => {
    const { header, cookie = '', basic_user: basicUser, pattern } = keys
    const source = header
      ? { from: 'header' as const, name: header }
      : { from: 'cookie' as const, name: cookie }
    const value = credentialOf(
      { ...source, basicUser, pattern: pattern ? new RegExp(pattern) : undefined },
      headers,
    )
    return value === undefined ? [] : [{ keys, value, is }]
  }
  const own = sources(headers).flatMap((source): Carrier[] => {
    const keys = { [source.from]: source.name }
    const whole = credentialOf(source, headers) ?? ''
    if (/^basic /i.test(whole))
      return [
        ...taking({ ...keys, basic_user: true }, 'name'),
        ...taking({ ...keys, basic_user: true }, 'secret'),
      ]
    const scheme = /^\S+ \S+$/.test(whole) ? '^\\S+ ' : '^'
    // Such as `s:ID.signature`, `7|token` and `name|expiry|token|signature`.
    const parts = ['|', '.:', '_'].flatMap((marks) => {
      const count = whole.split(new RegExp(`[${marks}]`)).length
      return Array.from({ length: count > 1 ? Math.min(count, 4) : 0 }, (_, at) => {
        const pattern = `${scheme}${at > 0 ? `(?:[^${marks}]*[${marks}]){${at}}` : ''}([^${marks}]+)`
        return taking({ ...keys, pattern }, 'secret').flatMap((part): Carrier[] => {
          if (isSecret(part.value)) return [part]
          return at === 0 && marks === '|' && !/^\d+$/.test(part.value) ? [{ ...part, is: 'name' }] : []
        })
      }).flat()
    })
    return [
      ...taking(scheme === '^' ? keys : { ...keys, pattern: '^\\S+ (\\S+)$' }, 'secret'),
      ...parts,
      ...taking({ ...keys, pattern: '(\\w{8})$' }, 'ending'),
    ]
  })
  const naming = Object.keys(headers).filter((name) => NAMES_THE_USER.test(name))
  return [...naming.flatMap((header) => taking({ header }, 'name')), ...own]
}
