import type { ExactNewSet } from '../../contract/contract.js'
import { fits, select } from '../fits.js'
import { hasField } from '../surface-store.js'
import { cannotEvaluate } from '../indeterminate.js'
import { counted } from '../words.js'
import { addedRows, type EffectFinding, type EffectInput, failed, held } from './finding.js'

export function exactNewSet(effect: ExactNewSet, input: EffectInput): EffectFinding {
  const { store, scope } = input
  if (store.surface) {
    const records = [
      ...select(store, 'before', effect.match, scope),
      ...select(store, 'after', effect.match, scope),
    ]
    if (records.some((record) => !hasField(record, effect.identityField))) {
      throw cannotEvaluate(
        `a record of ${store.label} has no ${effect.identityField}, so new ones cannot be told`,
      )
    }
  }
  const added = addedRows(input, effect, scope)
  const expected = effect.newRecords.length
  const options = effect.newRecords.map((selector) =>
    added.filter(({ change }) => fits(store, selector, change, scope)),
  )
  const paired = largestPairing(options)
  if (added.length !== expected || paired.size !== expected) {
    const reason = `${store.label} has ${counted(added.length, `new ${store.noun}`)} in scope, of which ${paired.size} are among the ${expected} intended`
    return failed(added.length === 0 ? 'absent' : 'conflicting', reason, added.length, expected)
  }
  const shares = [...paired].map(([entry, at]) => ({
    entry,
    columns: Object.keys({ ...effect.match, ...effect.newRecords[at] }),
  }))
  const rows = added.map(({ change }) => change)
  return held(
    `${store.label} has exactly the ${counted(expected, `intended new ${store.noun}`)}`,
    rows,
    shares,
  )
}

/** Gives each selector a row of its own, moving earlier choices aside where a row fits several. */
function largestPairing<T>(options: readonly (readonly T[])[]): Map<T, number> {
  const owners = new Map<T, number>()
  const place = (selector: number, tried: Set<T>): boolean =>
    (options[selector] ?? []).some((row) => {
      if (tried.has(row)) return false
      tried.add(row)
      const owner = owners.get(row)
      if (owner !== undefined && !place(owner, tried)) return false
      owners.set(row, selector)
      return true
    })
  for (const selector of options.keys()) place(selector, new Set())
  return owners
}
