// A pattern that takes one of several words would pass two texts with the same one. Each must come as often as it did.
import { containsText } from '../../judge/values/text-tests.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { plain } from './indexed-save.js'

export function textVariants(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named) return []
    return Object.entries(allTerms(rule)).flatMap(([column, term]) =>
      wordsOfVariants(term).map((word): Condition => {
        const count = named.rows[0]!.filter(({ after }) =>
          containsText(plain(cell(after, column)), word),
        ).length
        const comment = `So many of the write's rows always had this word in their ${column}.`
        return {
          table: named.table,
          among: named.name,
          link: {},
          columns: { [column]: { contains: [word] } },
          count,
          title: `${named.name}_variant`,
          comment,
        }
      }),
    )
  })
}

function wordsOfVariants(term: unknown): string[] {
  return readingsOf(term)
    .flatMap((one): unknown[] => (isJsonObject(one) && Array.isArray(one.pattern) ? one.pattern : []))
    .flatMap((part) => {
      const options: unknown[] = isJsonObject(part) && Array.isArray(part.one_of) ? part.one_of : []
      return options.every((option) => typeof option === 'string') ? options : []
    })
}
