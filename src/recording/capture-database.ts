import { withoutPassword } from '../contract/database-url.js'
import type { KeyedRead, Period } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { type Row, rowFingerprint, type Value } from '../model/value.js'
import type { RowReader } from '../sources/source.js'
import { applyChanges, reversed } from './apply-changes.js'
import { maskCredentials } from './mask-credentials.js'
import { type Nearby, nearbyRows } from './nearby-rows.js'
import type { RecordedDatabase, RecordedTable } from './recording.js'
import { Secrets } from '../masking/secrets.js'

const MAX_WHOLE_ROWS = 5000
const SAMPLE_ROWS = 20

export interface CaptureOptions {
  readonly watch: RowReader
  readonly url: string
  /** What the save moved. */
  readonly period: Period
  /** The values that the request sent, those in its path included. */
  readonly sent: readonly Value[]
  readonly actor?: string | undefined
  readonly lateS: number
  readonly lateTables: readonly string[]
  /** Credentials seen in the traffic, which are masked in any cell. Those that the save wrote are added. */
  readonly secrets?: Secrets
}

/** Keeps what a save did and the rows before it. The watch must take no new snapshot meanwhile. */
export async function captureDatabase(options: CaptureOptions): Promise<RecordedDatabase> {
  const { watch, lateS, lateTables } = options
  // Transactions are never stored: they would repeat each row, and its credentials would not be masked there.
  const { transactions: _, ...period } = options.period
  const undo = period.changes.map(reversed)
  const readBefore = async (table: Table, where: KeyedRead['where']): Promise<readonly Row[] | undefined> => {
    const answer = await watch.read({ table: table.name, where })
    return 'rows' in answer ? applyChanges(answer.rows, table, undo) : undefined
  }

  const tables = period.tables.filter((table) => canUndo(table, period))
  const whole = new Map<Table, readonly Row[]>()
  const samples = new Map<Table, readonly Row[]>()
  for (const table of tables) {
    const rows = await readBefore(table, {})
    if (rows && rows.length <= MAX_WHOLE_ROWS) whole.set(table, rows)
    else samples.set(table, (rows ?? (await readBefore(table, firstIds(table))) ?? []).slice(0, SAMPLE_ROWS))
  }

  const before = new Map<string, RecordedTable>()
  for (const [{ name }, rows] of whole) before.set(name, { rows, whole: true })
  if (samples.size > 0) {
    const moved = tables.flatMap((table) =>
      period.changes
        .filter((change) => change.table === table.name)
        .flatMap(({ before, after }) => [before, after].flatMap((row) => (row ? [{ table, row }] : []))),
    )
    const nearby = await nearbyRows(
      tables,
      { moved, sent: options.sent, actor: options.actor },
      async ({ table, column }, texts) => whole.get(table) ?? readBefore(table, { [column]: texts }),
    )
    for (const [table, sample] of samples) {
      const movedRows = period.changes.flatMap((change) =>
        change.table === table.name && change.before ? [change.before] : [],
      )
      before.set(table.name, partOf(nearby.get(table), [...movedRows, ...sample]))
    }
  }
  const url = withoutPassword(options.url)
  const database = { url, period, lateS, lateTables, before: Object.fromEntries(before) }
  return maskCredentials(database, options.secrets ?? new Secrets(), options.sent)
}

/** Rows that moved unseen or unlisted cannot be put back. */
function canUndo({ name }: Table, { gaps, overflow, changes }: Period): boolean {
  if ([...gaps, ...overflow].some(({ table }) => table === name)) return false
  return !changes.some(({ table, uncompared }) => table === name && uncompared)
}

/** The only sample that a table too large to list can give. */
function firstIds({ key, columns }: Table): KeyedRead['where'] {
  const ids = Array.from({ length: SAMPLE_ROWS }, (_, at) => String(at + 1))
  return { [key[0] ?? columns[0]?.name ?? '']: ids }
}

function partOf(nearby: Nearby | undefined, more: readonly Row[]): RecordedTable {
  const rows = nearby?.rows ?? []
  const held = new Set(rows.map(rowFingerprint))
  const extra = new Map(more.map((row) => [rowFingerprint(row), row]))
  return {
    rows: [...rows, ...[...extra].flatMap(([id, row]) => (held.has(id) ? [] : [row]))],
    whole: false,
    complete: Object.fromEntries(nearby?.complete ?? []),
  }
}
