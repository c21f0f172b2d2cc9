// A test of some parts of a text says nothing of the rest. So the recorded texts are read side by side, and wherever they
// differ there must stand a source's value, which the check then tests, or something that no check could foresee.
import { containsText, spellingsOf, TIME_IN_TEXT } from '../../judge/values/text-tests.js'
import { clockOf } from '../../judge/values/time.js'
import { isMask } from '../../model/mask.js'
import { formatOf } from '../../model/value-format.js'
import { looksRandom } from './explain-fresh.js'
import { sendsAmount } from './explain-random.js'
import type { Question } from './explanation.js'
import { plain, type Sample } from './indexed-save.js'
import { wasStored } from './older-values.js'
import { standsAt } from './template.js'
import type { ValueOrigin } from './value-origin.js'

const WORD = /[\p{L}\p{M}\p{N}]+|[^]/uy
const TIME = new RegExp(TIME_IN_TEXT, 'y')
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
const MASK = /<se[^<>]*>/y
/** PHP writes a text's size before it. */
const SIZE = /(?<=\bs:)\d+(?=:\\?")/y
const [MINUTE_MS, HALF_HOUR_MS, DAY_MS] = [6e4, 18e5, 864e5]

/**
 * The sources whose values stand where the samples' texts differ, or undefined if nothing accounts for some difference.
 * Of sources that have the same values, the first counts.
 */
export function varyingParts(
  question: Question,
  texts: readonly string[],
  sources: readonly ValueOrigin[],
): ValueOrigin[] | undefined {
  const { samples } = question
  const candidates = sources.flatMap((source) => {
    const values = samples.map((sample) => source.at(sample))
    const own = values.map(([value]) => plain(value))
    const stands = own.every((value, at) => values[at]!.length === 1 && containsText(texts[at]!, value))
    return stands && new Set(own).size > 1 ? [{ source, spellings: own.map(spellingsOf) }] : []
  })
  const found = new Set<ValueOrigin>()
  let places = texts.map(() => 0)
  const next = (pattern: RegExp): string[] =>
    texts.map((text, at) => Object.assign(pattern, { lastIndex: places[at] }).exec(text)?.[0] ?? '')
  while (texts.some((text, at) => places[at]! < text.length)) {
    const [followed] = candidates
      .flatMap(({ source, spellings }) => {
        const parts = spellings.map((own, at) => own.find((one) => standsAt(texts[at]!, one, places[at]!)))
        return parts.every((part) => part !== undefined) ? [{ source, parts }] : []
      })
      .sort((a, b) => b.parts.join('').length - a.parts.join('').length)
    const parts = unforeseen(next, question, followed !== undefined) ?? followed?.parts ?? steady(next(WORD))
    if (!parts) return undefined
    if (followed?.parts === parts) found.add(followed.source)
    places = places.map((place, at) => place + parts[at]!.length)
  }
  return [...found]
}

function steady(words: readonly string[]): readonly string[] | undefined {
  return new Set(words).size === 1 ? words : undefined
}

/** The present time, something random or a size, if each text goes on with one and no source gives it. */
function unforeseen(
  next: (pattern: RegExp) => string[],
  question: Question,
  isFollowed: boolean,
): readonly string[] | undefined {
  const { samples } = question
  const [times, sizes, masks, fractions] = [next(TIME), next(SIZE), next(MASK), next(FRACTION)]
  // Two readings of the clock may lie in different seconds, so no cell stands for one.
  if (times.every((time, at) => isNow(time, samples[at]!))) return times
  if (!sizes.includes('')) return sizes
  if (isFollowed) return undefined
  if (masks.every(isMask)) return masks
  if (!fractions.includes('') && !sendsAmount(question)) return fractions
  // A token starts at the first word that differs, so that the path before it is read as text.
  return steady(next(WORD)) ? undefined : TOKENS.map(next).find((tokens) => areRandom(tokens, samples))
}

function isNow(time: string, { save }: Sample): boolean {
  const { period } = save.database
  if (clockOf(time, period)) return true
  const [, date, minute] = /^(.{10}[T ])?\d\d?:(\d\d)/.exec(time) ?? []
  // The app's zone is unknown, and so is the hour. Zones lie whole or half hours apart.
  const isToday = !date || Math.abs(Date.parse(`${date.slice(0, 10)}T12:00Z`) - period.openedAt) < 2 * DAY_MS
  const since = (Number(minute) + 1) * MINUTE_MS - (period.openedAt % HALF_HOUR_MS) + HALF_HOUR_MS
  return isToday && since % HALF_HOUR_MS <= period.closedAt - period.openedAt + MINUTE_MS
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
