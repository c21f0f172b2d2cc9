import { isIntended } from '../../judge/values/compare.js'
import { conversions } from './conversions.js'
import { converted, type Habit } from './habit.js'
import { agreeing, type Explanation, fitsAll, fromSource, type Question } from './explanation.js'
import { bySave, plain, type Sample, storedIn } from './indexed-save.js'
import { paramOf, spellHabit } from './param-sources.js'
import type { ValueOrigin } from './value-origin.js'

/** A form sends one moment as a date and a time, which the app may store in another zone. */
export function dateAndTime(question: Question, sent: readonly ValueOrigin[]): Explanation | undefined {
  const { evidence, column, samples } = question
  const shaped = (pattern: RegExp): ValueOrigin[] =>
    sent.filter(
      (source) => !source.transformed && samples.every((sample) => pattern.test(plain(source.at(sample)[0]))),
    )
  const selected = selectedMoments(question, shaped(/^\d{1,4}$/))
  const day = selected.dates.find((date) => fitsAll(date, question))
  if (day) return { ...fromSource(day, column, 'sent'), source: undefined }
  const dates = [...shaped(/^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})$/), ...selected.dates]
  const times = [...shaped(/^\d\d?:\d\d(:\d\d)?( ?[ap]m)?$/i), ...selected.times]
  const pairs = dates.flatMap((date) => times.map((time) => [date, time] as const))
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

/** A form may have a menu for each part of a moment. Their names differ only in a number, from the year's 1 to the minute's 5. */
function selectedMoments(
  { samples }: Question,
  numbers: readonly ValueOrigin[],
): Record<'dates' | 'times', ValueOrigin[]> {
  const asDate: Habit = [{ name: 'date', part: 'date', order: 'dmy' }]
  const joined = (parts: readonly (ValueOrigin | undefined)[], mark: string, habit: Habit): ValueOrigin[] => {
    if (!parts.every((part) => part !== undefined)) return []
    const template = parts.flatMap(({ spelled }) => [mark, spelled]).slice(1)
    const at = (sample: Sample): string[] => [
      plain(converted(parts.map((part) => plain(part.at(sample)[0])).join(mark), habit)),
    ]
    return [{ spelled: { template, ...spellHabit(habit) }, kind: 'same_as', name: '', at }]
  }
  const menus = numbers
    .filter((year) => year.kind === 'param' && /1\D*$/.test(paramOf(year)))
    .filter((year) => samples.every((sample) => /^\d{4}$/.test(plain(year.at(sample)[0]))))
    .map((year) =>
      ['1', '2', '3', '4', '5'].map((place) =>
        numbers.find((one) => paramOf(one) === paramOf(year).replace(/1(?=\D*$)/, place)),
      ),
    )
  return {
    dates: menus.flatMap(([year, month, day]) => joined([day, month, year], '.', asDate)),
    times: menus.flatMap(([, , , hour, minute]) => joined([hour, minute], ':', [])),
  }
}
