import mysql from 'mysql2'
import { shortestFloat32 } from '../../model/decimal.js'
import type { ColumnType } from '../../model/schema.js'
import type { Row, Value } from '../../model/value.js'
import { decodeRows } from '../server/decode-rows.js'

const TYPES: readonly (readonly [RegExp, ColumnType])[] = [
  [/^(tinyint|bit)\(1\)/, 'boolean'],
  [/^((tiny|small|medium|big)?int|bit|year)\b/, 'integer'],
  [/^decimal\b/, 'decimal'],
  [/^float\b/, 'float32'],
  [/^double\b/, 'float'],
  [/^char\b/, 'char'],
  [/^(varchar|\w*text|enum|set)\b/, 'text'],
  [/^uuid\b/, 'uuid'],
  [/^(\w*binary|\w*blob|geom\w+|(multi)?(point|linestring|polygon)|vector)\b/, 'bytes'],
  [/^json\b/, 'json'],
  [/^date\b/, 'date'],
  [/^time\b/, 'time'],
  [/^(datetime|timestamp)\b/, 'timestamp'],
]

/** `declared` is a COLUMN_TYPE, such as `int(10) unsigned`. */
export function columnType(declared: string): ColumnType {
  return TYPES.find(([pattern]) => pattern.test(declared))?.[1] ?? 'other'
}

/** The server prints a FLOAT to six digits, which hides changes, and a BIT as bytes. */
export function exactly(expression: string, declared: string): string {
  if (declared.startsWith('float')) return `CAST(${expression} AS DOUBLE)`
  return declared.startsWith('bit') ? `CAST(${expression} AS UNSIGNED)` : expression
}

/** Decodes a column that was selected with `exactly`. */
export function decoder(type: ColumnType): (bytes: Buffer) => Value {
  switch (type) {
    case 'boolean':
    case 'integer':
    case 'decimal':
      // ZEROFILL pads with zeros.
      return (bytes) => ({ num: bytes.toString('latin1').replace(/^0+(?=\d)/, '') })
    case 'float32':
      return (bytes) => ({ num: shortestFloat32(Math.fround(Number(bytes.toString('latin1')))) })
    case 'float':
      return (bytes) => ({ num: String(Number(bytes.toString('latin1'))) })
    case 'bytes':
      return (bytes) => ({ hex: bytes.toString('hex') })
    case 'json':
      return (bytes) => ({ json: bytes.toString() })
    default:
      return (bytes) => bytes.toString()
  }
}

function boundValue(field: mysql.FieldPacket, raw: unknown): Value {
  const { Types } = mysql
  const type = field.columnType
  if (Buffer.isBuffer(raw)) {
    const hex = raw.toString('hex')
    return type === Types.BIT ? { num: String(BigInt(`0x0${hex}`)) } : { hex }
  }
  if (typeof raw === 'number') return { num: type === Types.FLOAT ? shortestFloat32(raw) : String(raw) }
  // The driver has parsed a geometry.
  if (typeof raw !== 'string') return { json: JSON.stringify(raw) }
  if (type === Types.JSON || field.extendedFormat === 'json') return { json: raw }
  const isNumber = type === Types.LONGLONG || type === Types.NEWDECIMAL || type === Types.DECIMAL
  return isNumber ? decoder('decimal')(Buffer.from(raw)) : raw
}

/** The rows of a prepared statement, whose binary protocol carries a FLOAT whole. */
export function boundRows(fields: readonly mysql.FieldPacket[], rows: readonly unknown[][]): Row[] {
  return decodeRows<unknown>(
    fields.map((field) => ({ name: field.name, decode: (raw) => boundValue(field, raw) })),
    rows,
  )
}
