// A recording holds the rows before its save, and reading those for every stop would slow the traffic down. They are
// read only when a person asks, and every write that was judged since is undone in them.
import { randomBytes } from 'node:crypto'
import type { DatabaseFrame } from '../contract/contract.js'
import { InputError } from '../model/errors.js'
import { emptyPeriod, type RowChange } from '../model/observation.js'
import { rewound } from '../model/rewind.js'
import { captureDatabase } from '../recording/capture-database.js'
import { requestOf, valuesSent } from '../recording/request-of.js'
import { saveRecording } from '../recording/save-recording.js'
import { openDatabase } from '../sources/open-database.js'
import type { RowReader } from '../sources/source.js'
import type { EvidenceStore } from './evidence-store.js'
import type { MovedRow, WriteEvidence } from './write-evidence.js'

const TEACH_IT = 'Make such a save under "readback teach".'

/** Why this write cannot become an example of its kind, if it cannot. */
export function whyNoExample({ stop, coverage, rows, rowsLeftOut }: WriteEvidence): string | undefined {
  if (!stop) return 'It was confirmed, so its check covers it already.'
  if (coverage === 'none') return `No rows were read for it. ${TEACH_IT}`
  if (coverage === 'shared') return `Its rows could not be told from those of other writes. ${TEACH_IT}`
  if (coverage === 'partial' || rowsLeftOut > 0 || stop.exchanges.length === 0)
    return `It could not be kept whole. ${TEACH_IT}`
  return rows.length === 0 ? 'It moved no row, so there is nothing to learn from it.' : undefined
}

/** Saves a stopped write as a recording in `out`. Throws `InputError` if it cannot be one. */
export async function saveExample(
  store: EvidenceStore,
  evidence: WriteEvidence,
  { connection, method }: Pick<DatabaseFrame, 'connection' | 'method'>,
  out: string,
): Promise<void> {
  const problem = whyNoExample(evidence)
  if (problem) throw new InputError('no-example', 'this write cannot be an example', problem)
  const { id, at, actor, rows, stop } = evidence
  const { exchanges, period } = stop!
  const database = await openDatabase(connection, { method })
  const watch = await database.watch()
  try {
    const later = { ...emptyPeriod(0, 0), changes: [] as RowChange[] }
    for (const one of store.since(id)) later.changes.push(...changesOf(one.rows))
    const reader: RowReader = {
      async read(wanted) {
        const [answer, table] = [
          await watch.read(wanted),
          watch.tables.find(({ name }) => name === wanted.table),
        ]
        return table && 'rows' in answer ? rewound(table, answer.rows, [later], wanted) : answer
      },
    }
    const captured = await captureDatabase({
      watch: reader,
      url: connection.url,
      period: { ...period!, tables: watch.tables, changes: changesOf(rows) },
      sent: (await Promise.all(exchanges.map(requestOf))).flatMap(valuesSent),
      actor,
      lateS: 0,
      lateTables: [],
    })
    const meta = { id: randomBytes(16).toString('hex'), createdAt: at, actor, params: {}, secretParams: [] }
    await saveRecording(out, { meta, events: [], exchanges, database: captured })
  } finally {
    await watch.close().finally(() => database.close())
  }
}

function changesOf(rows: readonly MovedRow[]): RowChange[] {
  return rows
    .filter(({ isSurface }) => !isSurface)
    .map(({ table, change, key, columns, before, after }) => ({
      table,
      change,
      key,
      columns,
      ...(before && { before }),
      ...(after && { after }),
    }))
}
