// Finds credentials inside a text by the name that they stand under, in whatever notation, or by their own form.
import { holdsMask } from '../model/mask.js'
import { looksLikeKey, namesRecord } from '../model/secret-keys.js'
import { isCredential, looksRandom } from '../model/secret-names.js'
import { mapJsonLeaves } from './redact-json.js'
import { decoded } from '../contract/route-params.js'

const JSON_START = /^(?![^:]{0,200}" ?=>)\s*(\{\s*"|\[\s*["{[])|^"[[{]\s*[\\[{]/
const URL_LOGIN = /(:\/\/)([^\s:/@"'<>]{0,200})(?::([^\s/"'<>]{1,500}))?(?=@)/g
const PARAMETER = /((?:^|[?&#;])([\w.%[\]-]{1,80})=)([^&#\s"'<>]+)/g
const TAG = /<(?:input|meta|add|entry|param|property|setting)\b[^<>]*>/gi
const TAG_NAME = /\s(?:name|id|key)\s*=\s*["']?([^\s"'>]+)/gi
const TAG_VALUE = /(\s(?:value|content)\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))/i

/** Each captures what comes before the value, the name within that, and the value. */
const NOTATIONS = [
  // XML
  /(<([\w:.-]{1,80})(?:\s[^<>]*)?>)([^<>]+)(?=<\/\2>)/g,
  // PHP's serialize()
  /((?<=s:\d{1,3}:)"([^"]{1,80})";s:\d+:")(?=(.{1,4096}?)";(?:[a-zA-Z][:;]|\}|$))\3/gs,
  // Scripts, and what Python and Ruby print
  /((?<![\w-])([\w-]{1,80})(?:\\?["']|&quot;)?\s{0,4}(?:=>|[:=])\s{0,4}(?:\\?["']|&quot;))([^"'\n]{1,4096}?)(?=\\?["']|&quot;)/g,
  // YAML and HTTP headers
  /(^[ \t-]{0,40}:?([\w.-]{1,80}):[ \t]{1,4})([^\s"'|>]\S*)(?=[ \t]*$)/gm,
  // Connection strings, INI and .env. Only a likely name is matched, so that no other value swallows it.
  /((?<![\w.-])((?=[\w.-]{0,80}?(?:pass|pw|secret|token|key|code|seed|sk))[\w.-]{1,80})[ \t]?=[ \t]?)([^\s;&"'<>=][^\s;&"'<>]{0,4096})/gi,
]

/** Credentials that say what they are. */
const EVIDENT = new RegExp(
  [
    /(?<=\b(?:Bearer|Basic) )(?=[\w.~+/-]{0,40}[\d=])[\w.~+/-]{12,}=*/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=:,\\-]{0,16384}?-----END [A-Z ]{0,20}PRIVATE KEY-----/,
    /\$(?<!<secret:[\w:$]{1,80})(?:2[aby]|argon2\w*|P|wp)\$[\w$./+=,]{20,}/,
    /\b(?:[sr]k_(?:live|test)_|whsec_|gh[opsu]_|github_pat_|glpat-|xox[abps]-|AIza)[\w-]{16,}/,
    /(?<=\bcurl\b.{0,300} (?:-u ?|--user[ =])["']?[^\s:]{1,100}:)[^\s"'<]+/,
    /(?<=hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)[\w/-]{16,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
)
/** URLs within URLs, and JSON within JSON. What lies deeper is not searched, and so is not kept. */
const MAX_LAYERS = 32

export interface Masks {
  /** What takes the place of a credential. */
  hide(value: string): string
  /** The same, for a value that is known from elsewhere to be one. */
  known(value: string): string | undefined
  /** The text without the credentials that are known from elsewhere. */
  replaceIn(text: string): string
  /** Whether a value that only looks like a key is to stay readable. */
  isOpen?(value: string): boolean
}

export class Redactor {
  readonly #masks: Masks
  #layers = 0

  constructor(masks: Masks) {
    this.#masks = masks
  }

  /** `names` say what the value is called. */
  field(names: readonly string[], value: string): string {
    return this.#named(names, value) ?? this.#masks.known(value) ?? this.text(value)
  }

  text(text: string): string {
    if (this.#layers === MAX_LAYERS) return this.#masks.hide(text)
    this.#layers++
    const byName = JSON_START.test(text) ? this.json(text) : this.#plain(text)
    this.#layers--
    return this.#masks.replaceIn(byName)
  }

  /** What was valid JSON stays so. */
  json(text: string): string {
    return mapJsonLeaves(text, (names, value) => this.field(names, value))
  }

  #plain(text: string): string {
    const byName = /[=:<]/.test(text) ? this.#notations(this.#tags(this.#urls(text))) : text
    return byName.replace(EVIDENT, (value) => this.#masks.hide(value))
  }

  #named(names: readonly string[], value: string): string | undefined {
    // `coupon.code` is a record's own, though `code` alone might not be.
    const isKey = (): boolean =>
      names.some((name) => looksLikeKey(name, value)) &&
      !names.some(namesRecord) &&
      !this.#masks.isOpen?.(value)
    if (!names.some((name) => isCredential(name, value)) && !isKey()) return undefined
    return holdsMask(value) && /^<[^<>]*>$/.test(value) ? value : this.#masks.hide(value)
  }

  #urls(text: string): string {
    return text
      .replace(URL_LOGIN, (_, start: string, user: string, password?: string) => {
        const shown = user.length >= 20 && looksRandom(user) ? this.#masks.hide(user) : user
        return start + shown + (password === undefined ? '' : `:${this.#masks.hide(password)}`)
      })
      .replace(PARAMETER, (_, start: string, name: string, value: string) => {
        const plain = decoded(value.replaceAll('+', ' '))
        // A parameter may hold a whole URL, with a token in its own query.
        const inner = /[?{@]/.test(plain) && plain !== value ? this.text(plain) : plain
        const mark = this.#named([decoded(name)], plain) ?? this.#masks.known(plain)
        return start + (mark ?? (inner === plain ? value : encodeURIComponent(Buffer.from(inner).toString())))
      })
  }

  #tags(text: string): string {
    return text.replace(TAG, (tag) => {
      const names = [...tag.matchAll(TAG_NAME)].map(([, name = '']) => name)
      if (/\stype\s*=\s*["']?password/i.test(tag)) names.push('password')
      return tag.replace(TAG_VALUE, (all, start: string, double?: string, single?: string, bare?: string) => {
        const mark = this.#named(names, double ?? single ?? bare ?? '')
        return mark === undefined ? all : `${start}"${mark}"`
      })
    })
  }

  #notations(text: string): string {
    return NOTATIONS.reduce((rest, notation) => this.#notation(rest, notation), text)
  }

  /** The value of a harmless name is searched on, as it may itself be the name of the next value. */
  #notation(text: string, notation: RegExp): string {
    let [result, copied] = ['', 0]
    notation.lastIndex = 0
    for (let found; (found = notation.exec(text)); ) {
      const [, start = '', name = '', value = ''] = found
      const mark = this.#named([name], value)
      if (mark === undefined) notation.lastIndex = found.index + start.length
      else [result, copied] = [result + text.slice(copied, found.index) + start + mark, notation.lastIndex]
    }
    return result + text.slice(copied)
  }
}
