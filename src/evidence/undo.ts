import type { DatabaseFrame } from '../contract/contract.js'
import { InputError } from '../model/errors.js'
import type { RowChange } from '../model/observation.js'
import { withoutFields } from '../model/value.js'
import { counted, printable } from '../render/terminal.js'
import { scriptTarget } from '../sources/open-database.js'
import type { ScriptTable } from '../sources/script/target.js'
import { undoScript } from '../sources/script/undo-script.js'
import type { MovedRow, WriteEvidence } from './write-evidence.js'

const COVERAGE: Record<WriteEvidence['coverage'], string | undefined> = {
  own: undefined,
  shared: "its rows could not be told from other writers' rows",
  partial: 'a part of the database could not be read',
  none: 'the database was not read for it',
}

export interface UndoOptions {
  /** Also take back the rows that the write was refuted for, and that nothing shows to be its own. */
  readonly withUnowned?: boolean
}

/** SQL that takes back a refuted write's own rows. Throws `InputError` unless that can be done exactly. */
export async function undoSql(
  evidence: WriteEvidence,
  database: DatabaseFrame | undefined,
  { withUnowned }: UndoOptions = {},
): Promise<string> {
  const { id } = evidence
  const refuse = (
    why: string,
    hint = `To mend it by hand, see its rows with: readback explain ${id}`,
  ): InputError => new InputError('cannot-undo', `the write cannot be undone: ${why}`, hint)
  // A row that is nobody's has a finding only if the write was judged to have moved it.
  const rows = evidence.rows.filter(
    ({ isUnowned, finding, isSurface }) => !isSurface && (!isUnowned || finding),
  )
  const obstacle = database ? ofWrite(evidence, rows) : 'its check reads no database'
  if (obstacle !== undefined || !database) throw refuse(obstacle ?? '')
  const { dialect, tables, identity } = await scriptTarget(database.connection, { schemas: database.schemas })
  const byName = new Map(tables.map((table) => [table.name, table]))
  for (const row of rows) {
    const why = ofRow(row, byName.get(row.table))
    if (why) throw refuse(why)
  }

  const named = (some: readonly MovedRow[]): string => [...new Set(some.map(({ table }) => table))].join(', ')
  // An app's own damage and a colleague's work look alike in another transaction, or with no log. Only a person can tell.
  const unowned = rows.filter(
    ({ isUnowned, finding }) => isUnowned || (evidence.stop?.isUnlogged && finding?.status === 'stray'),
  )
  const doubt = `rows of ${named(unowned)} may be a colleague's, since no log shows them committed with its record`
  if (unowned.length > 0 && !withUnowned)
    throw refuse(
      doubt,
      `See them with: readback explain ${id}. If they are all this write's, run: readback undo ${id} --with-unowned`,
    )
  const left = evidence.rows.filter((row) => !rows.includes(row))
  const uncompared = [
    ...new Set(rows.flatMap(({ table, inexact = [] }) => inexact.map((column) => `${table}.${column}`))),
  ]
  const notes = [
    `Takes back the ${counted(rows.length, 'row')} that the refuted write ${id} moved in ${identity}.`,
    'It is one transaction, and changes nothing if any of those rows has moved since. Read it before you run it.',
    unowned.length > 0 && `Make sure that all are this write's: ${doubt}.`,
    left.length > 0 &&
      `Rows of ${named(left)} also moved, and stay as they are: nothing shows that they are this write's.`,
    uncompared.length > 0 &&
      `No value is kept for ${uncompared.join(', ')}, so a later change to that alone would not stop it.`,
  ]
  const head = notes.filter((note) => note !== false).map((note) => `-- ${printable(note)}\n`)
  return `${head.join('')}${undoScript(dialect, tables, rows.map(exactPart))}\n`
}

function ofWrite(
  { verdict, coverage, rowsLeftOut, stop }: WriteEvidence,
  rows: readonly MovedRow[],
): string | undefined {
  if (verdict !== 'REFUTED') return `it is ${verdict}, and undo is for a write that is REFUTED`
  if (rowsLeftOut > 0) return `${counted(rowsLeftOut, 'row')} of it are not kept`
  if (stop?.period?.structure.length) return 'it changed the schema'
  return COVERAGE[coverage] ?? (rows.length === 0 ? 'it moved no row' : undefined)
}

function ofRow(
  { table: name, change, key, columns, before, after, inexact = [] }: MovedRow,
  table: ScriptTable | undefined,
): string | undefined {
  const kept = Object.keys(after ?? before ?? {})
  if (
    !table ||
    table.columns.length !== kept.length ||
    table.columns.some((column) => !kept.includes(column.name))
  )
    return `the table ${name} has been altered since`
  if (table.index) return `${name} is a part of an index, which only the database can write`
  if (table.ignoresRollback)
    return `the table ${name} has no transactions, so a script that failed could not be rolled back`
  const lost = inexact.find(
    (column) => Object.hasOwn(key, column) || (change !== 'added' && columns.includes(column)),
  )
  if (lost) return `${name}.${lost} holds a credential or a very long value, which is not kept`
  const isBroken = Object.values({ ...after, ...before }).some(
    (value) => typeof value === 'string' && /\p{Cs}/u.test(value),
  )
  return isBroken ? `a row of ${name} holds text that is not Unicode` : undefined
}

function exactPart({ inexact = [], before, after, ...change }: MovedRow): RowChange {
  const [old, now] = [before, after].map((row) => row && withoutFields([row], inexact)[0])
  return { ...change, before: old, after: now }
}
