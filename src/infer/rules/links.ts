import { latest, unmoved } from '../../judge/ledger.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { KindEvidence, Group } from './evidence.js'
import { type Explanation, fromSource, fromValues } from './explanation.js'
import { isUnique } from './identify.js'
import { alike, isTypeOf, likeness, WHOLE_NAME } from './names.js'
import type { Named, ValueOrigin } from './value-origin.js'
import {
  bySave,
  distinctCount,
  isBlank,
  isDistinctive,
  plain,
  type Sample,
  storedIn,
} from './indexed-save.js'

/** The ways to tie a row to the write, strongest first. */
export const STRENGTH = {
  reference: 50,
  typed: 45,
  varyingKey: 40,
  newKey: 35,
  varyingParent: 30,
  hop: 28,
  varyingId: 25,
  likeNamed: 24,
  sameParent: 22,
  sentValue: 20,
  ownTable: 15,
  actor: 8,
  sameId: 5,
}

export interface Link {
  readonly terms: ReadonlyMap<string, Explanation>
  readonly source: ValueOrigin
  readonly strength: number
  /** The moved rows that it selects. */
  readonly samples: readonly Sample[]
  /** Unmoved rows that it leads through, and the link that selects those. */
  readonly through?: { readonly named: Named; readonly link: Readonly<Record<string, unknown>> }
  readonly evidence: string
}

export function selects(terms: Link['terms'], sample: Sample): boolean {
  const holdsOn = (row: Row | undefined): boolean => {
    if (!row) return true
    const side = { ...sample, row: unmoved(row) }
    for (const term of terms.values()) if (!term.holds(side)) return false
    return true
  }
  const { before, after } = sample.row
  return holdsOn(before) && (after === before || holdsOn(after))
}

/** The rows that the link selected before the save, in each recording. */
export function selectedBefore(evidence: KindEvidence, table: Table, terms: Link['terms']): Sample[][] {
  return evidence.saves.map((save) =>
    save
      .before(table.name)
      .map((row) => ({ save, row: unmoved(row) }))
      .filter((sample) => selects(terms, sample)),
  )
}

/** Every link from a named row to rows of the group. */
export function linksTo(evidence: KindEvidence, group: Group): Link[] {
  const { schema } = evidence
  const { table, change } = group
  const isTie = ({ place, named, name, space, kind }: ValueOrigin): boolean =>
    space !== undefined ||
    schema.refers(place!.table, place!.column) ||
    ((kind === 'same_as' || (kind === 'before' && change === 'added')) &&
      named!.isEffect &&
      named!.sentColumns.has(name))
  // An older row may also be known by a name that no other row of its table has.
  const isName = (source: ValueOrigin): boolean =>
    change === 'changed' &&
    source.kind === 'same_as' &&
    group.samples.some((sample) => /^\p{L}/u.test(plain(source.at(sample)[0])))
  const sources = evidence.rows.filter((source) => {
    const { place, named, name, kind } = source
    if (!place || !named || (change === 'removed' && named.change !== 'removed')) return false
    return !(kind === 'same_as' && named.actorColumns.has(name)) && (isTie(source) || isName(source))
  })
  const columns = table.columns.filter(({ type }) =>
    ['integer', 'text', 'char', 'uuid', 'bytes', 'decimal', 'other'].includes(type),
  )
  return columns.flatMap((column) =>
    sources.flatMap((source) => {
      const space = schema.spaceOf(table, column.name)
      if (space && source.space && space !== source.space) return []
      const term = fromSource(source, column, 'copy')
      const terms = new Map([[column.name, term]])
      const samples = group.samples.filter(
        (sample) => !isBlank(storedIn(sample, column.name)) && selects(terms, sample),
      )
      if (samples.length === 0 || !(isTie(source) || isUnique(evidence, table, [column.name]))) return []
      const type = space ? undefined : typeColumn({ ...group, samples }, column, source)
      const strength = strengthOf(evidence, group, column, source, samples, type)
      if (strength === 0) return []
      if (type) terms.set(type.name, fromValues([storedIn(samples[0] as Sample, type.name) ?? null], type))
      return [{ terms, source, strength, samples, evidence: evidenceOf(table, column, strength) }]
    }),
  )
}

/** The column that says which table the id belongs to. Its name shows that, or its value. */
function typeColumn(
  { table, change, samples }: Group,
  id: Column,
  { space }: ValueOrigin,
): Column | undefined {
  return table.columns.find(({ name }) => {
    const values = samples.map((sample) => storedIn(sample, name))
    const namesSource =
      change !== 'added' &&
      /^[\w:\\.]+$/.test(plain(values[0])) &&
      samples.every(({ row }) => plain(cell(row.before, name)) === plain(values[0])) &&
      likeness(plain(values[0]), space?.name ?? '') >= WHOLE_NAME
    return (isTypeOf(name, id.name) || namesSource) && distinctCount(values) === 1
  })
}

function namesTable(rows: readonly Row[], table: Table | undefined): boolean {
  const mentions = (row: Row): boolean =>
    Object.values(row).some(
      (value) =>
        typeof value === 'string' && /^[\w:\\.]{3,60}$/.test(value) && likeness(value, table?.name ?? '') > 2,
    )
  return table !== undefined && rows.length > 0 && rows.every(mentions)
}

function strengthOf(
  evidence: KindEvidence,
  group: Group,
  column: Column,
  source: ValueOrigin,
  samples: readonly Sample[],
  type: Column | undefined,
): number {
  const { schema, saves } = evidence
  const { table, change } = group
  const { named, place } = source
  const space = schema.spaceOf(table, column.name)
  const isKey = schema.isOwnKey(table, column.name)
  const fromKey = place !== undefined && schema.isOwnKey(place.table, place.column.name)
  const values = samples.map((sample) => storedIn(sample, column.name))
  const varies = distinctCount(values) > 1 && new Set(samples.map(({ save }) => save)).size > 1
  if (space && source.space) {
    if (isKey && fromKey) return 0
    if (isKey || fromKey) return STRENGTH.reference
    // Sharing a user or a status with the record ties a row to nothing in particular.
    if (evidence.actorIn(table, column, samples)) return 0
    return varies ? STRENGTH.varyingParent : STRENGTH.sameParent
  }
  // With no reference to go by, small ids collide: the link must hold wherever there is a row to link.
  const linked = new Set(samples)
  const everywhere = bySave(saves, group.samples).every(
    (own) => own.length === 0 || own.some((sample) => linked.has(sample)),
  )
  if (!everywhere || !named || (isKey && change === 'added') || evidence.actorIn(table, column, samples))
    return 0
  // The second user's token is often the second token, and users mostly write to what is their own.
  const isActors = (other: Column): boolean => evidence.actorIn(table, other, samples) !== undefined
  if (samples.every(({ save }, at) => plain(values[at]) === save.actor) && table.columns.some(isActors))
    return 0
  const refers = schema.refers(table, column)
  const fromId =
    source.space !== undefined || (place !== undefined && schema.refers(place.table, place.column))
  if (!fromId)
    return values.every(isDistinctive) && (varies || alike(source.name, column.name)) ? STRENGTH.sentValue : 0
  const typed = type
    ? likeness(plain(storedIn(samples[0] as Sample, type.name)), source.space?.name ?? '') > 0
    : false
  const theirs = source.kind === 'same_as' ? named.rows.flat().map(latest) : []
  if (typed || (isKey && namesTable(theirs, table))) return STRENGTH.typed
  // With several rows to choose from, one of their ids is likely to match by chance.
  if (!named.single && !named.listed && !values.every(isDistinctive) && !(fromKey && refers)) return 0
  if (varies || values.every(isDistinctive)) {
    if (
      isKey &&
      place &&
      !holdsOnlyKeysOf(evidence, place.table, place.column, table) &&
      !values.every(isDistinctive)
    )
      return 0
    if (fromKey || isKey)
      return refers || isKey || distinctCount(values) > 2 || values.every(isDistinctive)
        ? STRENGTH.varyingKey
        : 0
    return refers ? STRENGTH.varyingId : 0
  }
  if (isKey)
    return named.isEffect && named.table === table && source.kind === 'same_as' ? STRENGTH.ownTable : 0
  if (!refers) return 0
  if (fromKey && named.isEffect && saves.length === 1) return STRENGTH.newKey
  if (alike(source.name, column.name)) return STRENGTH.likeNamed
  const inEvery = new Set(samples.map(({ save }) => save)).size === saves.length
  return named.isEffect &&
    source.kind === 'same_as' &&
    inEvery &&
    holdsOnlyKeysOf(evidence, table, column, source.space)
    ? STRENGTH.sameId
    : 0
}

export function holdsOnlyKeysOf(
  evidence: KindEvidence,
  table: Table,
  column: Column,
  space: Table | undefined,
): boolean {
  const keys = new Set(
    space ? evidence.schema.rowsOf(space).map((row) => plain(cell(row, space.key[0] ?? ''))) : [],
  )
  return evidence.schema
    .rowsOf(table)
    .every((row) => isBlank(cell(row, column.name)) || keys.has(plain(cell(row, column.name))))
}

function evidenceOf(table: Table, column: Column, strength: number): string {
  if (table.foreignKeys.some(({ columns }) => columns.includes(column.name))) return 'Linked by a foreign key'
  if (strength === STRENGTH.typed) return 'Linked by an id and the type beside it'
  if (strength === STRENGTH.sentValue) return 'Linked by a sent value'
  if (strength === STRENGTH.sameId) return 'Linked only by an id that was the same in every recording'
  return [STRENGTH.varyingKey, STRENGTH.varyingId, STRENGTH.newKey].includes(strength)
    ? 'Linked by ids that agree'
    : 'Linked by name and by value'
}
