import type { Contract } from '../contract/contract.js'
import { groupBy } from '../model/collections.js'
import { rowIdentity } from '../model/merge-periods.js'
import type { RowChange, Rows, SurfaceImages } from '../model/observation.js'
import { cell, differingColumns, isJson, type Row, rowFingerprint } from '../model/value.js'
import { address } from '../contract/surface.js'
import { selectorsOf } from '../contract/inputs.js'
import { entryOf } from './ledger.js'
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
  const paths = surface.kind === 'rest' && surface.flatten ? namedFields(contract, name) : []
  const lists = {
    after: recordsOf(snapshots?.after, label, 'after').map((record) => withEmptyPaths(record, paths)),
    before: recordsOf(snapshots?.before, label, 'before').map((record) => withEmptyPaths(record, paths)),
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

function namedFields({ effects, surfaces }: Contract, name: string): string[] {
  const own = address(cell(surfaces, name))
  return effects
    .filter(({ place }) => 'surface' in place && address(cell(surfaces, place.surface ?? '')) === own)
    .flatMap(selectorsOf)
    .flatMap(Object.keys)
}

/** A flattened record with no lines has only `lines: []`. To an effect that reads `lines.*.sku`, that list is empty. */
function withEmptyPaths(record: Row, paths: readonly string[]): Row {
  if (paths.length === 0) return record
  return Object.fromEntries(
    Object.entries(record).flatMap(([field, value]) => {
      const isEmpty = isJson(value) && value.json === '[]'
      const inner = isEmpty ? paths.filter((path) => path.startsWith(`${field}.*.`)) : []
      return (inner.length > 0 ? inner : [field]).map((path) => [path, value])
    }),
  )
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
