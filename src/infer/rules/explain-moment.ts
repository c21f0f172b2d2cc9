import { isIntended } from '../../judge/values/compare.js'
import { conversions } from './conversions.js'
import { converted, type Habit } from './habit.js'
import { agreeing, type Explanation, type Question } from './explanation.js'
import { bySave, plain, type Sample, storedIn } from './indexed-save.js'
import { spellHabit } from './param-sources.js'
import type { ValueOrigin } from './value-origin.js'

/** A form sends one moment as a date and a time, which the app may store in another zone. */
export function dateAndTime(
  { evidence, column, samples }: Question,
  sent: readonly ValueOrigin[],
): Explanation | undefined {
  const shaped = (pattern: RegExp): ValueOrigin[] =>
    sent.filter(
      (source) => !source.transformed && samples.every((sample) => pattern.test(plain(source.at(sample)[0]))),
    )
  const pairs = shaped(/^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})$/).flatMap((date) =>
    shaped(/^\d\d?:\d\d(:\d\d)?( ?[ap]m)?$/i).map((time) => [date, time] as const),
  )
  const explanations = pairs.flatMap(([date, time]) => {
    const textAt = (sample: Sample): string => [date, time].map((part) => plain(part.at(sample)[0])).join(' ')
    const after = (habit: Habit): Explanation => ({
      spelled: { template: [date.spelled, ' ', time.spelled], ...spellHabit(habit) },
      kind: 'sent',
      holds: (sample) =>
        isIntended(storedIn(sample, column.name), converted(textAt(sample), habit) ?? '', column.type),
    })
    const texts = bySave(evidence.saves, samples).map((own) => own.map(textAt))
    return [
      ...(column.type === 'timestamp' ? [after([])] : []),
      ...conversions(evidence.saves, texts).map(({ habit, rivals = [] }) =>
        agreeing(after(habit), rivals.map(after)),
      ),
    ]
  })
  return explanations.find(({ holds }) => samples.every(holds))
}
