import type { Transform } from '../../contract/expression.js'
import { attempt, Indeterminate } from '../../judge/indeterminate.js'
import { transformed } from '../../judge/values/transform.js'
import type { Value } from '../../model/value.js'
import type { IndexedSave } from './indexed-save.js'

/** What an app does to a sent value, step by step. */
export type Habit = readonly Transform[]

/** For each save, the values that one param sent. */
export type SentValues = readonly (readonly Value[])[]

export function converted(value: Value, habit: Habit): Value | undefined {
  const result = attempt(() => habit.reduce(transformed, value))
  return result instanceof Indeterminate ? undefined : result
}

/** Whether the moved rows of each save hold all that the habit makes of its values. */
export function isStored(saves: readonly IndexedSave[], sent: SentValues, habit: Habit): boolean {
  return saves.every((save) =>
    sent[save.index]?.every((value) => {
      const result = converted(value, habit)
      return result === null || (result !== undefined && save.holds(result))
    }),
  )
}
