import { partsOf } from '../../judge/nested-fields.js'
import { UnreadableError } from '../../model/errors.js'
import { toValue } from '../../model/json.js'
import type { Row, Value } from '../../model/value.js'
import type { PageItem } from '../http/read-pages.js'

/** A record with a field for each nested value: `address.city`, and `lines.*.sku` for a list across items. */
export function flatRow(record: PageItem): Row {
  const fields = Object.entries(record).flatMap(([key, value]) => leaves(value, key))
  const row = Object.fromEntries(fields)
  if (Object.keys(row).length === fields.length) return row
  throw new UnreadableError('two values of a record have the same path; remove records_flatten')
}

function leaves(data: unknown, path: string): [string, Value][] {
  const parts = partsOf(data, path).flatMap(([inner, part]) => leaves(part, inner))
  return parts.length > 0 ? parts : [[path, toValue(data)]]
}
