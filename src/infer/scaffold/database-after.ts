import type { Connection } from '../../contract/surface.js'
import { InputError, UnreadableError } from '../../model/errors.js'
import type { Gap, RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell, itemsOf, pick, type Row, rowFingerprint, textOf } from '../../model/value.js'
import { captureDatabase } from '../../recording/capture-database.js'
import { cellKey, textKey } from '../../masking/cell-key.js'
import type { RecordedDatabase, Recording } from '../../recording/recording.js'
import { openDatabase } from '../../sources/open-database.js'
import type { Database, Watch } from '../../sources/source.js'
import type { Demonstration } from './find-save.js'
import { isProse } from './reads/bind-fields.js'
import { paramsAt, type WriteKind } from './write-kind.js'

interface Match {
  readonly table: Table
  readonly row: Row
  readonly values: number
  readonly prose: number
}

export type Derived =
  { readonly databases: RecordedDatabase[] } | { readonly miss: string; readonly gaps: readonly Gap[] }

const MARGIN_MS = 60_000

/** What each save did, from the database as it is now: "before" is its rows less those that hold the save's values. */
export async function databasesAfter(
  connection: Connection,
  demonstrations: readonly Demonstration[],
  kind: WriteKind,
): Promise<Derived> {
  if (/^(PUT|PATCH|DELETE)$/.test(kind.when._method?.toUpperCase() ?? kind.path?.method ?? ''))
    return {
      miss: 'the save edits or removes a record, which the database cannot show afterwards: record it with --db',
      gaps: [],
    }
  const { url } = connection
  const database = await openDatabase(connection)
  let watch: Watch | undefined
  try {
    watch = await database.watch()
    const period = await watch.next()
    const databases: RecordedDatabase[] = []
    for (const [at, { recording }] of demonstrations.entries()) {
      const matches = await bestMatches(database, period.gaps, kind, at)
      const twice = matches.find(
        ({ table, values }) =>
          values === matches[0]?.values &&
          matches.filter((one) => one.table === table && one.values === values).length > 1,
      )
      if (twice)
        return {
          miss: `several rows of ${twice.table.name} hold the recorded values, so that the saved one cannot be told: record with --db`,
          gaps: period.gaps,
        }
      if (matches.length === 0)
        return { miss: 'no row of the database holds the recorded values', gaps: period.gaps }
      const { changes, gaps } = await withChildren(matches, watch)
      const sent = Object.values(paramsAt(kind.params, at)).flatMap(itemsOf)
      const derived = {
        ...period,
        ...windowOf(recording),
        changes,
        gaps: [...period.gaps, ...gaps],
        counters: [],
        structure: [],
        overflow: [],
      }
      databases.push(
        await captureDatabase({
          watch,
          url,
          period: derived,
          sent,
          actor: recording.meta.actor,
          lateS: 0,
          lateTables: [],
        }),
      )
    }
    return { databases }
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    throw new InputError('database-unreadable', `cannot read the database: ${error.message}`, 'Check --db.')
  } finally {
    await watch?.close()
    await database.close()
  }
}

/** The rows that hold the most of the save's values, and any other that holds its free text. */
async function bestMatches(
  database: Database,
  gaps: readonly Gap[],
  kind: WriteKind,
  at: number,
): Promise<Match[]> {
  const keysOf = (params: WriteKind['params']): Set<string> =>
    new Set(
      params
        .flatMap(({ values }) => itemsOf(values[at] ?? null))
        .map((value) => textKey(textOf(value ?? '').trim()))
        .filter(Boolean),
    )
  const sent = keysOf(kind.params.filter(({ after }) => after === undefined))
  const prose = keysOf(kind.params.filter(isProse))
  let matches: Match[] = []
  let most = 1
  const snapshot = await database.snapshot()
  try {
    for (const table of snapshot.tables.filter(({ name }) => gaps.every((gap) => gap.table !== name))) {
      for await (const rows of snapshot.rows(table)) {
        for (const row of rows) {
          const held = [...new Set(Object.values(row).map(cellKey))].filter(
            (key) => key !== undefined && sent.has(key),
          )
          const match = {
            table,
            row,
            values: held.length,
            prose: held.filter((key) => prose.has(key ?? '')).length,
          }
          if (prose.size > 0 ? match.prose === 0 : match.values < most) continue
          if (match.values > most && prose.size === 0) matches = []
          most = Math.max(most, match.values)
          matches.push(match)
        }
      }
    }
  } finally {
    await snapshot.close()
  }
  // An older row of the record's own table may share one text with it.
  const isCopy = ({ table }: Match): boolean => matches.filter((other) => other.table === table).length === 1
  return matches.filter((match) => match.values === most || isCopy(match)).sort((a, b) => b.values - a.values)
}

/** A row that refers to a new one is new too. */
async function withChildren(
  matches: readonly Match[],
  watch: Watch,
): Promise<{ changes: RowChange[]; gaps: Gap[] }> {
  const added = new Map<string, RowChange>()
  const gaps: Gap[] = []
  const add = async (table: Table, row: Row): Promise<void> => {
    const id = table.name + rowFingerprint(row)
    if (added.has(id)) return
    const key = table.key.length > 0 ? pick(row, table.key) : row
    added.set(id, { table: table.name, change: 'added', key, columns: Object.keys(row), after: row })
    for (const child of watch.tables) {
      for (const { columns, references } of child.foreignKeys.filter(
        (foreign) => foreign.table === table.name,
      )) {
        const texts = references.map((column) => textOf(cell(row, column) ?? ''))
        const answer = await watch.read({
          table: child.name,
          where: Object.fromEntries(columns.map((column, at) => [column, texts.slice(at, at + 1)])),
        })
        if ('gap' in answer) gaps.push({ table: child.name, code: 'unreadable', reason: answer.gap })
        for (const one of 'rows' in answer ? answer.rows : []) {
          if (columns.every((column, at) => textOf(cell(one, column) ?? '') === texts[at]))
            await add(child, one)
        }
      }
    }
  }
  for (const { table, row } of matches) await add(table, row)
  return { changes: [...added.values()], gaps }
}

/** A recording's date may be that of its start or of its end. */
function windowOf({ meta, events, exchanges }: Recording): { openedAt: number; closedAt: number } {
  const made = Date.parse(meta.createdAt) || Date.now()
  const length =
    [...events, ...exchanges].reduce((longest, { t }) => Math.max(longest, 1000 * t), 0) + MARGIN_MS
  return { openedAt: Math.floor(made - length), closedAt: Math.ceil(made + length) }
}
