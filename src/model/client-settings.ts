// A client states its language, its currency or its time zone with every request, whatever the write is about. Each
// such setting is read as a header of its own, so that a check can pin it where the rows follow it.
import { signsIn, wordsOf } from './secret-names.js'

const TOPICS: readonly (readonly [topic: string, words: RegExp])[] = [
  ['language', /^(lang|language|locale|lng|culture)$/],
  ['zone', /^(tz|timezone|zone)$/],
  ['currency', /^(currency|ccy)$/],
]
const PLACE =
  /^(country|region|market|units?|tenant|org|organi[sz]ation|workspace|company|shop|store|site|branch)$/
const FILLER = new Set(['x', 'id', 'key', 'code', 'name', 'slug', 'uuid'])
/** A word, a tag, a zone or a small number: nothing that could be a session's key. */
const PLAIN = /^([a-z]{1,12}([-_/][a-z]{1,12}){0,2}|[+-]?\d{1,6})$/i

/** What a header or a column is about: `X-Ward` and `ward_id` give `ward`. */
export function subjectOf(name: string): string | undefined {
  return wordsOf(name).findLast((word) => !FILLER.has(word))
}

/** The setting that the name is about, the same for `Time-Zone` and `tz`. */
export function topicOf(name: string): string | undefined {
  const subject = subjectOf(name) ?? ''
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
    const value = text.replace(/%2F/gi, '/')
    const isSetting = topicOf(name) !== undefined && !signsIn(name) && PLAIN.test(value)
    return isSetting ? [[`cookie.${name.toLowerCase()}`, value]] : []
  })
}

/** The first choice of `de-DE,de;q=0.9`, with and without its region. Browsers differ in all that follows it. */
export function languageParts(header: string): [string, string][] {
  const [, tag, primary] = /^\s*(([a-z]{2,3})(?:-[a-z\d]{2,8})*)\s*(?:[,;]|$)/i.exec(header) ?? []
  if (!tag || !primary) return []
  const language: [string, string] = ['accept-language.language', primary.toLowerCase()]
  return tag === primary ? [language] : [language, ['accept-language.tag', tag]]
}
