import { decoded } from '../contract/route-params.js'
import { settingCookies } from '../model/client-settings.js'
import { type Headers, isScopeHeader } from '../model/request.js'
import { isKeyHeader } from '../model/secret-keys.js'
import { isCredential, looksRandom, signsIn } from '../model/secret-names.js'

export const SECRET = '<secret>'

/** A shorter value would also match text that is not a credential. */
const MIN_LENGTH = 6
/** A regular expression cannot hold a literal of any length. */
const MAX_PATTERN_LENGTH = 4096

export interface Guard {
  readonly name: string
  readonly value: string
  /** Its name says that it is one. Otherwise only a hidden input or a cookie does. */
  readonly isNamed: boolean
}

/** The credentials seen so far, so that each can be replaced wherever else it appears. */
export class Secrets {
  /** What requests sent under a credential's name, however short. */
  readonly sent = new Set<string>()
  /**
   * Random values of requests that stay readable, by where they stood: in a write under a key's name, under another
   * name, in a header that names a tenant, or in its path; or in the path of a read.
   */
  readonly held = new Map<string, 'key' | 'field' | 'scope' | 'address' | 'link'>()
  /** The fields that guard their forms, unless the system of record shows them to be data. */
  readonly guards: Guard[] = []
  readonly #marks = new Map<string, string>()
  readonly #stored = new Map<string, string>()
  #revision = 0
  #search: { readonly pattern: RegExp; readonly long: readonly string[] } | undefined

  /** It rises whenever a text would be redacted otherwise than before. */
  get revision(): number {
    return this.#revision
  }

  get values(): string[] {
    return [...this.#marks.keys()]
  }

  add(value: string, mark = SECRET): void {
    if (value.length < MIN_LENGTH || /^<(secret|session:.*)>$/.test(value)) return
    for (const spelling of spellingsOf(value)) {
      // A cookie's name says more than `<secret>`: a replay can fill it in.
      const known = this.#marks.get(spelling)
      if (known === mark || (known ?? SECRET) !== SECRET) continue
      this.#marks.set(spelling, mark)
      this.#revision++
    }
    this.#search = undefined
  }

  /** A held value has turned out to be a credential. */
  release(value: string): void {
    this.held.delete(value)
    // A short one gets no mark, but is now masked where it stands under its name.
    this.#revision++
    this.add(value)
  }

  /** The save stored this credential, and the traffic is to have the mask that its cells have. */
  addStored(value: string, mask: string): void {
    this.held.delete(value)
    this.#stored.set(value, mask)
    this.#revision++
    this.add(value, mask)
  }

  /** What takes the place of a value that stands under a credential's name. */
  hide(value: string): string {
    return this.markOf(value) ?? this.#stored.get(value) ?? SECRET
  }

  /** Learns from the headers of a request or a reply, whose names are in lower case. */
  addHeaders(headers: Headers): void {
    for (const [name, values = []] of Object.entries(headers)) {
      for (const value of [values].flat().flatMap((text) => text.split('\n'))) {
        if (name === 'cookie') for (const cookie of value.split(';')) this.#addCookie(cookie)
        else if (name === 'set-cookie') this.#addCookie(value.split(';', 1)[0] ?? '')
        else if (/^(proxy-)?authorization$/.test(name)) this.#addAuthorization(value)
        else if (isSignInHeader(name, value)) this.add(value.replace(/^bearer\s+/i, ''))
        else if (isKeyHeader(name, value) && !isScopeHeader(name) && !this.held.has(value)) this.add(value)
      }
    }
  }

  /** The mark for a value that is, as a whole, a known credential. */
  markOf(value: string): string | undefined {
    return this.#marks.get(value)
  }

  /** The text with every known credential replaced. */
  replaceIn(text: string, mark = (found: string): string => this.#marks.get(found) ?? SECRET): string {
    if (this.#marks.size === 0) return text
    this.#search ??= {
      pattern: patternFor(this.values.filter((value) => value.length <= MAX_PATTERN_LENGTH)),
      long: this.values.filter((value) => value.length > MAX_PATTERN_LENGTH).sort(longestFirst),
    }
    const shorter = this.#search.long.reduce((rest, value) => rest.replaceAll(value, mark), text)
    return shorter.replace(this.#search.pattern, mark)
  }

  #addCookie(cookie: string): void {
    const split = cookie.indexOf('=')
    if (split < 0) return
    const name = cookie.slice(0, split).trim()
    const value = cookie
      .slice(split + 1)
      .trim()
      .replace(/^"|"$/g, '')
    // Cookies also hold settings, such as a language, and those are values that a record may share.
    const isSetting =
      /^(deleted|%2F.*)$/i.test(value) ||
      !(signsIn(name) || looksRandom(value)) ||
      settingCookies(cookie).length > 0
    if (!isSetting) this.add(value, `<session:${name.replace(/[^\w.-]/g, '_')}>`)
  }

  #addAuthorization(header: string): void {
    const credential = header.trim().replace(/^\S+\s+/, '')
    this.add(credential)
    if (!/^basic\s/i.test(header)) return
    const [user = '', ...password] = Buffer.from(credential, 'base64').toString().split(':')
    this.add(password.join(':'))
    if (user.length >= 20 && looksRandom(user)) this.add(user)
  }
}

/** `X-Auth-User` is named like a credential, but holds a user's name, which records hold too. */
function isSignInHeader(name: string, value: string): boolean {
  return isCredential(name, value) || (signsIn(name) && looksRandom(value))
}

export function firstValue(header: Headers[string]): string | undefined {
  return typeof header === 'string' ? header : header?.[0]
}

/** How a request signed in, with no secret. */
export function authOf(headers: Headers): string | undefined {
  const valueOf = (name: string): string => firstValue(headers[name]) ?? ''
  if (valueOf('authorization')) {
    return /^(bearer|basic)\s/i.exec(valueOf('authorization'))?.[1]?.toLowerCase() ?? 'authorization'
  }
  const names = Object.keys(headers).filter((name) => !/csrf|xsrf|^cookie$/.test(name))
  const own = names.find((name) => isSignInHeader(name, valueOf(name)))
  return own ?? (headers.cookie ? 'cookie' : names.find((name) => isKeyHeader(name, valueOf(name))))
}

export function spellingsOf(value: string): Set<string> {
  const spellings = [value, decoded(value)].flatMap((text) => {
    const inForm = new URLSearchParams({ v: text }).toString().slice(2)
    const inJson = JSON.stringify(text).slice(1, -1)
    const inHtml = text
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;')
      .replaceAll('"', '&quot;')
    const inUrl = encodeURIComponent(Buffer.from(text).toString())
    return [text, inForm, inUrl, inJson, inJson.replaceAll('/', '\\/'), inHtml]
  })
  return new Set(spellings.filter((spelling) => spelling.length >= MIN_LENGTH))
}

function longestFirst(a: string, b: string): number {
  return b.length - a.length
}

function patternFor(values: readonly string[]): RegExp {
  // A password that is a plain word, such as `password`, is also in paths and labels that are no secret.
  const findable = values.filter((value) => !/^[a-z]{1,11}$/i.test(value)).sort(longestFirst)
  const parts = findable.map((value) => {
    const literal = value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    return value.length >= 12 ? literal : `(?<![A-Za-z\\d])${literal}(?![A-Za-z\\d])`
  })
  return new RegExp(parts.join('|') || '(?!)', 'g')
}
