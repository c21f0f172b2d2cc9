// A snapshot of the record may be read as a template. A member that never varied, such as `"phone":null`, is then fixed
// text, though it follows its column.
import { isJsonObject } from '../../model/json.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, readingsOf, spellLiteral } from './explanation.js'
import { distinctCount } from './indexed-save.js'
import { ownRows } from './surroundings.js'

/** A name and a value, in JSON, YAML or a list of pairs. A value that varied is no part of the fixed text. */
const MEMBER = /(\w+)"?(?::|=>?) ?(?:"[^"]*"|[^"\n,;&{}[\]]*)(?=[,;&}\n])/g

/** The record must hold in such a column what every recorded one did. */
export function steadyMembers(
  { named: [record], schema }: KindEvidence,
  rules: readonly DraftRule[],
): Condition[] {
  const own = record?.single ? ownRows(record) : undefined
  if (!record || !own) return []
  const keys = rules
    .filter(({ keys: { change } }) => change === 'added')
    .flatMap((rule) => Object.values(allTerms(rule)))
    .map((term) => readingsOf(term)[0])
    .flatMap((term) => (isJsonObject(term) && Array.isArray(term.template) ? term.template : []))
    .flatMap((part) => (typeof part === 'string' ? [...part.matchAll(MEMBER)].map(([, key]) => key!) : []))
  return [...new Set(keys)].flatMap((column): Condition[] => {
    const value = cell(own.met[0], column)
    const isSteady =
      (record.change === 'removed' || !isMoved(record, column)) &&
      own.met.every((row) => sameValue(cell(row, column), value))
    if (!isSpellable(value) || !isSteady || distinctCount(schema.valuesOf(own.table, column)) < 2) return []
    const comment = `A stored text names ${column}, which was the same in every recorded row.`
    return [
      { table: own.table, link: own.link, columns: { [column]: spellLiteral(value) }, count: 1, comment },
    ]
  })
}
