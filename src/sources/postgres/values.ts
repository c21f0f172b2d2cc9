import type { ColumnType } from '../../model/schema.js'
import type { Row, Value } from '../../model/value.js'
import { decodeRows } from '../server/decode-rows.js'
import type { QueryResult } from './connection.js'

// The oids of built-in types are the same in every version.
const TYPES: Readonly<Record<number, ColumnType>> = {
  16: 'boolean',
  17: 'bytes',
  19: 'text',
  20: 'integer',
  21: 'integer',
  23: 'integer',
  25: 'text',
  26: 'integer',
  114: 'json',
  700: 'float32',
  701: 'float',
  790: 'money',
  1042: 'char',
  1043: 'text',
  1082: 'date',
  1083: 'time',
  1114: 'timestamp',
  1184: 'timestamp',
  1186: 'interval',
  1266: 'time',
  1700: 'decimal',
  2950: 'uuid',
  3802: 'json',
}

export const OID_TYPE = '26'

export function columnType(oid: number): ColumnType {
  return TYPES[oid] ?? 'other'
}

function decoder(type: ColumnType): (text: string) => Value {
  switch (type) {
    case 'integer':
    case 'decimal':
    case 'float32':
    case 'float':
      return (num) => ({ num })
    case 'boolean':
      return (text) => text === 't'
    case 'bytes':
      return (text) => ({ hex: text.slice(2) })
    case 'json':
      return (json) => ({ json })
    default:
      return (text) => text
  }
}

/** The log prints a value as a query does, but spells a boolean out. */
export function loggedDecoder(oid: number): (text: string) => Value {
  const type = columnType(oid)
  return type === 'boolean' ? (text) => text.startsWith('t') : decoder(type)
}

/** The server describes a domain's column by its base type, so that domains need no look-up here. */
export function rowsOf({ fields, rows }: QueryResult): Row[] {
  const columns = fields.map(({ name, dataTypeID }) => ({ name, decode: decoder(columnType(dataTypeID)) }))
  return decodeRows(columns, rows)
}
