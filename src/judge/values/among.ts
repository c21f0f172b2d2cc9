import type { Expression } from '../../contract/expression.js'
import { cell, type Row, type Value } from '../../model/value.js'
import { type KeyText, storedKey } from '../column-index.js'
import { LONG_LIST, Remembered } from '../remembered.js'
import { type FieldType, isIntended, keyTexts } from './compare.js'

/** Under `undefined` are the values whose texts cannot be listed. */
const indexes = new Remembered<FieldType, Map<KeyText | undefined, Value[]>>()

/** Whether the stored value is one of the intended ones. */
export function isAmong(
  values: readonly Value[],
  stored: Value | undefined,
  type: FieldType,
  spelling: Pick<Expression, 'fold' | 'dateOrder'>,
): boolean {
  const near = spelling.fold ? values : candidatesAmong(values, stored, type)
  return near.some((intended) => isIntended(stored, intended, type, spelling))
}

const searches = new Remembered<string, Map<Value, boolean>>()

/** Whether one of the rows holds the value. A column that no key can search is read whole, and asked many times. */
export function isInColumn(rows: readonly Row[], column: string, value: Value, type: FieldType): boolean {
  const known = searches.of(rows, `${type} ${column}`, () => new Map())
  const isFound = known.get(value) ?? rows.some((row) => isIntended(cell(row, column), value, type))
  known.set(value, isFound)
  return isFound
}

/** Those of the values that `isIntended` may accept with no `fold`. A long list is indexed once, for all that ask. */
export function candidatesAmong(
  values: readonly Value[],
  stored: Value | undefined,
  type: FieldType,
): readonly Value[] {
  const key = values.length < LONG_LIST ? undefined : storedKey(stored, type)
  if (key === undefined) return values
  const index = indexes.of(values, type, () => indexOf(values, type))
  const [own, unlisted = []] = [index.get(key), index.get(undefined)]
  return own && unlisted.length > 0 ? [...own, ...unlisted] : (own ?? unlisted)
}

function indexOf(values: readonly Value[], type: FieldType): Map<KeyText | undefined, Value[]> {
  const index = new Map<KeyText | undefined, Value[]>()
  for (const value of values) {
    for (const text of keyTexts(value, type) ?? [undefined])
      if (!index.get(text)?.push(value)) index.set(text, [value])
  }
  return index
}
