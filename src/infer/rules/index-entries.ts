// An app must itself keep a full-text index of an external table in step. The frame allows an entry, and only a rule demands one.
import type { FullText } from '../../contract/contract.js'
import { indexedIn, wordsIn } from '../../judge/frame/full-text.js'
import { latest } from '../../judge/ledger.js'
import { groupBy } from '../../model/collections.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'

/** A rule for each index that a new or removed row entered or left in every recorded save. */
export function indexEntries(evidence: KindEvidence): DraftRule[] {
  return [...evidence.schema.tables.values()].flatMap(({ name: table, key: [key], index }) => {
    const follows = index?.follows
    // The documents in `_content` are SQLite's own, and cannot part from their entries.
    if (!follows || !key || follows.table === table.replace(/docsize$/, 'content')) return []
    return evidence.named.flatMap(({ name, table: own, change, single, rows }): DraftRule[] => {
      if (own.name !== follows.table || change === 'changed') return []
      const isKept = evidence.saves.every(({ database, index: at }) =>
        rows[at]?.every(({ before, after }) =>
          database.period.changes.some(
            (entry) =>
              entry.table === table &&
              entry.change === change &&
              sameValue(cell(entry.key, key), cell(after ?? before, follows.column)),
          ),
        ),
      )
      if (!isKept || rows.flat().length === 0) return []
      const link = Object.fromEntries([[key, { same_as: `${name}.${follows.column}` }]])
      const count = single ? {} : { count: change === 'added' ? { each: name } : 'all' }
      const keys = { name: evidence.newName(table), table, change, link, ...count, required: true }
      return [{ keys, comment: `Every recorded save kept this full-text index in step with ${own.name}.` }]
    })
  })
}

/** The columns of moved rows whose words every recorded save wrote to an index that keeps no documents of its own. */
export function fullTexts({ schema, saves, named }: KindEvidence): FullText[] {
  const indexes = [...schema.tables.values()]
    .flatMap(({ name, index }) => (index && /^(.+)_(?:data|segdir)$/.exec(name)?.[1]) ?? [])
    .filter((index) => !schema.tables.has(`${index}_content`))
  return indexes.flatMap((index) => {
    const source = schema.tables.get(`${index}_docsize`)?.index?.follows?.table
    const tests = saves.map(({ database }) =>
      indexedIn(index, (name) => database.period.changes.filter(({ table }) => table === name)),
    )
    const own = named.filter(({ table, isEffect }) => (source ? table.name === source : isEffect))
    return [...groupBy(own, ({ table }) => table.name)].flatMap(([table, rules]) => {
      const isKept = (column: string): boolean => {
        const words = saves.map(({ index: at }) =>
          rules.flatMap(({ rows }) => rows[at] ?? []).flatMap((row) => wordsIn(cell(latest(row), column))),
        )
        return (
          words.flat().some((word) => /\p{L}{3}/u.test(word)) &&
          words.every((some, at) => some.every((word) => tests[at]?.(word)))
        )
      }
      const columns = (rules[0]?.table.columns ?? []).map(({ name }) => name).filter(isKept)
      return columns.length > 0 ? [{ index, table, columns }] : []
    })
  })
}
