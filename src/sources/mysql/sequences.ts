import type { Counter } from '../source.js'
import { MysqlConnection } from './connection.js'
import { ifAllowed } from './server-state.js'

export interface MariaDbSequence {
  readonly name: string
  /** Qualified and quoted. */
  readonly sqlName: string
}

/** A sequence shows only the end of the numbers that it has reserved. One that cycles goes back by itself. */
export async function readSequences(url: string, sequences: readonly MariaDbSequence[]): Promise<Counter[]> {
  if (sequences.length === 0) return []
  // A sequence ignores snapshots, and would stay locked for as long as one that had read it.
  const connection = await MysqlConnection.open(url)
  try {
    const counters: Counter[] = []
    for (const { name, sqlName } of sequences) {
      const sql = `SELECT next_not_cached_value, increment FROM ${sqlName} WHERE NOT cycle_option`
      const [[last, increment] = []] = (await ifAllowed(connection, sql)) ?? []
      if (last)
        counters.push({ table: name, column: '', increment: Number(increment) || 1, last, isLoose: true })
    }
    return counters
  } finally {
    await connection.close()
  }
}
