import type Sqlite from 'better-sqlite3'
import type { ColumnDefault, ColumnType } from '../../model/schema.js'
import { natureOf, OPAQUE, SAMPLES, sampledDefault } from '../server/expression-default.js'
import { fromStored, type Stored } from './values.js'

/** The first match wins. Names that apps use come before SQLite's own rules for affinity. */
const TYPES: readonly (readonly [RegExp, ColumnType])[] = [
  [/BOOL/i, 'boolean'],
  [/DATETIME|TIMESTAMP/i, 'timestamp'],
  [/^DATE\b/i, 'date'],
  [/^TIME\b/i, 'time'],
  [/JSON/i, 'json'],
  [/UUID|GUID/i, 'uuid'],
  [/POINT|INTERVAL/i, 'other'],
  [/INT/i, 'integer'],
  // SQLite neither pads nor trims a CHAR(n), so it is plain text.
  [/CHAR|CLOB|TEXT/i, 'text'],
  [/BLOB|BINARY|BYTEA/i, 'bytes'],
  [/REAL|FLOA|DOUB/i, 'float'],
  [/DEC|NUM|MONEY/i, 'decimal'],
]

export function columnType(declared: string): ColumnType {
  return TYPES.find(([pattern]) => pattern.test(declared))?.[1] ?? 'other'
}

const LITERAL =
  /^(?:[+-]?\s*(?:0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|x?'(?:[^']|'')*'|null|true|false)$/i
const CLOCK =
  /^(?:current_(?:timestamp|date|time)|(?:datetime|date|time|unixepoch)\s*\(\s*(?:'now'\s*)?\)|strftime\s*\(\s*'(?:%s|%Y-%m-%d[^']*)'\s*(?:,\s*'now'\s*)?\))$/i

/** `sql` is the default as the table's definition spells it. */
export function columnDefault(db: Sqlite.Database, sql: string | null, declared: string): ColumnDefault {
  if (sql === null) return { kind: 'value', value: null }
  const text = sql.trim()
  if (CLOCK.test(text)) return { kind: 'clock' }
  // For backward compatibility, SQLite takes a quoted name or a bare word here as text.
  const word = /^"((?:[^"]|"")*)"$/.exec(text)?.[1]?.replaceAll('""', '"') ?? /^[a-z_]\w*$/i.exec(text)?.[0]
  const literal = LITERAL.test(text)
    ? text
    : word === undefined
      ? undefined
      : `'${word.replaceAll("'", "''")}'`
  if (literal === undefined) return evaluated(db, text, declared)
  return { kind: 'value', value: fromStored(storedAs(db, literal, affinity(declared))) }
}

const LOCAL_TIME = /,\s*'localtime'/i

function evaluated(db: Sqlite.Database, sql: string, declared: string): ColumnDefault {
  const nature = natureOf(sql)
  if (!nature) return OPAQUE
  // The zone would be that of this process, and the app's may have another.
  const inUtc = sql.replace(LOCAL_TIME, '')
  try {
    const samples = sampled(db, inUtc, affinity(declared), nature === 'random' ? SAMPLES : 1).map(fromStored)
    const told = sampledDefault(sql, nature, samples, Date.now() / 1000)
    return told.kind === 'clock' && inUtc !== sql ? { ...told, anyZone: true } : told
  } catch {
    // The app's SQLite may have functions that ours lacks.
    return OPAQUE
  }
}

function affinity(declared: string): string {
  if (/INT/i.test(declared)) return 'NUMERIC'
  if (/CHAR|CLOB|TEXT/i.test(declared)) return 'TEXT'
  if (/BLOB|^$|^ANY$/i.test(declared)) return 'BLOB'
  return /REAL|FLOA|DOUB/i.test(declared) ? 'REAL' : 'NUMERIC'
}

const known = new Map<string, Stored>()

/** What a column of that affinity makes of the literal: `'0'` in an INTEGER column is the number 0. */
function storedAs(db: Sqlite.Database, literal: string, affinity: string): Stored {
  const id = `${affinity} ${literal}`
  if (!known.has(id)) known.set(id, sampled(db, literal, affinity, 1)[0] ?? null)
  return known.get(id) ?? null
}

function sampled(db: Sqlite.Database, sql: string, affinity: string, count: number): Stored[] {
  db.exec(`CREATE TEMP TABLE readback_default (v ${affinity})`)
  try {
    const insert = db.prepare(`INSERT INTO temp.readback_default VALUES (${sql}\n)`)
    for (let done = 0; done < count; done++) insert.run()
    return db.prepare('SELECT v FROM temp.readback_default').safeIntegers().pluck().all() as Stored[]
  } finally {
    db.exec('DROP TABLE temp.readback_default')
  }
}
