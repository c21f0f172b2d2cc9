import type { ColumnDefault, ColumnType } from '../../model/schema.js'
import { cell, type Value } from '../../model/value.js'
import { decoder } from './values.js'

/** A row of `information_schema.COLUMNS`. */
export interface SchemaColumnRow {
  readonly name: string
  readonly declared: string
  readonly type: ColumnType
  readonly nullable: boolean
  readonly default: string | null
  readonly extra: string
  readonly charset: string | null
  readonly collation: string | null
}

const CLOCK = /^\(?(current_timestamp|now|curdate|curtime|sysdate|utc_(timestamp|date|time))(\(\d?\))?\)?$/i
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i
const TEXT = /^(?:_\w+)?'((?:[^'\\]|''|\\.)*)'$/s
const BINARY = /^(0x[\da-f]*|[xb]'[\da-f]*')$/i
const ESCAPES: Readonly<Record<string, string>> = { 0: '\0', n: '\n', r: '\r', Z: '\x1a' }

function unquote(literal: string): string | undefined {
  return TEXT.exec(literal)?.[1]?.replace(
    /''|\\(.)/gs,
    (_, escaped: string = "'") => cell(ESCAPES, escaped) ?? escaped,
  )
}

/** MySQL escapes the quotes of an expression once more, as in `_utf8mb4\'\'`. */
export function sqlOf(printed: string, isMariaDb: boolean): string {
  return isMariaDb ? printed : printed.replace(/\\(['\\])/g, '$1')
}

/** The server must be asked for a literal that the catalog may print inexactly, and must `evaluate` an expression. */
export function columnDefault(
  column: SchemaColumnRow,
  isMariaDb: boolean,
): ColumnDefault | 'ask' | 'evaluate' {
  const { default: printed, extra, type, declared } = column
  if (extra.includes('auto_increment')) return { kind: 'counter' }
  if (/(VIRTUAL|STORED) GENERATED|ROW (START|END)/.test(extra)) return { kind: 'computed' }
  if (printed === null) return { kind: 'value', value: column.nullable ? null : implicitDefault(column) }
  // MariaDB prints a default as SQL. MySQL prints a literal bare, and marks an expression.
  const isSql = isMariaDb || extra.includes('DEFAULT_GENERATED')
  if (isSql && printed === 'NULL') return { kind: 'value', value: null }
  if (isSql && CLOCK.test(printed)) return { kind: 'clock' }
  if (isSql && printed.startsWith('nextval(')) return { kind: 'counter' }
  const literal = !isSql || NUMBER.test(printed) ? printed : unquote(sqlOf(printed, isMariaDb))
  if (literal === undefined) return BINARY.test(printed) ? 'ask' : 'evaluate'
  // The catalog rounds a FLOAT, and prints `?` for bytes and for characters beyond three bytes.
  const inexact =
    type === 'float32' || type === 'bytes' || declared.startsWith('bit') || literal.includes('?')
  return inexact ? 'ask' : { kind: 'value', value: decoder(type)(Buffer.from(literal)) }
}

/** What a NOT NULL column without a default gets, where the app's `sql_mode` lets an INSERT leave it out. */
function implicitDefault({ type, declared }: SchemaColumnRow): Value {
  const [, size = '0', scale = '0'] = /^\w+\((\d+)(?:,(\d+))?\)/.exec(declared) ?? []
  const fraction = (digits: string): string => (digits === '0' ? '' : `.${'0'.repeat(Number(digits))}`)
  switch (type) {
    case 'boolean':
    case 'integer':
    case 'float32':
    case 'float':
      return { num: '0' }
    case 'decimal':
      return { num: `0${fraction(scale)}` }
    case 'bytes':
      return { hex: declared.startsWith('binary') ? '00'.repeat(Number(size)) : '' }
    case 'date':
      return '0000-00-00'
    case 'time':
      return `00:00:00${fraction(size)}`
    case 'timestamp':
      return `0000-00-00 00:00:00${fraction(size)}`
    case 'uuid':
      return '00000000-0000-0000-0000-000000000000'
    case 'text':
    case 'char':
      return unquote(/^enum\(('(?:[^'\\]|''|\\.)*')/s.exec(declared)?.[1] ?? "''") ?? ''
    default:
      return null
  }
}
