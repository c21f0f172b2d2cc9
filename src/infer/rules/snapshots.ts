// A history row may keep a snapshot of the record: a mapping whose keys are the record's columns.
import type { Transform } from '../../contract/expression.js'
import type { Value } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import {
  agreeing,
  type Explanation,
  fitsAll,
  fromSource,
  isNamesake,
  type Question,
  valuesIn,
} from './explanation.js'
import { converted } from './habit.js'
import { isBlank, plain } from './indexed-save.js'
import { stemOf } from './names.js'
import { spellHabit } from './param-sources.js'
import { timeFormatOf } from './time-conversions.js'
import type { Named, ValueOrigin } from './value-origin.js'

const LEAST_KEYS = 4

/** The source in the spellings that `example` may be in: JSON writes a time or a UUID otherwise than a database does. */
export function respellings(source: ValueOrigin, example: Value | undefined): ValueOrigin[] {
  const format = timeFormatOf(plain(example), 'text')
  const ways: Transform[] = format
    ? [{ name: 'time', format }]
    : (['text', 'hex'] as const).map((form) => ({ name: 'uuid', form }))
  return ways.map((way) => ({
    ...source,
    spelled: { ...source.spelled, ...spellHabit([way]) },
    transformed: true,
    at: (sample) => source.at(sample).flatMap((value) => converted(value, [way]) ?? []),
  }))
}

export function explainRespelled(question: Question): Explanation | undefined {
  const values = valuesIn(question)
  const source = question.evidence.rows
    .filter(
      (one) =>
        one.kind !== 'lookup' && one.named?.single && !values.some(isBlank) && isNamesake(one, question),
    )
    .flatMap((one) => respellings(one, values[0]))
    .find((one) => fitsAll(one, question))
  return source && { ...fromSource(source, question.column, 'copy'), source: undefined }
}

const stem = (name: string): string => stemOf(name).join()

/** The row whose columns most of the keys are named for. */
export function snapshotOf({ named }: KindEvidence, keys: readonly string[]): Named | undefined {
  return named.find(({ single, table }) => {
    const shared = keys.filter((key) => table.columns.some(({ name }) => stem(name) === stem(key)))
    return single && shared.length >= LEAST_KEYS && shared.length * 2 > keys.length
  })
}

/** A key of a snapshot that never varied, such as an empty one, is still a copy of its column. */
export function copyOfColumn(question: Question, row: Named): Explanation | undefined {
  const [first, ...rivals] = question.evidence.rows
    .filter(
      ({ named, kind, name }) =>
        named === row && kind !== 'lookup' && stem(name) === stem(question.column.name),
    )
    .filter((source) => fitsAll(source, question))
    .map((source) => fromSource(source, question.column, 'copy'))
  return first && agreeing(first, rivals)
}
