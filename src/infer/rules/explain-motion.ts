import type { ClockUnit } from '../../contract/expression.js'
import { movedBy } from '../../judge/ledger.js'
import { clockOf, isClock, parseTime } from '../../judge/values/time.js'
import { type Decimal, formatDecimal, multiply, parseDecimal, sameDecimal } from '../../model/decimal.js'
import { type Explanation, type Question, valuesIn } from './explanation.js'
import { soundsLikeFlag } from './names.js'
import type { ValueOrigin } from './value-origin.js'
import { plain, type Sample, storedIn } from './indexed-save.js'

/** A percentage also moves by a steady amount, so only these count as steps. */
const STEPS = ['1', '-1', '2', '-2']

const OFFSETS = Array.from({ length: 53 }, (_, at) => {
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

export function explainClock(question: Question): Explanation | undefined {
  const { column, samples } = question
  const [first] = samples
  if (!first) return undefined
  const value = storedIn(first, column.name)
  const usual = clockOf(value, first.save.database.period)
  const time = parseTime(plain(value))
  const others: { unit: ClockUnit; zone: string }[] =
    time && !time.dateOnly ? OFFSETS.map((zone) => ({ unit: 's', zone })) : []
  for (const clock of usual ? [usual] : others) {
    const holds = (sample: Sample): boolean =>
      isClock(storedIn(sample, column.name), { ...clock, skewS: 2 }, sample.save.database.period)
    const spelled = spellClock(time?.dateOnly ? { ...clock, unit: 'day' } : clock)
    if (samples.every(holds)) return { spelled, kind: 'clock', holds }
  }
  return undefined
}

/** A counter, or a balance or a stock that moves by a sent amount. */
export function explainStep(question: Question, amounts: readonly ValueOrigin[]): Explanation | undefined {
  const { column, samples } = question
  if (
    column.type === 'boolean' ||
    (soundsLikeFlag(column.name) && valuesIn(question).every((value) => /^[01]$/.test(plain(value))))
  )
    return undefined
  const stepping = (
    spelled: Record<string, unknown>,
    size: (sample: Sample) => Decimal | undefined,
  ): Explanation => ({
    spelled,
    kind: 'step',
    holds: (sample) => sameDecimal(movedBy(sample.row, column.name), size(sample)),
  })
  const moves = samples
    .map((sample) => movedBy(sample.row, column.name))
    .map((move) => move && formatDecimal(move))
  if (moves.includes(undefined)) return undefined
  const fixed = STEPS.map((step) => stepping({ step: Number(step) }, () => parseDecimal(step)))
  const scaled = amounts.flatMap((source) =>
    [1, -1].map((sign) =>
      stepping({ step: sign, times: source.spelled }, (sample) => {
        const [amount, other] = source.at(sample).map((value) => parseDecimal(plain(value)))
        return amount && !other ? multiply(amount, { digits: BigInt(sign), exponent: 0 }) : undefined
      }),
    ),
  )
  const byAmount = new Set(moves).size > 1 || !STEPS.includes(moves[0] ?? '')
  const found = (byAmount ? scaled : fixed).find(({ holds }) => samples.every(holds))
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
