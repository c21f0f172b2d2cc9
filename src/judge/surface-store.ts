import type { Contract } from '../contract/contract.js'
import { groupBy } from '../model/collections.js'
import { rowIdentity } from '../model/merge-periods.js'
import type { RowChange, Rows, SurfaceImages } from '../model/observation.js'
import { cell, differingColumns, type Row, rowFingerprint } from '../model/value.js'
import { address } from '../contract/surface.js'
import { expressionsOf, selectorsOf } from '../contract/inputs.js'
import { entryOf } from './ledger.js'
import { cutAt } from './nested-fields.js'
import type { Store } from './store.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'

export interface SurfaceStore extends Store {
  /** Why its records cannot be told apart, so that its frame cannot be judged. */
  readonly ambiguity: string | undefined
}

export function surfaceLabel(name: string): string {
  return name === '' ? 'the read' : `the read ${name}`
}

/** A surface's two lists of records, as moves like those of a table. */
export function surfaceStore(
  contract: Contract,
  name: string,
  snapshots: SurfaceImages | undefined,
  period: number,
): SurfaceStore {
  const surface = cell(contract.surfaces, name)
  const label = surfaceLabel(name)
  if (!surface) throw cannotEvaluate(`the contract has no surface named ${name}`)
  const { paths, wholes } = namesFor(contract, name)
  const lists = {
    after: cutAt(surface, recordsOf(snapshots?.after, label, 'after'), paths, wholes),
    before: cutAt(surface, recordsOf(snapshots?.before, label, 'before'), paths, wholes),
  }
  const field = identityField(contract, name)
  const ids = (records: readonly Row[]): string[] =>
    records.flatMap((record) =>
      hasField(record, field) ? rowFingerprint({ id: cell(record, field) ?? null }) : [],
    )
  const repeated = Object.values(lists).some((records) => new Set(ids(records)).size < ids(records).length)
  const lacking = Object.values(lists).some((records) => ids(records).length < records.length)
  const keyOf = (record: Row): Row => {
    const byId = !repeated && hasField(record, field)
    const kept = (column: string): boolean =>
      byId ? column === field : !contract.frame.ignoreFields.includes(column)
    return Object.fromEntries(Object.entries(record).filter(([column]) => kept(column)))
  }
  const entries = changesBetween(name, lists.before, lists.after, keyOf).map((change) =>
    entryOf(change, period),
  )
  const required = contract.frame.identityField !== undefined && !surface.dropFields.includes(field)
  let ambiguity: string | undefined
  if (repeated) ambiguity = `records of ${label} share one ${field}`
  else if (lacking && required) ambiguity = `a record of ${label} has no ${field}`
  return {
    name,
    label,
    noun: 'record',
    surface,
    ambiguity,
    typeOf: () => (surface.kind === 'sql' ? 'other' : 'field'),
    identityOf: (record) => rowIdentity({ table: name, key: keyOf(record) }),
    moved: () => entries,
    rows: (edge) => lists[edge],
  }
}

export function hasField(record: Row, field: string): boolean {
  return (cell(record, field) ?? null) !== null
}

export function identityField(contract: Contract, name: string): string {
  const effects = contract.effects.filter(({ place }) => 'surface' in place && place.surface === name)
  const named = effects.find((effect) => effect.identityField !== 'id')
  return contract.frame.identityField ?? named?.identityField ?? 'id'
}

/** All that the contract names in a read's records. Views of one read share the names, so that their records compare. */
function namesFor(contract: Contract, name: string): { paths: string[]; wholes: string[] } {
  const { surfaces, frame } = contract
  const views = Object.keys(surfaces).filter((view) => address(surfaces[view]) === address(surfaces[name]))
  const effects = contract.effects.filter(
    ({ place }) => 'surface' in place && views.includes(place.surface ?? ''),
  )
  const rules = ['self', ...effects.map((effect) => effect.name)]
  return {
    paths: [
      ...views.map((view) => identityField(contract, view)),
      ...effects
        .flatMap((effect) => [...selectorsOf(effect), effect.filledFields ?? {}])
        .flatMap(Object.keys),
      ...effects.flatMap((effect) => (effect.kind === 'record_written' ? effect.duplicateKey : [])),
      ...expressionsOf(contract).flatMap((one) =>
        one.is === 'same_as' && rules.includes(one.rule) ? one.column : [],
      ),
    ],
    wholes: views.flatMap((view) => [
      ...frame.ignoreFields,
      ...(cell(frame.targetFieldsBySurface, view) ?? frame.targetFields ?? []),
      ...(surfaces[view]?.dropFields ?? []),
    ]),
  }
}

function recordsOf(snapshot: Rows | undefined, label: string, when: string): readonly Row[] {
  if (snapshot && 'rows' in snapshot) return snapshot.rows
  throw new Indeterminate(
    'unreadable',
    `${label} failed ${when} the write: ${snapshot?.gap ?? 'it was not made'}`,
  )
}

/** Records that share a key pair off one by one, so that a second, equal record is still new. */
function changesBetween(
  table: string,
  earlier: readonly Row[],
  later: readonly Row[],
  keyOf: (record: Row) => Row,
): RowChange[] {
  const unpaired = groupBy(earlier, (record) => rowFingerprint(keyOf(record)))
  const changes: RowChange[] = []
  for (const after of later) {
    const key = keyOf(after)
    const before = unpaired.get(rowFingerprint(key))?.pop()
    const columns = before ? differingColumns(before, after) : Object.keys(after)
    if (!before) changes.push({ table, change: 'added', key, columns, after })
    else if (columns.length > 0) changes.push({ table, change: 'changed', key, columns, before, after })
  }
  for (const before of [...unpaired.values()].flat()) {
    changes.push({ table, change: 'removed', key: keyOf(before), columns: Object.keys(before), before })
  }
  return changes
}
