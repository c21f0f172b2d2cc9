// A message's wording is part of it, though no template gives the whole text. "Is booked" must not become "is cancelled",
// nor "from Ann to Bo" become "from Bo to Ann". The texts are read side by side, and a word that differs ends a phrase.
import { containsText } from '../../judge/values/text-tests.js'
import type { Question } from './explanation.js'
import { plain, storedIn } from './indexed-save.js'
import { fillerAt, fillersOf } from './template.js'
import type { Spelled, ValueOrigin } from './value-origin.js'
import { wordedValues } from './worded-values.js'

const MOST_PHRASES = 8
const TOKEN = /[\p{L}\p{M}\p{N}]+|[^]/uy
const UNKNOWN = /[^\s,;"]*/y
/** A number or a name of the calendar's may be of the day of recording. */
const UNSTEADY =
  /[\p{N}\n]|^(mon|tue|wed|thu|fri|sat|sun)(\w*day)?$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(\w*(ary|ber)|ch|il|e|y|ust)?$|^[ap]m$/iu

/** What a message may give as it is. */
export function phraseSources({ evidence }: Question, rows: readonly ValueOrigin[]): ValueOrigin[] {
  return [
    ...evidence.params.filter((one) => !one.transformed && !evidence.isRouteWord(one)),
    ...evidence.actors,
    ...rows.filter(({ named }) => named?.single),
  ]
}

/** The phrases that every recorded text has, with the sources of their values. */
export function steadyPhrases(
  question: Question,
  rows: readonly ValueOrigin[] = question.evidence.rows,
): Spelled[] {
  const { column, samples } = question
  const texts = samples.map((sample) => plain(storedIn(sample, column.name)))
  const sources = phraseSources(question, rows)
  const fillers = fillersOf(texts, samples, [...sources, ...wordedValues(question, sources)])
  // The name of the one project that was recorded is no fixed text.
  const names = sources.map((one) => plain(one.at(samples[0]!)[0])).filter(({ length }) => length < 100)
  const phrases: Spelled[][] = [[]]
  let places = texts.map(() => 0)
  const next = (pattern: RegExp): string[] =>
    texts.map((text, at) => Object.assign(pattern, { lastIndex: places[at] }).exec(text)?.[0] ?? '')
  while (texts.every((text, at) => places[at]! < text.length)) {
    const [filler, tokens] = [fillerAt(fillers, texts, places), next(TOKEN)]
    const [token = '', other] = new Set(tokens)
    const isName =
      token.length > 3 && names.some((name) => containsText(name, token) && texts[0]!.includes(name))
    const part =
      filler?.source.spelled ?? (other !== undefined || isName || UNSTEADY.test(token) ? '' : token)
    if (part === '') phrases.push([])
    else phrases.at(-1)!.push(part)
    const skipped = filler?.values ?? (other === undefined ? tokens : next(UNKNOWN))
    const isStuck = skipped.every((text) => text === '')
    places = places.map((place, at) => place + (isStuck ? 1 : skipped[at]!.length))
  }
  return phrases.flatMap(phraseOf).slice(0, MOST_PHRASES)
}

/** From its first word or value to its last, if it has two of those. */
function phraseOf(tokens: readonly Spelled[]): Spelled[] {
  const counts = (one: Spelled): boolean => typeof one !== 'string' || /\p{L}/u.test(one)
  if (tokens.filter(counts).length < 2) return []
  const parts: Spelled[] = []
  for (const token of tokens.slice(tokens.findIndex(counts), tokens.findLastIndex(counts) + 1)) {
    const last = parts.at(-1)
    if (typeof last === 'string' && typeof token === 'string') parts[parts.length - 1] = last + token
    else parts.push(token)
  }
  return parts.length > 1 ? [{ template: parts }] : parts
}
