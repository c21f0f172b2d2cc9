// A client states its language, its currency or its time zone with every request, whatever the write is about. Each
// such setting is read as a header of its own, so that a check can pin it where the rows follow it.
import { orNothing } from './or-nothing.js'
import { opaqueRuns } from './secret-keys.js'
import { signsIn, wordsOf } from './secret-names.js'

const TOPICS: readonly (readonly [topic: string, words: RegExp])[] = [
  ['language', /^(lang|language|locale|lng|culture)$/],
  ['zone', /^(tz|timezone|zone)$/],
  ['currency', /^(currency|ccy)$/],
]
const PLACE =
  /^(country|region|market|units?|tenant|org|organi[sz]ation|workspace|company|shop|store|site|branch|team|project|account|location|department|warehouse|clinic|ward|school)$/
const FILLER = new Set(['x', 'id', 'key', 'code', 'name', 'slug', 'uuid'])
const PLAIN = /^[\p{L}\d_ +./-]{1,64}$/u

/** What a header or a column is about: `X-Ward` and `ward_id` give `ward`. */
export function subjectOf(name: string): string[] {
  return wordsOf(name).filter((word) => !FILLER.has(word))
}

/** The setting that the name is about, the same for `Time-Zone` and `tz`. */
export function topicOf(name: string): string | undefined {
  if (/i18n/i.test(name)) return 'language'
  const subject = subjectOf(name).at(-1) ?? ''
  return TOPICS.find(([, words]) => words.test(subject))?.[0] ?? PLACE.exec(subject)?.[0]
}

export function isCookie(name: string): boolean {
  return name.startsWith('cookie.')
}

export function isLanguagePart(name: string): boolean {
  return name.startsWith('accept-language.')
}

/** Any cookie may sign a request in, so only those are read whose name and value both show a setting. */
export function settingCookies(header: string): [string, string][] {
  return header.split(';').flatMap((cookie): [string, string][] => {
    const [, name = '', text = ''] = /^\s*([\w.-]+)="?([^"]*?)"?\s*$/.exec(cookie) ?? []
    const value = settingIn(orNothing(() => decodeURIComponent(text)) ?? text)
    const isSetting =
      topicOf(name) !== undefined && !signsIn(name) && PLAIN.test(value) && opaqueRuns(value).length === 0
    return isSetting ? [[`cookie.${name.toLowerCase()}`, value]] : []
  })
}

/** A cookie may hold named parts, as ASP.NET's `c=de|uic=de` does. */
function settingIn(text: string): string {
  return [...new Set(text.split(/[|&]/).map((part) => part.replace(/^[a-z]{1,12}=(?=.)/i, '')))].join(' ')
}

/** The first choice of `de-DE,de;q=0.9`, with and without its region. Browsers differ in all that follows it. */
export function languageParts(header: string): [string, string][] {
  const [, tag, primary] = /^\s*(([a-z]{2,3})(?:-[a-z\d]{2,8})*)\s*(?:[,;]|$)/i.exec(header) ?? []
  if (!tag || !primary) return []
  const language: [string, string] = ['accept-language.language', primary.toLowerCase()]
  return tag === primary ? [language] : [language, ['accept-language.tag', tag]]
}
