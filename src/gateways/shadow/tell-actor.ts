import type { Expression } from '../../contract/expression.js'
import { sha256 } from '../../model/digest.js'
import type { Headers } from '../../model/request.js'
import { type ActorSetting, credentialOf, credentialParams } from '../../contract/route-actor.js'
import { valuesOf } from '../../judge/values-of.js'
import { Tables } from '../../judge/tables.js'
import { attempt, Indeterminate } from '../../judge/indeterminate.js'
import { emptyPeriod, type Rows } from '../../model/observation.js'
import { cell, textOf } from '../../model/value.js'
import type { PinnedSnapshot } from '../../monitor/feed.js'
import { sessionValues } from './session-values.js'

/** The actor's id, or why it cannot be told. Neither holds a credential. */
export async function tellActor(
  setting: ActorSetting,
  headers: Headers,
  snapshot: Pick<PinnedSnapshot, 'tables' | 'read'>,
): Promise<{ actor: string } | { problem: string }> {
  if (typeof setting === 'string') return { actor: setting }
  const causes = new Set<string>()
  let fallback = setting.find(({ otherwise }) => otherwise !== undefined)?.otherwise
  for (const rule of setting) {
    const credential = credentialOf(rule, headers)
    const source = `${rule.from} ${rule.name}`
    if (credential === undefined) {
      causes.add(`the request has no ${source}${rule.pattern ? ' that fits the pattern' : ''}`)
      continue
    }
    const mapped = rule.map
      ? (cell(rule.map, `sha256:${sha256(credential)}`) ??
        (isDigest(credential) ? undefined : cell(rule.map, credential)))
      : credential
    const found = rule.lookup ? await lookUp(rule.lookup, credential, snapshot) : mapped
    const actor =
      rule.inside !== undefined && typeof found === 'string' ? idInside(found, rule.inside) : found
    if (typeof actor === 'string') return { actor }
    // A table that could not be read may hold another user's credential.
    if (actor && actor.code !== 'lookup-failed') fallback = undefined
    causes.add(actor?.message ?? `the map lacks the value of the ${source}`)
  }
  if (fallback !== undefined) return { actor: fallback }
  return { problem: `the actor cannot be told: ${[...causes].join('; ')}` }
}

function idInside(data: string, path: string): string | Indeterminate {
  return sessionValues(data).get(path) ?? new Indeterminate('lookup-failed', `the session holds no ${path}`)
}

/** Whoever reads a map's digest must not be able to send it in the credential's place. */
function isDigest(credential: string): boolean {
  return credential.startsWith('sha256:')
}

async function lookUp(
  lookup: Expression,
  credential: string,
  snapshot: Pick<PinnedSnapshot, 'tables' | 'read'>,
): Promise<string | Indeterminate> {
  const params = credentialParams(credential)
  const period = { ...emptyPeriod(0, 0), tables: snapshot.tables }
  const reads: Record<string, Rows> = {}
  if (snapshot.tables.length === 0) return new Indeterminate('unreadable', 'the database could not be read')
  for (;;) {
    const tables = new Tables({ periods: [period], reads, surfaces: [] })
    const found = attempt(() =>
      valuesOf(lookup, {
        params,
        actor: undefined,
        span: { first: 0, last: 0 },
        window: period,
        table: (name) => tables.store(name),
        named: new Map(),
        lookups: new Map(),
      }),
    )
    for (const [id, read] of tables.unanswered) reads[id] = await snapshot.read(read)
    if (tables.unanswered.size > 0) continue
    if (found instanceof Indeterminate) return found
    const [id = null] = found
    return id === null ? new Indeterminate('lookup-failed', 'the lookup gave NULL') : textOf(id)
  }
}
