import { inputsOf, type Surface } from '../contract/surface.js'
import type { Params, Value } from '../model/value.js'
import { valuesOf } from './values-of.js'
import type { Scope } from './scope.js'
import { attempt, cannotEvaluate, Indeterminate } from './indeterminate.js'

/** What a surface's read must be given for a write with these params. */
export function surfaceValues(
  surface: Surface,
  params: Params,
): { readonly values: Readonly<Record<string, Value>> } | { readonly gap: string } {
  const scope: Scope = {
    params,
    actor: undefined,
    span: { first: 0, last: 0 },
    window: { openedAt: 0, closedAt: 0 },
    table: () => {
      throw cannotEvaluate('a read cannot depend on a lookup')
    },
    named: new Map(),
    lookups: new Map(),
  }
  const values = attempt(() =>
    Object.entries(inputsOf(surface)).map(
      ([name, expression]) => [name, valuesOf(expression, scope)[0] ?? null] as const,
    ),
  )
  return values instanceof Indeterminate ? { gap: values.message } : { values: Object.fromEntries(values) }
}
