// An edit may rebuild a text from sent values, as a display name is from a first and a last name. A row whose old text
// was built in another way, with a middle name or by hand, may get another new one too.
import { isJsonObject } from '../../model/json.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { plain } from './indexed-save.js'
import { ownRows } from './surroundings.js'
import { forEach, requestedRows } from './written-rows.js'

export function sameTemplates(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules).flatMap(({ named, terms }) => {
    const own = named.change === 'changed' ? ownRows(named) : undefined
    if (!own) return []
    const holderOf = (part: unknown): string | undefined =>
      isJsonObject(part) && typeof part.param === 'string' && !part.transform
        ? Object.entries(terms).find(
            ([, term]) => isJsonObject(term) && term.param === part.param && !term.transform,
          )?.[0]
        : undefined
    const conditions = Object.entries(terms).flatMap(([column, term]): Condition[] => {
      const [first] = readingsOf(term)
      const parts: unknown[] = isJsonObject(first) && Array.isArray(first.template) ? first.template : []
      if (parts.length === 0 || !parts.every((part) => typeof part === 'string' || holderOf(part))) return []
      const textOf = (row: Row): string =>
        parts.map((part) => (typeof part === 'string' ? part : plain(cell(row, holderOf(part)!)))).join('')
      if (!own.met.every((row) => plain(cell(row, column)) === textOf(row))) return []
      const template = parts.map((part) =>
        typeof part === 'string' ? part : { same_as: `self.${holderOf(part)}` },
      )
      const comment = `The old ${column} was always built in the same way as the new one.`
      return [{ table: own.table, link: own.link, columns: { [column]: { template } }, count: 1, comment }]
    })
    return forEach(named, conditions)
  })
}
