// An app must itself keep a full-text index of an external table in step. The frame allows an entry, and only a rule demands one.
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
