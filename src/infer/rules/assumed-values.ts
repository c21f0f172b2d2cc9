// Old values that were the same in every recording, differ in other rows, and may be why the app did what it did.
// Each row gets a rule that finds it only while it holds them, so that any other write is INDETERMINATE.
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Group, KindEvidence } from './evidence.js'
import { isSpellable, readingsOf, spellLiteral } from './explanation.js'
import type { Link } from './links.js'
import { rivalCells } from './rival-sources.js'
import { soundsLikeCounter, soundsLikeLatest } from './names.js'
import { hasPlainKey } from './surroundings.js'
import type { Named, Spelled } from './value-origin.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'

/** One row of each recording as it was before the save, and the expression that gives its key. */
interface OldRow {
  readonly table: Table
  readonly key: Spelled
  readonly rows: readonly Row[]
}

export function assumedValues(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const steps = new Set(
    rules.flatMap((rule) =>
      termsOf(rule)
        .flatMap(([, term]) => readingsOf(term))
        .flatMap((term) =>
          isJsonObject(term) && !term.times && typeof term.step === 'number'
            ? [String(Math.abs(term.step))]
            : [],
        ),
    ),
  )
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || !(named.single || (named.isEffect && named.listed) || sharesCount(rule))) return []
    const found = assumedColumns(evidence, named, rule, steps)
    return found
      .filter(([, columns]) => columns.length > 0)
      .map(([{ table, key }, columns]) => ({
        keys: {
          name: evidence.newName(`earlier_${table.name}`),
          table: table.name,
          change: 'none',
          // A constant key does not lead to the record, so the columns that do go in the link.
          ...(typeof key === 'string'
            ? { link: Object.fromEntries([[table.key[0], key], ...columns]) }
            : { link: Object.fromEntries([[table.key[0], key]]), columns: Object.fromEntries(columns) }),
          ...(!named.single && { count: { each: named.name } }),
        },
        comment:
          'The row held this before every recorded save, and others do not. Any other write is INDETERMINATE: record one.',
      }))
  })
}

/** The older rows that a rule depends on, each with the values that are assumed of it. */
function assumedColumns(
  evidence: KindEvidence,
  named: Named,
  rule: DraftRule,
  steps: ReadonlySet<string>,
): [OldRow, [string, Spelled][]][] {
  const found: [OldRow, [string, Spelled][]][] = []
  const own = ownRow(named)
  if (own) {
    const causes = named.isEffect ? stepSizes(evidence, own, rule, steps) : whyChosen(evidence, own, rule)
    found.push([own, [...firstTimes(evidence, own, rule), ...causes]])
  }
  if (!named.isEffect || !named.single || named.change !== 'added') return found
  for (const row of parentsOf(evidence, named)) found.push([row, rootParent(evidence, named, row)])
  for (const row of constantTargets(evidence, named, rule))
    found.push([row, sharedParents(evidence, named, row)])
  return found
}

function termsOf({ keys: { columns } }: DraftRule): [string, unknown][] {
  return Object.entries(isJsonObject(columns) ? columns : {})
}

function sharesCount({ keys: { count } }: DraftRule): boolean {
  return isJsonObject(count) && 'with' in count
}

function ownRow({ name, table, rows, single }: Named): OldRow | undefined {
  const before = rows.flat().flatMap((row) => (row.before ? [row.before] : []))
  const isEach = single ? before.length === rows.length : before.length > 0
  return isEach && hasPlainKey(table)
    ? { table, key: single ? { same_as: `${name}.${table.key[0]}` } : { item: true }, rows: before }
    : undefined
}

/** The row that the record's column refers to, if it was there before each recording. */
function targetRow({ schema, saves }: KindEvidence, record: Named, column: string, key: Spelled): OldRow[] {
  const table = schema.targetOf(record.table, column)
  if (!table || !hasPlainKey(table) || column.includes('.')) return []
  const rows = saves.flatMap((save): Row[] => {
    const row = save.find(table, cell(record.rows[save.index]?.[0]?.after, column))
    return row ? [row] : []
  })
  return rows.length === saves.length ? [{ table, key, rows }] : []
}

function parentsOf(evidence: KindEvidence, record: Named): OldRow[] {
  return [...record.sentColumns].flatMap((column) =>
    targetRow(evidence, record, column, { same_as: `${record.name}.${column}` }),
  )
}

/** The column's old value, if it was always the same, and other rows hold another. */
function steady({ schema }: KindEvidence, { table, rows }: OldRow, column: string): [string, Spelled][] {
  const values = rows.map((row) => cell(row, column))
  const isParticular =
    distinctCount(values) === 1 && schema.mayHaveRow(table, (row) => !sameValue(cell(row, column), values[0]))
  return isParticular && isSpellable(values[0]) ? [[column, spellLiteral(values[0])]] : []
}

/** A stamp that was always empty may be set only once, and a flag that always went one way may be toggled. */
function firstTimes(evidence: KindEvidence, old: OldRow, rule: DraftRule): [string, Spelled][] {
  return termsOf(rule).flatMap(([column, readings]) => {
    const [term] = readingsOf(readings)
    const [from = '', other] = new Set(old.rows.map((row) => plain(cell(row, column))))
    const isFlag =
      other === undefined &&
      readingsOf(readings).some((one) => isJsonObject(one) && one.step === (from === '0' ? 1 : -1)) &&
      !soundsLikeCounter(column) &&
      evidence.schema.rowsOf(old.table).every((row) => /^[01]$/.test(plain(cell(row, column))))
    if (isFlag && rule.keys.kind !== undefined) return [[column, from]]
    if (!isJsonObject(term) || !old.rows.every((row) => isBlank(cell(row, column)))) return []
    const isStamp = (term.is === 'clock' || term.is === 'actor') && !soundsLikeLatest(column)
    return isStamp ? steady(evidence, old, column) : []
  })
}

/** Of several linked rows, the app may choose the one that is still free, as it does a seat. */
function whyChosen(evidence: KindEvidence, old: OldRow, rule: DraftRule): [string, Spelled][] {
  const { link, count } = rule.keys
  if (!isJsonObject(link) || old.table.key.some((key) => key in link)) return []
  // Only some saves changed such a row, so any old value may look steady. One that a constant replaces is a state.
  if (sharesCount(rule))
    return termsOf(rule).flatMap(([column, term]) =>
      readingsOf(term).some((one) => !isJsonObject(one) || one.is === null)
        ? steady(evidence, old, column)
        : [],
    )
  if (count !== undefined) return []
  return termsOf(rule).flatMap(([column, term]) =>
    isJsonObject(term) && (term.step || term.is === 'clock') ? [] : steady(evidence, old, column),
  )
}

/** The rows that the record always referred to, as a new card does to its board's first column. */
function constantTargets(evidence: KindEvidence, record: Named, rule: DraftRule): OldRow[] {
  return termsOf(rule).flatMap(([column, key]) =>
    typeof key === 'string' ? targetRow(evidence, record, column, key) : [],
  )
}

/** Such a row may be a constant only because it belongs to the one parent that was recorded. */
function sharedParents(evidence: KindEvidence, record: Named, target: OldRow): [string, Spelled][] {
  const { schema } = evidence
  return target.table.columns.flatMap(({ name }): [string, Spelled][] => {
    const parent = schema.targetOf(target.table, name)
    const own = [...record.sentColumns].find(
      (column) =>
        schema.targetOf(record.table, column) === parent &&
        target.rows.every((row, at) => sameValue(cell(row, name), cell(record.rows[at]?.[0]?.after, column))),
    )
    return parent && own && !own.includes('.') ? [[name, { same_as: `${record.name}.${own}` }]] : []
  })
}

/** A counter that went up by 1 for bookings of 1 seat may go up by the seats. */
function stepSizes(
  evidence: KindEvidence,
  old: OldRow,
  rule: DraftRule,
  steps: ReadonlySet<string>,
): [string, Spelled][] {
  const { schema } = evidence
  return old.table.columns.flatMap((column) => {
    const value = cell(old.rows[0], column.name)
    const isAmount =
      isNumber(value) &&
      !schema.refers(old.table, column) &&
      !old.table.key.includes(column.name) &&
      !soundsLikeCounter(column.name)
    const isStill = termsOf(rule).every(([name]) => name !== column.name)
    const hasLarger = schema.mayHaveRow(old.table, (row) => Number(plain(cell(row, column.name))) > 1)
    return isAmount && isStill && hasLarger && steps.has(plain(value))
      ? steady(evidence, old, column.name)
      : []
  })
}

/** If the parent in the record's own table was always a root, a depth or a path may only look like a constant. */
function rootParent(evidence: KindEvidence, record: Named, parent: OldRow): [string, Spelled][] {
  return parent.table.columns.flatMap(({ name }) =>
    parent.table === record.table &&
    evidence.schema.targetOf(parent.table, name) === record.table &&
    isBlank(cell(parent.rows[0], name))
      ? steady(evidence, parent, name)
      : [],
  )
}

/** A link cannot hold `agree`. If two references led to its row in every recording, a rule requires that they still do. */
export function rivalLinks(evidence: KindEvidence, { table, samples }: Group, link: Link): DraftRule[] {
  return table.columns.flatMap((column) => {
    const term = link.terms.get(column.name)
    const space = evidence.schema.spaceOf(table, column.name)
    if (!term?.source || !space || !hasPlainKey(space) || term.source.named?.single === false) return []
    const question = { evidence, table, column, samples }
    const keyed = (spelled: Spelled): unknown => Object.fromEntries([[space.key[0], spelled]])
    return rivalCells(question, term)
      .filter(({ spelled }) => !JSON.stringify(spelled).includes('"same_as":"self.'))
      .map((rival) => ({
        keys: {
          name: evidence.newName(`same_${space.name}`),
          table: space.name,
          change: 'none',
          link: keyed(term.spelled),
          // A rule that is linked only to the actor would be optional.
          ...(!term.source?.named && { required: true }),
          columns: keyed(rival.spelled),
        },
        comment: `Both led to the row of ${table.name} in every recorded save. Where they differ, the write is INDETERMINATE: record one.`,
      }))
  })
}
