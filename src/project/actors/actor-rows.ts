import { wordsOf } from '../../infer/rules/names.js'
import { mapValues } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Finding } from '../findings.js'

/**
 * The optional rules of one check for the actor's own stamps and "read" marks. Loading a page moves those, and a user may
 * load one while a write of any kind is still being judged. `related` are the rules under the keys of a check's file.
 */
export function actorRowFindings(related: readonly Readonly<Record<string, unknown>>[]): Finding[] {
  return related.flatMap(({ name, table, change, link, columns, ...rest }) => {
    if (change !== 'changed' || typeof table !== 'string' || !isJsonObject(link) || !isJsonObject(columns))
      return []
    const isActors =
      JSON.stringify(Object.values(link)) === '[{"is":"actor"}]' && Object.keys(rest).length === 0
    const terms = Object.values(columns)
    const isByPages = String(name).startsWith('own_')
    const isStamp =
      wordsOf(table).some((word) => /^(session|token)$/.test(word)) &&
      terms.every((term) => isJsonObject(term) && term.is === 'clock')
    if (!isActors || !(isByPages || isStamp) || !terms.every(isJsonObject)) return []
    return {
      actorRow: {
        table,
        change,
        link,
        columns: mapValues(columns, (term) => ({ ...(term as object), optional: true })),
      },
    }
  })
}
