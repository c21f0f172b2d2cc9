import type { Count } from '../../contract/contract.js'
import { type Expression, type Selector, within } from '../../contract/expression.js'
import { expressionsOf, selectorsOf } from '../../contract/inputs.js'
import { fits } from '../evaluate.js'
import type { WriteContext } from '../write-context.js'
import { attempt } from '../indeterminate.js'

interface Reader {
  readonly name: string
  readonly selectors: readonly Selector[]
  readonly count: Count | undefined
  /** An effect tests its params even if it has no row, as one that asserts absence does. */
  readonly isEffect: boolean
}

/**
 * The sent params that no stored value bears out. A rule can hold without its param: an optional column that did
 * not move, another option of a `one_of`, or a count that no row need meet.
 */
export function unlandedParams(context: WriteContext): string[] {
  const { contract, write } = context
  const readers: Reader[] = [
    ...contract.effects.map((effect) => ({
      name: effect.name,
      selectors: selectorsOf(effect),
      count: 'count' in effect ? effect.count : undefined,
      isEffect: true,
    })),
    ...contract.related.map(({ name, link, columns, count }) => ({
      name,
      selectors: [link, columns],
      count,
      isEffect: false,
    })),
  ]
  const settled = new Set([
    ...(write.unsent ?? []),
    ...contract.accounts.notStored,
    ...Object.keys(contract.accounts.pinned),
    ...contract.effects.flatMap(({ requires }) => Object.keys(requires)),
    ...expressionsOf({ ...contract, effects: [], related: [] }).flatMap(paramsIn),
    ...readers.flatMap(({ count }) => (count?.kind === 'each_item' ? paramsIn(count.list) : [])),
  ])
  return Object.keys(write.params).filter(
    (param) => !settled.has(param) && !readers.some((reader) => bearsOut(context, reader, param)),
  )
}

function paramsIn(expression: Expression): string[] {
  return within(expression).flatMap((part) => (part.is === 'param' ? [part.name] : []))
}

function bearsOut(
  { named, scope }: WriteContext,
  { name, selectors, count, isEffect }: Reader,
  param: string,
): boolean {
  const terms = selectors.flatMap((selector) => Object.entries(selector))
  if (count?.kind === 'each_item' && count.beside?.includes(param))
    return terms.some(([, term]) => within(term).some((part) => part.is === 'item' && part.column === param))
  const taken = named.get(name)
  return terms.some(([column, term]) => {
    if (!taken || !paramsIn(term).includes(param)) return false
    const strict = insisting(term, param)
    if (strict === term) return isEffect || taken.rows.length > 0
    const own = { ...scope, self: name }
    return taken.rows.some((row) => attempt(() => fits(taken.store, { [column]: strict }, row, own)) === true)
  })
}

/** The term made strict, so that it cannot hold without the param. A strict term is returned as it is. */
function insisting(term: Expression, param: string): Expression {
  if (term.is === 'one_of') {
    const options = term.options.filter((option) => paramsIn(option).includes(param))
    if (options.length > 0 && options.length < term.options.length)
      return { ...term, options, optional: false }
  }
  return term.optional ? { ...term, optional: false } : term
}
