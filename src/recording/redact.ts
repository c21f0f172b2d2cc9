import type { RecordedExchange } from './recording.js'
import { mapJsonLeaves } from './redact-json.js'
import { unescaped } from './request-of.js'
import { isCredential, looksRandom } from '../model/secret-names.js'
import { SECRET, type Secrets } from './secrets.js'

const JSON_START = /^\s*(\{\s*"|\[\s*["{[])/
const URL_PASSWORD = /(:\/\/[^\s:/@"'<>]{0,200}:)([^\s/@"'<>]{1,500})(?=@)/g
const PARAMETER = /((?:^|[?&#;])([\w.%[\]-]{1,80})=)([^&#\s"'<>]+)/g
const TAG = /<(?:input|meta)\b[^<>]*>/gi
const TAG_NAME = /\s(?:name|id)\s*=\s*["']?([^\s"'>]+)/gi
const TAG_VALUE = /(\s(?:value|content)\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))/i
const ELEMENT = /(<([\w:.-]{1,80})(?:\s[^<>]*)?>)([^<>]+)(?=<\/\2>)/g
const ASSIGNMENT = /((?<![\w-])([\w-]{1,80})["']?\s{0,4}[:=]\s{0,4}["'])([^"'\n]+)(?=["'])/g
/** URLs within URLs, and JSON within JSON. What lies deeper is not searched, and so is not kept. */
const MAX_LAYERS = 32

/** Replaces credentials by name and by value. One that any exchange shows is replaced in them all. */
export function redactExchanges(
  exchanges: readonly RecordedExchange[],
  secrets: Secrets,
): RecordedExchange[] {
  for (const exchange of exchanges) redactExchange(exchange, secrets, true)
  return exchanges.map((exchange) => redactExchange(exchange, secrets, false))
}

/** Any text, such as a page's URL or a param, without the credentials in it. */
export function redactText(text: string, secrets: Secrets): string {
  return new Redactor(secrets).field([], text)
}

function redactExchange(exchange: RecordedExchange, secrets: Secrets, learning: boolean): RecordedExchange {
  const sent = new Redactor(secrets, learning ? () => true : undefined)
  // In a reply, `password` may be the key of a label or an error, which must not be hunted down elsewhere.
  const got = new Redactor(secrets, learning ? looksRandom : undefined)
  const {
    url,
    form,
    body,
    location,
    response_text: reply,
    frame_url: page,
    request_headers: headers,
  } = exchange
  const pair = ([name, value]: readonly [string, string]): [string, string] => [
    name,
    sent.field([name], value),
  ]
  return {
    ...exchange,
    url: sent.text(url),
    ...(typeof page === 'string' && { frame_url: sent.text(page) }),
    ...(headers && { request_headers: Object.fromEntries(Object.entries(headers).map(pair)) }),
    ...(form && { form: form.map(pair) }),
    ...(body !== undefined && { body: sent.text(body) }),
    ...(location !== undefined && { location: got.text(location) }),
    ...(reply !== undefined && { response_text: got.text(reply) }),
  }
}

class Redactor {
  readonly #secrets: Secrets
  readonly #learns: ((value: string) => boolean) | undefined
  #layers = 0

  /** With `learns`, it only collects the credentials that it finds by name, and its output is of no use. */
  constructor(secrets: Secrets, learns?: (value: string) => boolean) {
    this.#secrets = secrets
    this.#learns = learns
  }

  field(names: readonly string[], value: string): string {
    return this.#named(names, value) ?? this.#secrets.markOf(value) ?? this.text(value)
  }

  text(text: string): string {
    if (this.#layers === MAX_LAYERS) return SECRET
    this.#layers++
    const byName = this.#byName(text)
    this.#layers--
    return this.#learns ? byName : this.#secrets.replaceIn(byName)
  }

  #byName(text: string): string {
    if (!JSON_START.test(text)) return /[=:<]/.test(text) ? this.#markup(this.#urls(text)) : text
    return mapJsonLeaves(text, (names, value) =>
      names.length > 0 ? this.field(names, value) : this.text(value),
    )
  }

  #named(names: readonly string[], value: string): string | undefined {
    if (!names.some((name) => isCredential(name, value))) return undefined
    if (this.#learns?.(value)) this.#secrets.add(value)
    return this.#secrets.markOf(value) ?? SECRET
  }

  #urls(text: string): string {
    return text
      .replace(URL_PASSWORD, (_, start: string, value: string) => start + this.#named(['password'], value))
      .replace(PARAMETER, (_, start: string, name: string, value: string) => {
        const plain = unescaped(value.replaceAll('+', ' '))
        // A parameter may hold a whole URL, with a token in its own query.
        const inner = /[?{]/.test(plain) && plain !== value ? this.text(plain) : plain
        const mark = this.#named([unescaped(name)], plain) ?? this.#secrets.markOf(plain)
        return start + (mark ?? (inner === plain ? value : encodeURIComponent(Buffer.from(inner).toString())))
      })
  }

  #markup(text: string): string {
    return text
      .replace(TAG, (tag) => {
        const names = [...tag.matchAll(TAG_NAME)].map(([, name = '']) => name)
        if (/\stype\s*=\s*["']?password/i.test(tag)) names.push('password')
        return tag.replace(
          TAG_VALUE,
          (all, start: string, double?: string, single?: string, bare?: string) => {
            const mark = this.#named(names, double ?? single ?? bare ?? '')
            return mark === undefined ? all : `${start}"${mark}"`
          },
        )
      })
      .replace(
        ELEMENT,
        (_, start: string, name: string, value: string) => start + (this.#named([name], value) ?? value),
      )
      .replace(ASSIGNMENT, (all, start: string, name: string, value: string) => {
        const mark = /\s/.test(value) ? undefined : this.#named([name], value)
        return mark === undefined ? all : start + mark
      })
  }
}
