import { memoized } from '../../model/collections.js'
import { isBytes, type Value } from '../../model/value.js'
import type { RecordedDatabase } from '../../recording/recording.js'

const olderIn = memoized(({ before }: RecordedDatabase) => {
  const [texts, bytes] = [new Set<string>(), new Set<string>()]
  for (const { rows } of Object.values(before))
    for (const row of rows)
      for (const value of Object.values(row)) {
        if (typeof value === 'string') texts.add(value)
        else if (isBytes(value)) bytes.add(value.hex)
      }
  return { texts, bytes }
})

/** Whether the value is a text, or bytes, that some recorded cell held before the save. */
export function wasStored(database: RecordedDatabase, value: Value | undefined): boolean {
  if (typeof value === 'string') return olderIn(database).texts.has(value)
  return isBytes(value) && olderIn(database).bytes.has(value.hex)
}
