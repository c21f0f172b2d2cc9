import { type Relation, sqlName } from './catalog.js'
import { type DecodedCommit, MAX_KEYS } from './commits.js'
import type { RowFinder } from './compare-tables.js'
import { quoteName, quoteText } from './connection.js'
import type { Schema } from './held-snapshots.js'
import type { LoggedKey } from './log-line.js'

/** Finds the rows that the commits wrote in each table. Undefined if a commit wrote to an unknown table. */
export function loggedRows(commits: readonly DecodedCommit[], schema: Schema): RowFinder | undefined {
  const touched = new Map<string, LoggedKey[] | 'any'>()
  for (const { stores } of commits) {
    if (!stores) return undefined
    for (const [store, keys] of stores) {
      const known = touched.get(store) ?? []
      if (known !== 'any' && keys !== 'any') known.push(...keys)
      touched.set(store, keys === 'any' ? keys : known)
    }
  }
  const names = new Set(schema.relations.flatMap(({ stores }) => stores.map(sqlName)))
  if ([...touched.keys()].some((store) => !names.has(store))) return undefined
  return (relation) => {
    const keys: LoggedKey[][] = []
    for (const store of relation.stores) {
      if (!store.logged) return 'unknown'
      const own = touched.get(sqlName(store))
      if (own === undefined) continue
      if (own === 'any' || !store.logsKey) return 'unknown'
      keys.push(own)
    }
    return keys.length === 0 ? 'untouched' : byKeys(relation, keys.flat())
  }
}

function byKeys({ table }: Relation, keys: readonly LoggedKey[]): ReturnType<RowFinder> {
  const columns = table.key
  if (columns.length === 0 || !keys.every((key) => columns.every((column) => key.has(column))))
    return 'unknown'
  const [only] = columns.length === 1 ? columns : []
  const literal = (key: LoggedKey, column: string): string => quoteText(key.get(column) ?? '')
  const equals = (key: LoggedKey): string =>
    columns.map((column) => `${quoteName(column)} = ${literal(key, column)}`).join(' AND ')
  const terms = [...new Set(keys.map((key) => (only === undefined ? equals(key) : literal(key, only))))]
  if (terms.length > MAX_KEYS) return 'unknown'
  return {
    count: terms.length,
    where: only === undefined ? terms.join(' OR ') : `${quoteName(only)} IN (${terms.join()})`,
  }
}
