// A save that only ever filled an empty list or text may be one that adds to it. An app that lost the old part would pass.
import { isJsonObject, parseExactJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms, type Condition, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { spellLiteral } from './explanation.js'
import { plain } from './indexed-save.js'
import { wordsOf } from './names.js'

const EMPTY = [plain(null), '', '[]']

const parsed = (row: Row | undefined, column: string): unknown =>
  orNothing(() => parseExactJson(plain(cell(row, column))))

export function emptyBeforeAppending(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (named?.change !== 'changed' || !named.single) return []
    const [{ table, name }, rows] = [named, named.rows.flat()]
    return Object.entries(allTerms(rule)).flatMap(([column, term]): Condition[] => {
      if (!isMoved(named, column) || !JSON.stringify(term).includes('"param"')) return []
      const [first, ...others] = rows.map(({ before, after }) =>
        filledLists(parsed(before, column), parsed(after, column)),
      )
      // A list that was sent whole most likely replaces the old one. One that is built around a sent value does not.
      for (const key of JSON.stringify(term).includes('"template"') ? (first ?? []) : [])
        if (others.every((keys) => keys.includes(key)))
          evidence.misses.add(
            `the list ${key} in ${table.name}.${column} was always empty before, so the save may add to it or replace it. Record a save of a record whose list has items`,
          )
      const isList = rows.every(({ after }) => Array.isArray(parsed(after, column)))
      const wasEmpty = rows.every(({ before }) => EMPTY.includes(plain(cell(before, column))))
      const isAddressable = table.key.length > 0 && ![column, ...table.key].join().includes('.')
      if (!wasEmpty || !isAddressable || !(isList || saysAppend(evidence))) return []
      const link = Object.fromEntries([
        ...table.key.map((key) => [key, { same_as: `${name}.${key}` }]),
        [column, spellLiteral(cell(rows[0]?.before, column))],
      ])
      const comment = `${column} was always empty before, so the save may add to it or replace it.`
      return [{ table, link, count: 1, comment }]
    })
  })
}

/** The paths, at any depth of a document, of the lists that were empty and are no longer. */
function filledLists(before: unknown, after: unknown): string[] {
  if (!isJsonObject(before) || !isJsonObject(after)) return []
  return Object.entries(after).flatMap(([key, value]) =>
    Array.isArray(value) && value.length > 0 && JSON.stringify(before[key]) === '[]'
      ? [key]
      : filledLists(before[key], value).map((path) => `${key}.${path}`),
  )
}

/** Most saves of a text replace it, so only the request's own words raise a doubt. */
function saysAppend({ saves }: KindEvidence): boolean {
  return saves.every(({ params, segments, constants }) =>
    [
      ...Object.keys(params),
      ...Object.keys(segments).map((name) => String(cell(params, name))),
      ...constants.map(plain),
    ]
      .filter((text) => text.length < 40)
      .flatMap((text) => wordsOf(text))
      .some((word) => ['append', 'prepend', 'concat'].includes(word)),
  )
}
