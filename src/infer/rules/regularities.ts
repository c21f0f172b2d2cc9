// Whether a pattern in older rows is too regular to be chance. No name has a say in that.
import { groupBy } from '../../model/collections.js'
import type { Value } from '../../model/value.js'
import { isChoice } from '../scaffold/sent-values.js'
import { isSpellable } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'

export const MOST_STATES = 12
/** Fewer rows show no pattern. */
export const LEAST_OLDER_ROWS = 8
/** Many pairs of columns are tried, and a pattern that is taken by mistake leaves correct writes undecided. */
export const BY_CHANCE = 0.005
/** Where a name singles the column out, few are tried, and weaker evidence will do. */
export const BY_CHANCE_IF_NAMED = 10 * BY_CHANCE
/** Where few patterns are tried, and only a write unlike all the recorded ones pays for a mistake. */
export const BY_LOOSE_CHANCE = 0.05
/** 2001 in seconds. A smaller number is a count or a length of time. */
export const LEAST_TIME = 1e9

export const [EMPTY, FILLED] = ['\0empty', '\0filled']
export const [PASSED, TO_COME] = ['passed', 'to come']

/** Each value's state. A column with many values, such as a stamp, is only empty or filled. */
export function statesOf(values: readonly (Value | undefined)[], rows = values.length): string[] {
  const texts = values.map(plain)
  const isFew = new Set(texts).size <= Math.min(MOST_STATES, rows / 2)
  return isFew ? texts : values.map((value) => (isBlank(value) ? EMPTY : FILLED))
}

/** Whether the values are a few codes or words. */
export function isState(values: readonly (Value | undefined)[]): boolean {
  const [first] = statesOf(values)
  return first !== EMPTY && first !== FILLED && values.every((one) => isSpellable(one) && isChoice(one))
}

/** Whether rows with one cause always have one outcome, as they would seldom do if the outcomes were dealt at random. */
export function decides(
  causes: readonly string[],
  outcomes: readonly string[],
  byChance = BY_CHANCE,
): boolean {
  const outcomeOf = new Map<string, string | undefined>()
  for (const [at, cause] of causes.entries()) {
    if ((outcomeOf.get(cause) ?? outcomes[at]) !== outcomes[at]) return false
    outcomeOf.set(cause, outcomes[at])
  }
  const shares = sizesOf(outcomes).map((size) => size / outcomes.length)
  const allAlike = (size: number): number => shares.reduce((sum, share) => sum + share ** size, 0)
  return sizesOf(causes).reduce((chance, size) => chance * allAlike(size), 1) < byChance
}

/** Whether a second column of such values, dealt at random, would seldom equal this one in every row. */
export function seldomMatch(values: readonly string[]): boolean {
  return sizesOf(values).reduce((chance, size) => chance * (size / values.length) ** size, 1) < BY_CHANCE
}

/** Whether values that are dealt at random to the rows of these groups would seldom all differ within each group. */
export function seldomApart(values: readonly string[], groups: readonly string[]): boolean {
  const expected = (2 * pairsAmong(values) * pairsAmong(groups)) / (values.length * (values.length - 1))
  return Math.exp(-expected) < BY_CHANCE
}

/** The number of pairs of equal texts. */
export function pairsAmong(texts: readonly string[]): number {
  return sizesOf(texts).reduce((sum, size) => sum + (size * (size - 1)) / 2, 0)
}

function sizesOf(texts: readonly string[]): number[] {
  return [...groupBy(texts, String).values()].map(({ length }) => length)
}

/** The numbers that have one outcome. An end is missing where no other outcome lies beyond it. */
export interface Band {
  readonly outcome: string
  readonly least?: number
  readonly most?: number
}

/** How often shuffled outcomes would each have a stretch of the rows to itself. */
export function chanceOfBands(outcomes: readonly string[]): number {
  let [chance, dealt] = [1, 0]
  for (const [at, size] of sizesOf(outcomes).entries()) {
    chance *= at + 1
    for (let own = 1; own <= size; own++) chance *= own / ++dealt
  }
  return chance
}

/** About how often `held` marks, dealt at random to rows with these parents, would all go to different ones. */
export function chanceOfOneEach(parents: readonly string[], held: number): number {
  const family = 1 + (2 * pairsAmong(parents)) / parents.length
  let chance = 1
  for (let dealt = 1; dealt < held; dealt++)
    chance *= Math.max(0, parents.length - dealt * family) / (parents.length - dealt)
  return chance
}

/** The bands, if each outcome has a stretch of the numbers to itself. A caller may have its own test against chance. */
export function bandsOf(
  numbers: readonly number[],
  outcomes: readonly string[],
  isRegular?: boolean,
): Band[] {
  const bands = [...groupBy([...numbers.keys()], (at) => outcomes[at] ?? '')]
    .map(([outcome, own]) => {
      const sorted = own.map((at) => numbers[at]!).sort((a, b) => a - b)
      return { outcome, least: sorted[0]!, most: sorted.at(-1)! }
    })
    .sort((a, b) => a.least - b.least)
  const isApart = bands.every((band, at) => at === 0 || bands[at - 1]!.most < band.least)
  if (!isApart || bands.length > MOST_STATES || !(isRegular ?? decides(outcomes, outcomes))) return []
  return bands.map(({ outcome, least, most }, at) => ({
    outcome,
    ...(at > 0 && { least }),
    ...(at < bands.length - 1 && { most }),
  }))
}

/** How often outcomes that are shuffled would leave each cause with only one, as these do. It is 1 if these do not. */
export function chanceOfSplit(causes: readonly string[], outcomes: readonly boolean[]): number {
  const groups = [...groupBy([...causes.keys()], (at) => causes[at] ?? '').values()]
  if (groups.some((own) => own.some((at) => outcomes[at] !== outcomes[own[0]!]))) return 1
  const held = outcomes.filter(Boolean).length
  const sums = groups.reduce((all, { length }) => [...all, ...all.map((sum) => sum + length)], [0])
  let chance = sums.filter((sum) => sum === held).length
  for (let taken = 1; taken <= held; taken++) chance *= taken / (outcomes.length - held + taken)
  return chance
}

/** How often `held` marks, dealt at random to two groups of rows, would all miss the first. */
export function chanceOfNone(first: number, second: number, held: number): number {
  let chance = 1
  for (let dealt = 0; dealt < held; dealt++) chance *= (second - dealt) / (first + second - dealt)
  return chance
}
