import type { ClockUnit } from '../../contract/expression.js'
import { movedBy } from '../../judge/ledger.js'
import { clockOf, isClock, parseTime } from '../../judge/values/time.js'
import { add, type Decimal, formatDecimal, multiply, parseDecimal, sameDecimal } from '../../model/decimal.js'
import type { Column } from '../../model/schema.js'
import type { Value } from '../../model/value.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { soundsLikeFlag } from './names.js'
import type { ValueOrigin } from './value-origin.js'
import { distinctCount, plain, type Sample, storedIn } from './indexed-save.js'

/** A percentage also moves by a steady amount, so only these count as steps. */
const STEPS = ['1', '-1', '2', '-2']

const LIFETIMES_S = [
  ...[1, 2, 5, 10, 15, 20, 30, 45].map((minutes) => minutes * 60),
  ...[1, 2, 3, 4, 6, 8, 12].map((hours) => hours * 3600),
  ...[1, 2, 3, 5, 7, 10, 14, 21, 28, 30, 60, 90, 180, 365].map((days) => days * 86_400),
]

export const OFFSETS = Array.from({ length: 53 }, (_, at) => {
  const minutes = (at - 24) * 30
  const digits = new Date(Math.abs(minutes) * 6e4).toISOString().slice(11, 16)
  return `${minutes < 0 ? '-' : '+'}${digits}`
})

export function spellClock({
  unit,
  zone,
}: {
  readonly unit: ClockUnit
  readonly zone: string
}): Record<string, unknown> {
  return { is: 'clock', ...(unit !== 's' && { unit }), ...(zone !== 'UTC' && { zone }) }
}

export function explainClock({ column, samples }: Question): Explanation | undefined {
  return presentTime(samples, (sample) => storedIn(sample, column.name))
}

/** The clock that a written cell was read from. Another reading may fall in the same instant, but need not. */
export function clockBehind(source: ValueOrigin, samples: readonly Sample[]): Explanation | undefined {
  const isMoment = (sample: Sample): boolean => !parseTime(plain(source.at(sample)[0]))?.dateOnly
  const isWritten = source.kind === 'same_as' && samples.every(isMoment)
  return isWritten ? presentTime(samples, (sample) => source.at(sample)[0]) : undefined
}

function presentTime(
  samples: readonly Sample[],
  valueOf: (sample: Sample) => Value | undefined,
): Explanation | undefined {
  const [first] = samples
  if (!first) return undefined
  const value = valueOf(first)
  const usual = clockOf(value, first.save.database.period)
  const time = parseTime(plain(value))
  const others: { unit: ClockUnit; zone: string }[] =
    time && !time.dateOnly ? OFFSETS.map((zone) => ({ unit: 's', zone })) : []
  for (const clock of usual ? [usual] : others) {
    const holds = (sample: Sample): boolean =>
      isClock(valueOf(sample), { ...clock, skewS: 2 }, sample.save.database.period)
    const spelled = spellClock(time?.dateOnly ? { ...clock, unit: 'day' } : clock)
    if (samples.every(holds)) return { spelled, kind: 'clock', holds }
  }
  return undefined
}

/** An expiry: a round stretch of time after the write. It must differ between the saves, or it may be a fixed moment. */
export function explainExpiry(question: Question): Explanation | undefined {
  const { column, samples } = question
  const [first] = samples
  // A script may record several saves in one second. A date that repeats may well be a fixed one.
  const values = valuesIn(question)
  const isExact = values.every((value) => /\d:\d\d:\d\d|^\d{10,14}$/.test(plain(value)))
  if (
    !first ||
    (isExact ? values.length : distinctCount(values)) < Math.max(2, question.evidence.saves.length)
  )
    return undefined
  const { period } = first.save.database
  for (const plusS of LIFETIMES_S) {
    const later = { openedAt: period.openedAt + plusS * 1000, closedAt: period.closedAt + plusS * 1000 }
    const clock = clockOf(storedIn(first, column.name), later)
    const holds = (sample: Sample): boolean =>
      clock !== undefined &&
      isClock(storedIn(sample, column.name), { ...clock, skewS: 2, plusS }, sample.save.database.period)
    if (clock && samples.every(holds) && !isWholeMonths(period.openedAt, later.openedAt))
      return { spelled: { ...spellClock(clock), plus_s: plusS }, kind: 'clock', holds }
  }
  return undefined
}

/** A month from now is another number of days next month. */
function isWholeMonths(from: number, to: number): boolean {
  return (
    to - from > 27 * 864e5 &&
    to - from < 360 * 864e5 &&
    new Date(from).getUTCDate() === new Date(to).getUTCDate()
  )
}

function stepping(
  column: Column,
  spelled: Record<string, unknown>,
  size: (sample: Sample) => Decimal | undefined,
): Explanation {
  return {
    spelled,
    kind: 'step',
    holds: (sample) => sameDecimal(movedBy(sample.row, column.name), size(sample)),
  }
}

/** A step up by the source's amount, and a step down. */
export function stepBy(column: Column, source: ValueOrigin): Explanation[] {
  return [1, -1].map((sign) =>
    stepping(column, { step: sign, times: source.spelled }, (sample) => {
      const amounts = source.at(sample).map((value) => parseDecimal(plain(value)))
      const { rule, rows } = sample.partner ?? {}
      const owed = rows && rule === source.named?.name ? rows.length : 1
      if (amounts.length !== owed || !amounts.every((one) => one !== undefined)) return undefined
      return multiply(amounts.reduce(add), { digits: BigInt(sign), exponent: 0 })
    }),
  )
}

/** A counter, or a balance or a stock that moves by a sent amount. */
export function explainStep(question: Question, amounts: readonly ValueOrigin[]): Explanation | undefined {
  const { evidence, column, samples } = question
  if (
    column.type === 'boolean' ||
    (soundsLikeFlag(column.name) && valuesIn(question).every((value) => /^[01]$/.test(plain(value))))
  )
    return undefined
  const moves = samples
    .map((sample) => movedBy(sample.row, column.name))
    .map((move) => move && formatDecimal(move))
  if (moves.includes(undefined)) return undefined
  const fixed = STEPS.map((step) => stepping(column, { step: Number(step) }, () => parseDecimal(step)))
  const byAmount = new Set(moves).size > 1 || !STEPS.includes(moves[0] ?? '')
  const fits = ({ holds }: Explanation): boolean => samples.every(holds)
  const fitting = byAmount ? amounts.filter((source) => stepBy(column, source).some(fits)) : []
  // A column that holds a sent amount is no rival of the param that it came from.
  const sent = fitting.filter(({ kind }) => kind !== 'same_as')
  const scaled = (sent.length > 0 ? sent : fitting).flatMap((source) => stepBy(column, source))
  const [first, ...rivals] = (byAmount ? scaled : fixed).filter(fits)
  // An amount that never varied may be the app's own constant.
  const isSteady = byAmount && new Set(moves).size === 1 && evidence.saves.length > 1
  const constant = stepping(column, { step: Number(moves[0]) }, () => parseDecimal(moves[0] ?? ''))
  const found = first && agreeing(first, isSteady ? [...rivals, constant] : rivals)
  if (found || !moves.every((move) => STEPS.includes(move ?? ''))) return found
  // A version may go up by one or by two, depending on how often the app saves the row. It is still bounded.
  const sizes = fixed.filter(({ holds }) => samples.some(holds))
  return {
    spelled: { step: 1, times: { one_of: STEPS.filter((step) => moves.includes(step)) } },
    kind: 'step',
    isConditional: true,
    holds: (sample) => sizes.some(({ holds }) => holds(sample)),
  }
}
