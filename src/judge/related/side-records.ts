import type { SideRecord } from '../../contract/contract.js'
import type { Selector } from '../../contract/expression.js'
import { because } from '../../model/reason.js'
import { cell } from '../../model/value.js'
import { rowsBehind } from '../effects/views.js'
import { fits } from '../evaluate.js'
import { latest } from '../ledger.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Undecided } from '../undecided.js'
import { counted } from '../words.js'
import type { RelatedResult, Shortfall } from './apply-rules.js'

/** OpenAdapt's `side_records`: rows owed to each new record of a surface. */
export function applySideRecords(trial: WriteContext, result: RelatedResult): void {
  for (const side of trial.contract.frame.sideRecords) {
    const shortfalls = attempt(() => apply(trial, side))
    if (shortfalls instanceof Undecided) {
      const text = `the side records in ${side.surface} could not be checked: ${shortfalls.message}`
      trial.doubts.push(because(shortfalls.code, text, side.surface))
      result.undecided.add(side.surface)
    } else result.shortfalls.push(...shortfalls)
  }
}

function storeNamed(trial: WriteContext, name: string): Store {
  return cell(trial.contract.surfaces, name) ? trial.surface(name) : trial.tables.store(name)
}

function apply(trial: WriteContext, side: SideRecord): Shortfall[] {
  const store = storeNamed(trial, side.surface)
  const owners = storeNamed(trial, side.ofSurface)
    .moved(trial.span)
    .filter(({ change, claims }) => !change.before && claims.some(({ write }) => write === trial.index))
  return owners.flatMap(({ change }) => {
    const value = cell(latest(change), side.ofField)
    if (value === undefined || value === null)
      throw new Undecided('cannot-evaluate', `the new record has no ${side.ofField}`)
    const link: Selector = { [side.linkField]: { is: 'literal', value } }
    const shares = store
      .moved(trial.span)
      .filter(
        (entry) =>
          !entry.change.before && entry.claims.length === 0 && fits(store, link, entry.change, trial.scope),
      )
      .slice(0, side.count)
      .map((entry) => ({ entry, columns: [side.linkField] }))
    const behind = [...rowsBehind(trial, store, shares, link, trial.scope).values()].flat()
    for (const { entry, columns } of [...shares, ...behind]) {
      entry.claims.push({ write: trial.index, by: 'rule', name: side.surface, columns })
    }
    if (shares.length === side.count) return []
    const text = `the new record is owed ${counted(side.count, store.noun)} in ${store.label}, and has ${shares.length}`
    return [{ table: side.surface, reason: because('related-missing', text, side.surface), rivals: [] }]
  })
}
