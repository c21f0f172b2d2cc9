import { holdsPlaceholder } from '../../model/placeholder.js'
import { textOf, type Value } from '../../model/value.js'
import { Indeterminate } from '../indeterminate.js'
import { readableTexts } from './packed.js'
import { containsSigned, containsText } from './text-tests.js'

interface Part {
  readonly values: readonly Value[]
  /** A minus before it makes it another number. */
  readonly isSigned: boolean
}

/** Whether the cell holds one of the values of each part. The rest of it is unknown, but must not be plainly broken. */
export function containsAll(label: string, stored: Value | undefined, parts: readonly Part[]): boolean {
  const texts = readableTexts(stored)
  const wanted = parts.map(({ values }) => values.map((one) => textOf(one ?? '')))
  const isHeld = ({ isSigned }: Part, at: number): boolean =>
    wanted[at]!.some((part) => texts.some((text) => (isSigned ? containsSigned : containsText)(text, part)))
  if (!parts.every(isHeld)) return false
  if (typeof stored !== 'string' || !holdsPlaceholder(stored) || wanted.flat().some(holdsPlaceholder))
    return true
  const text = `${label} holds a word such as "undefined", which a program prints for a value that it lacks`
  throw new Indeterminate('pin-differs', text)
}
