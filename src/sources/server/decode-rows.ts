import { UnreadableError } from '../../model/errors.js'
import type { Row, Value } from '../../model/value.js'
import { rowMaker } from '../scan/row-line.js'

export interface Decoder<Raw> {
  readonly name: string
  readonly decode: (raw: Raw) => Value
}

export function decodeRows<Raw>(
  columns: readonly Decoder<Raw>[],
  rows: readonly (readonly (Raw | null)[])[],
): Row[] {
  const names = new Set<string>()
  for (const { name } of columns) {
    if (names.has(name))
      throw new UnreadableError(`the query returns two columns named "${name}": give each an alias`)
    names.add(name)
  }
  const toRow = rowMaker([...names])
  return rows.map((row) =>
    toRow(
      columns.map(({ decode }, index) => {
        const raw = row[index] ?? null
        return raw === null ? null : decode(raw)
      }),
    ),
  )
}
