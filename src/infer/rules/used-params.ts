import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { identifier, unusedName, wordsOf } from './names.js'
import { paramNames } from './param-sources.js'

/** Each param that the rules use, with its name in the check. A path segment is named for the column that it finds. */
export function usedParams(evidence: KindEvidence, rules: readonly DraftRule[]): Map<string, string> {
  const names = new Map<string, string>()
  const taken = (name: string): boolean =>
    paramNames(evidence.saves).includes(name) || [...names.values()].includes(name)
  const visit = (data: unknown, table: string, column: string): void => {
    if (Array.isArray(data)) for (const item of data) visit(item, table, column)
    if (!isJsonObject(data)) return
    for (const param of [data.param, ...(Array.isArray(data.beside) ? data.beside : [])]) {
      if (typeof param !== 'string' || names.has(param)) continue
      const isSegment = cell(evidence.saves[0]?.segments, param) !== undefined
      const [noun = '', words] = [wordsOf(table).at(-1), wordsOf(column)]
      const wanted = words.length > 1 ? column : `${noun}_${column}`
      names.set(param, isSegment ? unusedName(identifier(wanted), taken) : param)
    }
    const within =
      typeof data.lookup === 'string' ? data.lookup.slice(0, data.lookup.lastIndexOf('.')) : table
    for (const [key, child] of Object.entries(data)) {
      const isSelector = ['match', 'link', 'columns', 'where'].includes(key) && isJsonObject(child)
      if (isSelector) for (const [name, term] of Object.entries(child)) visit(term, within, name)
      else visit(child, within, column)
    }
  }
  for (const { keys } of rules) visit(keys, String(keys.table), 'value')
  return names
}

export function renamed<T>(data: T, names: ReadonlyMap<string, string>): T {
  const rename = (key: string, value: unknown): unknown =>
    key === 'param' && typeof value === 'string' ? (names.get(value) ?? value) : value
  return JSON.parse(JSON.stringify(data), rename) as T
}
