import type { Selector } from '../contract/expression.js'
import type { Row } from '../model/value.js'
import { attempt, Indeterminate } from './indeterminate.js'
import type { Scope } from './scope.js'
import { hasValues, valuesOf } from './values-of.js'

/** The columns whose one value follows from the request and the older rows. */
export function knownValues(terms: Selector, scope: Scope): Row {
  let after: Row = {}
  for (const [column, term] of Object.entries(terms)) {
    // Where the readings under `agree` differ, the write is undecided as it is.
    const first = term.is === 'agree' ? term.parts[0]! : term
    const values = hasValues(first) ? attempt(() => valuesOf(first, scope, { after })) : []
    if (!(values instanceof Indeterminate) && values.length === 1) after = { ...after, [column]: values[0]! }
  }
  return after
}
