// A key such as `recent:alice` or `project:61:latest` looks fixed if the recordings had one user or one project.
// A link cannot hold two readings, so the check applies only to that user or project.
import { isJsonObject } from '../../model/json.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { RulePlan } from './added-rows.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, plain } from './indexed-save.js'
import { alike, soundsLikeUsers, wordsOf } from './names.js'
import type { ValueOrigin } from './value-origin.js'

/** A precondition for each cell that never varied, and whose value stands in the fixed text of the rule's link. */
export function scopesOfKey(evidence: KindEvidence, { group, terms }: RulePlan): DraftRule[] {
  const texts = [...terms]
    .flatMap(([, { spelled }]) => (isJsonObject(spelled) ? (spelled.template ?? []) : spelled))
    .filter((part) => typeof part === 'string' && /\p{L}/u.test(part))
    .map(String)
  const sources = [
    ...evidence.actors.map((actor) => withUsers(evidence, actor)),
    ...evidence.rows.filter(({ named }) => named === evidence.named[0]),
  ]
  const seen = new Set<string>()
  return sources.flatMap((source): DraftRule[] => {
    const values = evidence.saves.map((save) => source.at({ save, row: {} })[0])
    const value = plain(values[0])
    if (distinctCount(values) > 1 || !texts.some((text) => standsIn(text, value, source))) return []
    const found = rowOf(source)
    if (!found && source.kind === 'actor')
      evidence.misses.add(
        `a key of ${group.table.name} holds the one recorded user, so the check would pass another user's save under that key. Record a save as another user`,
      )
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

/** Where nothing refers to the table of users, its name must tell. */
function withUsers({ schema, saves }: KindEvidence, actor: ValueOrigin): ValueOrigin {
  if (actor.space || actor.spelled.is !== 'actor') return actor
  const [space] = [...schema.tables.values()]
    .filter(({ name, key }) => soundsLikeUsers(name) && key.length === 1)
    .filter((table) =>
      schema.valuesOf(table, table.key[0]!).some((value) => plain(value) === saves[0]?.actor),
    )
    .sort((a, b) => a.name.length - b.name.length)
  return space ? { ...actor, space } : actor
}

/** A lone digit stands in many keys by chance, so it counts only as an id whose table the key names. */
function standsIn(text: string, value: string, { space, kind }: ValueOrigin): boolean {
  const isNamed =
    (space && alike(text, space.name)) || (kind === 'actor' && wordsOf(text).some(soundsLikeUsers))
  if (!/[\p{L}\p{N}]/u.test(value) || (value.length < 2 && !isNamed)) return false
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
