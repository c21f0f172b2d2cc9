import { randomBytes, randomUUID } from 'node:crypto'
import type { Gap, Rows } from '../../model/observation.js'
import { hashRow } from '../scan/compare-hashes.js'
import { type ScannedSnapshot, scanSnapshot } from '../scan/scanned-snapshot.js'
import { columnNames } from '../scan/row-line.js'
import { asUnreadable, Spill } from '../scan/spill.js'
import { linesIn, rowReader } from '../scan/stored-table.js'
import type { Bookmark, Database } from '../source.js'
import { type BaselineEntry, keyed, packLine, SCHEMA_VERSION, writeBaselineFile } from './baseline-file.js'

export interface SaveOptions {
  readonly database?: Database | undefined
  /** A digest of the contract, the params and the actor. */
  readonly binding: string
  /** Tables whose values are kept. Of the others, only hashes are. */
  readonly keepValuesOf: readonly string[]
  readonly skipTables: readonly string[]
  /** A larger table keeps a hash per row, not per column. */
  readonly maxRows: number
  readonly surfaces: Readonly<Record<string, Rows>>
}

export interface SavedBaseline {
  readonly executionId: string
  readonly openedAt: number
  /** Tables and surfaces that could not be read. */
  readonly gaps: readonly Gap[]
}

/** Opens a window that another process can close. Throws `UnreadableError` if the database cannot be read. */
export async function saveBaseline(file: string, options: SaveOptions): Promise<SavedBaseline> {
  const { database, skipTables, surfaces } = options
  const [executionId, openedAt, salt] = [randomUUID(), Date.now(), randomBytes(32).toString('hex')]
  const spill = database && new Spill(salt)
  try {
    const { snapshot, bookmark } = database && spill ? await readDatabase(database, spill, options) : {}
    const writers = (await database?.openWriters('before')) ?? []
    const header = {
      schema_version: SCHEMA_VERSION,
      execution_id: executionId,
      baseline_read_at: new Date(openedAt).toISOString(),
      verifier_identity: keyed(salt, database?.identity ?? ''),
      salt,
    }
    async function* entries(): AsyncGenerator<readonly string[]> {
      yield [entry({ kind: 'binding', binding: keyed(salt, options.binding) })]
      for (const [name, read] of Object.entries(surfaces)) {
        yield [entry({ kind: 'surface', name, gap: 'gap' in read ? read.gap : undefined, whole: true })]
        if ('rows' in read) yield read.rows.map((row) => JSON.stringify([row]))
      }
      if (snapshot && spill) yield* snapshotEntries(snapshot, { writers, bookmark }, spill, options)
    }
    await writeBaselineFile(file, header, entries())
    const gaps = [
      ...(snapshot?.gaps ?? []).filter(({ table }) => !skipTables.includes(table)),
      ...Object.entries(surfaces).flatMap(([table, read]) =>
        'gap' in read ? [{ table, code: 'unreadable' as const, reason: read.gap }] : [],
      ),
    ]
    return { executionId, openedAt, gaps }
  } catch (error) {
    throw asUnreadable(error)
  } finally {
    spill?.close()
  }
}

/** Scans all tables but those that a bookmark in the log stands for. */
async function readDatabase(
  database: Database,
  spill: Spill,
  { skipTables, keepValuesOf, maxRows }: SaveOptions,
): Promise<{ snapshot: ScannedSnapshot; bookmark: Bookmark | undefined }> {
  const takenAt = Date.now()
  const marked = await database.bookmarks?.take(new Set(skipTables))
  const source = marked ? { snapshot: async () => marked.snapshot } : database
  const unscanned = new Set([...skipTables, ...(marked?.bookmark.tables ?? [])])
  const hashAbove = (table: string): number => (keepValuesOf.includes(table) ? Infinity : maxRows)
  const snapshot = await scanSnapshot(source, spill, unscanned, { hashAbove })
  return { snapshot: { ...snapshot, takenAt }, bookmark: marked?.bookmark }
}

function entry(data: BaselineEntry): string {
  return JSON.stringify(data)
}

async function* snapshotEntries(
  { stored, ...snapshot }: ScannedSnapshot,
  rest: { writers: readonly string[]; bookmark: Bookmark | undefined },
  spill: Spill,
  { keepValuesOf, maxRows }: SaveOptions,
): AsyncGenerator<readonly string[]> {
  yield [entry({ kind: 'database', image: snapshot, ...rest })]
  for (const [name, one] of stored) {
    const { table, part, rows, digest, cells } = one
    const hashed = rows > maxRows ? 'row-hashes' : 'column-hashes'
    const form = keepValuesOf.includes(name) || one.form !== 'values' ? one.form : hashed
    const [read, columns] = [rowReader(one), columnNames(table)]
    const hash = (line: string): string => JSON.stringify(hashRow(read(line), table, columns, hashed, spill))
    yield [entry({ kind: 'table', name, form, rows, digest, cells })]
    for await (const chunk of spill.chunks(part)) {
      if (chunk.pack && form === one.form) yield [packLine(chunk.digest, chunk.pack)]
      else {
        yield [entry({ kind: 'chunk', digest: chunk.digest })]
        yield form === 'values' ? chunk.lines : linesIn(chunk, one.form).map(hash)
      }
    }
  }
}
