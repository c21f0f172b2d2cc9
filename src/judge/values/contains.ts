import { holdsPlaceholder } from '../../model/placeholder.js'
import { textOf, type Value } from '../../model/value.js'
import { Indeterminate } from '../indeterminate.js'
import { readableTexts } from './packed.js'
import { containsText } from './text-tests.js'

/** Whether the cell holds one of the values of each part. The rest of it is unknown, but must not be plainly broken. */
export function containsAll(
  label: string,
  stored: Value | undefined,
  parts: readonly (readonly Value[])[],
): boolean {
  const [texts, wanted] = [
    readableTexts(stored),
    parts.map((values) => values.map((one) => textOf(one ?? ''))),
  ]
  if (!wanted.every((some) => some.some((part) => texts.some((text) => containsText(text, part)))))
    return false
  if (typeof stored !== 'string' || !holdsPlaceholder(stored) || wanted.flat().some(holdsPlaceholder))
    return true
  const text = `${label} holds a word such as "undefined", which a program prints for a value that it lacks`
  throw new Indeterminate('pin-differs', text)
}
