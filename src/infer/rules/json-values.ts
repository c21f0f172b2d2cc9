// A text that is sent for a column of JSON may be a document to parse, or a string to keep. A plain `{param}` takes either.
import { mapValues } from '../../model/collections.js'
import { canonicalJson, isJsonObject, jsonOf } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'

/** Where every save kept the sent value as it was, a text must stay a string. */
export function withJsonValues(
  { named: all, saves }: KindEvidence,
  rules: readonly DraftRule[],
): DraftRule[] {
  return rules.map((rule) => {
    const named = all.find(({ name }) => name === rule.keys.name)
    const strict = (term: unknown, column: string): unknown => {
      const isDocument = named?.table.columns.some(({ name, type }) => name === column && type === 'json')
      if (!isDocument || !isJsonObject(term) || typeof term.param !== 'string' || term.transform) return term
      const sent = saves.map((save) => cell(save.params, String(term.param)) ?? null)
      const isKept = sent.every((value, at) =>
        named?.rows[at]?.every(({ after }) => canonicalJson(plain(cell(after, column))) === jsonOf(value)),
      )
      return isKept && sent.some((value) => typeof value === 'string')
        ? { ...term, transform: 'json_value' }
        : term
    }
    const keys = mapValues(rule.keys, (terms, key) =>
      (key === 'match' || key === 'columns') && isJsonObject(terms) ? mapValues(terms, strict) : terms,
    )
    return { ...rule, keys }
  })
}
