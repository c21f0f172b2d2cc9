// The recorded texts are read side by side. Wherever they differ there must stand a source's value, or something that no
// check could foresee, which is then tested by its form.
import { matchAt } from '../../judge/pattern.js'
import { containsText, spellingsOf, TIME_IN_TEXT } from '../../judge/values/text-tests.js'
import { clockOf, isClock, withDates } from '../../judge/values/time.js'
import { type Format, holdsMask, isMask } from '../../model/mask.js'
import { formatOf } from '../../model/value-format.js'
import { looksRandom } from './explain-fresh.js'
import { OFFSETS, spellClock } from './explain-motion.js'
import { sendsAmount } from './explain-random.js'
import type { Question } from './explanation.js'
import { plain, type Sample } from './indexed-save.js'
import { wasStored } from './older-values.js'
import { standsAt } from './template.js'
import type { Spelled, ValueOrigin } from './value-origin.js'

/** One part of the pattern, and what it is in each text. */
interface Step {
  readonly spelled: Spelled
  readonly parts: readonly string[]
}

const WORD = /[\p{L}\p{M}\p{N}]+|[^]/uy
const CALENDAR =
  /\b(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:\w*day)?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:\w*(?:ary|ber)|ch|il|e|y|ust)?|[ap]m|20\d\d)\b/i
/** The narrowest first, so that a token does not take its neighbours with it. */
const TOKENS = [
  /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/iy,
  /[a-z\d]+(?![\w+/=-])/iy,
  /[\w-]+(?![\w+/=-])/y,
  /[\da-f]+(?![a-z\d])/iy,
  /[\w+/-]+=*/y,
]
/** As a generator draws it. */
const FRACTION = /0\.\d{12,}/y
/** How long the app took. */
const DURATION = /\d+(?:\.\d+)? ?[mµ]s\b/y
const MASK = /<se[^<>]*>/y
/** PHP writes a text's size before it. */
const SIZE = /(?<=\bs:)\d+(?=:\\?")/y

/** The parts of the whole text, or undefined if nothing accounts for some difference. Of sources that have the same values, the first counts. */
export function patternOf(
  question: Question,
  texts: readonly string[],
  sources: readonly ValueOrigin[],
): Spelled[] | undefined {
  const { samples } = question
  const candidates = sources.flatMap((source) => {
    const values = samples.map((sample) => source.at(sample))
    const own = values.map(([value]) => plain(value))
    const stands = own.every(
      (value, at) => value !== '' && values[at]!.length === 1 && containsText(texts[at]!, value),
    )
    return stands ? [{ spelled: source.spelled, spellings: own.map(spellingsOf) }] : []
  })
  const pattern: Spelled[] = []
  let places = texts.map(() => 0)
  const next = (form: RegExp): string[] => texts.map((text, at) => matchAt(form, text, places[at]!).join())
  while (texts.some((text, at) => places[at]! < text.length)) {
    const standing = candidates
      .flatMap(({ spelled, spellings }) => {
        const parts = spellings.map((own, at) => own.find((one) => standsAt(texts[at]!, one, places[at]!)))
        return parts.every((part) => part !== undefined) ? [{ spelled, parts }] : []
      })
      .sort((a, b) => b.parts.join('').length - a.parts.join('').length)
    const followed = standing.find(({ parts }) => !isSteady(parts))
    const around = texts[0]!.slice(Math.max(0, places[0]! - 12), places[0]! + 16)
    const step =
      unforeseen(next, question, followed) ??
      followed ??
      steady(next(WORD), around, standing[0]) ??
      byPlace(next(WORD), question)
    if (!step) return undefined
    const last = pattern.at(-1)
    if (typeof last === 'string' && typeof step.spelled === 'string')
      pattern.push(pattern.pop() + step.spelled)
    else pattern.push(step.spelled)
    places = places.map((place, at) => place + step.parts[at]!.length)
  }
  return pattern.some((part) => typeof part === 'string' && holdsMask(part)) ? undefined : pattern
}

function isSteady(parts: readonly string[]): boolean {
  return new Set(parts).size === 1
}

/** A word may be the same in every text only because all were recorded on one day, or for one project. */
function steady(words: readonly string[], around: string, source: Step | undefined): Step | undefined {
  const [word = ''] = words
  if (!isSteady(words)) return undefined
  const isDated = /^\d/.test(word) ? /\d[-./:]\d/.test(around) || CALENDAR.test(around) : CALENDAR.test(word)
  if (isDated && (source?.parts[0] ?? word) === word) return like(words)
  // A sent flag equals some digit of most texts.
  const isFlag = /^[01]$/.test(word) && typeof source?.spelled === 'object' && 'param' in source.spelled
  if (!source || (isFlag && source.parts[0] === word)) return { spelled: word, parts: words }
  // A name is surely its source's, and a code or a number may be there by chance.
  const [text = ''] = source.parts
  return /\w[ @]\w/.test(text) ? source : { ...source, spelled: { one_of: [text, source.spelled] } }
}

/** Each save may write several texts, such as a job for each of two indexes, which differ by the same words every time. */
function byPlace(words: readonly string[], { evidence, samples }: Question): Step | undefined {
  const inSaves = evidence.saves.map((save) => words.filter((_, at) => samples[at]!.save === save).join(' '))
  const isEach = inSaves.length > 1 && isSteady(inSaves) && words.every((word) => /^\p{L}+$/u.test(word))
  return isEach ? { spelled: { one_of: [...new Set(words)] }, parts: words } : undefined
}

function like(parts: readonly string[]): Step {
  return { spelled: { like: parts[0] }, parts }
}

/** The present time, something random or a size, if each text goes on with one and no source gives it. */
function unforeseen(next: (form: RegExp) => string[], question: Question, followed?: Step): Step | undefined {
  const { samples } = question
  const [times, sizes, masks, fractions] = [next(TIME_IN_TEXT), next(SIZE), next(MASK), next(FRACTION)]
  // Two readings of the clock may lie in different seconds, so no cell stands for one.
  const clock = clockIn(times, samples)
  if (clock) return { spelled: spellClock(clock), parts: times }
  if (!sizes.includes('')) return like(sizes)
  if (followed) return undefined
  if (masks.every(isMask)) return { spelled: { is: 'fresh' }, parts: masks }
  if (!fractions.includes('') && !sendsAmount(question)) return like(fractions)
  const durations = next(DURATION)
  if (!durations.includes('') && !isSteady(durations)) return like(durations)
  // A token starts at the first word that differs, so that the path before it is read as text. A UUID may start with the time.
  const tokens = TOKENS.slice(0, isSteady(next(WORD)) ? 1 : undefined)
    .map(next)
    .find((some) => !isSteady(some) && areRandom(some, samples))
  if (!tokens) return undefined
  const [{ alphabet, length }, ...others] = tokens.map((token) => formatOf(token)!) as [Format, ...Format[]]
  const format = others.every((one) => one.alphabet === alphabet) ? alphabet : 'token'
  return { spelled: { is: 'fresh', format, length }, parts: tokens }
}

/** The clock, in whatever zone, by which each is the time of its save. */
function clockIn(
  times: readonly string[],
  samples: readonly Sample[],
): Parameters<typeof spellClock>[0] | undefined {
  const [first = ''] = times
  if (times.includes('')) return undefined
  const unit = /^\d\d?:\d\d(?!:)/.test(first) ? 'minute' : 's'
  const usual = clockOf(first, samples[0]!.save.database.period)
  return (usual ? [usual] : ['UTC', ...OFFSETS].map((zone) => ({ unit, zone }) as const)).find((clock) =>
    samples.every(({ save: { database } }, at) =>
      withDates(times[at], database.period).some((time) =>
        isClock(time, { ...clock, skewS: 2 }, database.period),
      ),
    ),
  )
}

function areRandom(tokens: readonly string[], samples: readonly Sample[]): boolean {
  const formats = tokens.map(formatOf)
  const [format] = formats
  return (
    format !== undefined &&
    formats.every((one) => one?.length === format.length) &&
    looksRandom(tokens, format) &&
    !tokens.some((token, at) => wasStored(samples[at]!.save.database, token))
  )
}
