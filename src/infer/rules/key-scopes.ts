// A key such as `recent:alice` or `project:61:latest` looks fixed if the recordings had one user or one project.
// A link cannot hold two readings, so the check applies only to that user or project.
import { isJsonObject } from '../../model/json.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { RulePlan } from './added-rows.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, plain } from './indexed-save.js'
import { alike } from './names.js'
import type { ValueOrigin } from './value-origin.js'

/** A precondition for each cell that never varied, and whose value stands in the fixed text of the rule's link. */
export function scopesOfKey(evidence: KindEvidence, { group, terms }: RulePlan): DraftRule[] {
  const texts = [...terms]
    .flatMap(([, { spelled }]) => (isJsonObject(spelled) ? (spelled.template ?? []) : spelled))
    .filter((part) => typeof part === 'string' && /\p{L}/u.test(part))
    .map(String)
  const sources = [...evidence.actors, ...evidence.rows.filter(({ named }) => named === evidence.named[0])]
  const seen = new Set<string>()
  return sources.flatMap((source): DraftRule[] => {
    const values = evidence.saves.map((save) => source.at({ save, row: {} })[0])
    const value = plain(values[0])
    if (distinctCount(values) > 1 || !texts.some((text) => standsIn(text, value, source))) return []
    const found = rowOf(source)
    const identity = JSON.stringify([found?.table, found?.column, value])
    if (!found || seen.has(identity)) return []
    seen.add(identity)
    const { table, link, column } = found
    const name = evidence.newName(`recorded_${table}`)
    return [
      {
        keys: {
          name,
          table,
          change: 'none',
          link,
          required: true,
          columns: Object.fromEntries([[column, value]]),
        },
        comment: `This never varied, and stands in a key of ${group.table.name}. Any other write is INDETERMINATE: record one.`,
      },
    ]
  })
}

/** A lone digit stands in many keys by chance, so it counts only as an id whose table the key names. */
function standsIn(text: string, value: string, { space }: ValueOrigin): boolean {
  if (!/[\p{L}\p{N}]/u.test(value) || (value.length < 2 && !(space && alike(text, space.name)))) return false
  const escaped = value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  return new RegExp(String.raw`(?<![\p{L}\p{N}])${escaped}(?![\p{L}\p{N}])`, 'u').test(text)
}

/** How a rule finds the row that holds the source's value. */
function rowOf({ spelled, space, place, named, kind, name }: ValueOrigin) {
  const keyed = (key: string | undefined, term: unknown): unknown => Object.fromEntries([[key, term]])
  if (space?.key.length === 1)
    return { table: space.name, column: space.key[0]!, link: keyed(space.key[0], spelled) }
  if (place && 'lookup' in spelled) return { table: place.table.name, column: name, link: spelled.where }
  if (kind !== 'same_as' || named?.change !== 'changed' || named.table.key.length !== 1) return undefined
  const [key] = named.table.key
  return named.sentColumns.has(name)
    ? undefined
    : { table: named.table.name, column: name, link: keyed(key, { same_as: `${named.name}.${key}` }) }
}
