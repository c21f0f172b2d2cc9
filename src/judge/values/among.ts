import type { Expression } from '../../contract/expression.js'
import type { Value } from '../../model/value.js'
import { type KeyText, storedKey } from '../column-index.js'
import { LONG_LIST, Remembered } from '../remembered.js'
import { type FieldType, isIntended, keyTexts } from './compare.js'

/** Under `undefined` are the values whose texts cannot be listed. */
const indexes = new Remembered<FieldType, Map<KeyText | undefined, Value[]>>()

/** Whether a stored value is one of those intended. A long list is indexed once, for all the rows that are tested. */
export function isAmong(
  stored: Value | undefined,
  intended: readonly Value[],
  type: FieldType,
  expression: Expression,
): boolean {
  const isIt = (value: Value): boolean => isIntended(stored, value, type, expression)
  const key = intended.length < LONG_LIST || expression.fold ? undefined : storedKey(stored, type)
  if (key === undefined) return intended.some(isIt)
  const index = indexes.of(intended, type, () => indexOf(intended, type))
  return [key, undefined].some((text) => index.get(text)?.some(isIt))
}

function indexOf(values: readonly Value[], type: FieldType): Map<KeyText | undefined, Value[]> {
  const index = new Map<KeyText | undefined, Value[]>()
  for (const value of values) {
    for (const text of keyTexts(value, type) ?? [undefined])
      if (!index.get(text)?.push(value)) index.set(text, [value])
  }
  return index
}
