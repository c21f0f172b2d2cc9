import { UnreadableError } from '../../../model/errors.js'
import type { Row } from '../../../model/value.js'
import type { MysqlConnection, RawRow } from '../connection.js'
import { readTable, rowQuery, rowsOf } from '../snapshot.js'
import type { MysqlTable } from '../tables.js'

/** Some rows of a table that follows snapshots. Without keys, `keyCount` is infinite. */
export interface Selection {
  readonly relation: MysqlTable
  readonly clause: string
  readonly keyCount: number
}

const FEW_KEYS = 100

/** Reads the small selections in one round trip. The function that it gives reads any other when it is asked for. */
export async function readAhead(
  connection: MysqlConnection,
  selections: readonly Selection[],
): Promise<(selection: Selection) => AsyncGenerator<Row[]>> {
  let keys = 0
  const few = selections
    .toSorted((a, b) => a.keyCount - b.keyCount)
    .filter(({ keyCount }) => (keys += keyCount) <= FEW_KEYS)
  const found = few.length > 1 ? await readTogether(connection, few) : undefined
  return async function* (selection) {
    const rows = found?.[few.indexOf(selection)]
    if (rows) yield rowsOf(selection.relation, rows)
    else yield* readTable(connection, selection.relation, selection.clause)
  }
}

/** Undefined after a failure. Reading each table by itself then shows which is at fault. */
async function readTogether(
  connection: MysqlConnection,
  selections: readonly Selection[],
): Promise<RawRow[][] | undefined> {
  const found = selections.map((): RawRow[] => [])
  const queries = selections.map(({ relation, clause }, at) => rowQuery(relation, clause, String(at)))
  try {
    for await (const batch of connection.stream(queries.join(';')))
      for (const row of batch) found[Number(row.at(-1))]!.push(row)
    return found
  } catch (error) {
    if (error instanceof UnreadableError) return undefined
    throw error
  }
}
