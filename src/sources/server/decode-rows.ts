import { UnreadableError } from '../../model/errors.js'
import type { Row, Value } from '../../model/value.js'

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
  return rows.map((row) =>
    Object.fromEntries(
      columns.map(({ name, decode }, index) => {
        const raw = row[index] ?? null
        return [name, raw === null ? null : decode(raw)]
      }),
    ),
  )
}
