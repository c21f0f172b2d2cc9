import { z } from 'zod'
import { toParam } from '../model/json.js'
import type { Contract } from './contract.js'
import { name } from './expression-schema.js'
import { suggest } from './nearest-name.js'
import { groupsIn, readRegExp } from './read-pattern.js'
import { type FieldTest, FOLLOW_UP_S, type FollowUp, type ParamSource, type Route } from './route.js'
import { type ActorSetting, actorSchema, readActor } from './route-actor.js'
import { scalarSchema } from './transforms.js'
import { positiveSeconds, seconds } from './value-schemas.js'
import { readYaml } from './yaml-document.js'
import type { YamlNode } from './yaml-node.js'
import { flag, numeric, parseNode } from './yaml-schema.js'

export interface ShadowSettings {
  readonly upstream: string
  /** A port on loopback. 0 picks a free one. */
  readonly listen: number
  readonly actor: ActorSetting
  readonly holdMs: number
  /** Where it is set, it replaces the contracts' timeouts and settling. */
  readonly quietS?: number | undefined
  readonly maxGroupS: number
  readonly upstreamTimeoutS: number
  readonly receipts: boolean
  /** Gives each write that has no `traceparent` header one, with which the app may tag its SQL. */
  readonly addTraceparent?: boolean | undefined
}

/** `shadow.yaml`, with its defaults filled in. */
export interface ShadowConfig<C = Contract> extends ShadowSettings {
  readonly file: string
  readonly routes: readonly Route<C>[]
}

const given = z.union([scalarSchema, z.array(scalarSchema)])

const paramSchema = z.strictObject({
  literal: given.optional(),
  body: name.optional(),
  query: name.optional(),
  path: name.optional(),
  header: name.optional(),
  default: given.optional(),
})

const testsSchema = z.record(z.string(), z.union([scalarSchema, z.strictObject({ present: flag })]))

const followUpSchema = z.strictObject({
  write: name,
  when: testsSchema.nullish(),
  id: z.strictObject({
    body: name.optional(),
    query: name.optional(),
    path: name.optional(),
    reply: name,
    of: numeric(z.number().int().min(1)).default(1),
  }),
  within_s: positiveSeconds.default(FOLLOW_UP_S),
})

export const routeSchema = z.strictObject({
  name: name.optional(),
  write: name,
  when: testsSchema.nullish(),
  refused: z
    .strictObject({
      status: numeric(z.number().int().min(200).max(399)).optional(),
      reply: testsSchema.optional(),
    })
    .optional(),
  followed_by: z.array(followUpSchema).min(1).optional(),
  contract: name.optional(),
  params: z.record(z.string(), z.union([name, paramSchema])).nullish(),
  ignore: z.union([z.boolean(), z.literal('reads')]).optional(),
})

export const shadowSchema = z.strictObject({
  schema_version: z.literal('openadapt.shadow/v1').optional(),
  mode: z.literal('sql').optional(),
  upstream: name.optional(),
  listen: name.optional(),
  actor: actorSchema.optional(),
  hold_ms: numeric(z.number().min(0).max(600_000)).default(2000),
  quiet_s: seconds.optional(),
  max_group_s: positiveSeconds.default(30),
  upstream_timeout_s: positiveSeconds.default(300),
  receipts: flag.default(false),
  add_traceparent: flag.default(false),
  routes: z.array(routeSchema).min(1),
})

export const MODE_HINT = 'Use mode sql, which takes any contract: a database, a REST or a FHIR read.'
export const UPSTREAM_HINT = "Give the app's address, such as http://127.0.0.1:3000."
export const LISTEN_HINT = 'Give a port, or 127.0.0.1:PORT. Only --bind makes the proxy listen elsewhere.'

export function isUpstream(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text)
}

export function portOf(text: string): number | undefined {
  const [, port] = /^(?:(?:127\.0\.0\.1|localhost):)?(\d{1,5})$/.exec(text) ?? []
  return port !== undefined && Number(port) < 65_536 ? Number(port) : undefined
}

/** Each route's contract is still a path, as written. */
export function parseShadowConfig(
  text: string | YamlNode,
  file: string,
  overrides: Partial<ShadowSettings> = {},
): ShadowConfig<string> {
  const root = typeof text === 'string' ? readYaml(text, file) : text
  const mode = root.get('mode')
  if (mode.text === 'fhir' || mode.text === 'db')
    throw mode.refusal('unsupported', `mode ${mode.text} is not supported`, MODE_HINT)
  const keys = parseNode(root, shadowSchema)
  const upstream = overrides.upstream ?? keys.upstream ?? ''
  if (!isUpstream(upstream))
    throw root.get('upstream').refusal('invalid-value', 'an http or https URL is required', UPSTREAM_HINT)
  const listen = portOf(keys.listen ?? '9670')
  if (listen === undefined)
    throw root.get('listen').refusal('invalid-value', 'not a port on loopback', LISTEN_HINT)
  const actor = readActor(root.get('actor'))
  return {
    file,
    upstream,
    listen: overrides.listen ?? listen,
    actor: overrides.actor ?? actor,
    holdMs: overrides.holdMs ?? keys.hold_ms,
    quietS: overrides.quietS ?? keys.quiet_s,
    maxGroupS: overrides.maxGroupS ?? keys.max_group_s,
    upstreamTimeoutS: overrides.upstreamTimeoutS ?? keys.upstream_timeout_s,
    receipts: overrides.receipts ?? keys.receipts,
    addTraceparent: overrides.addTraceparent ?? keys.add_traceparent,
    routes: keys.routes.map((route, index) => readRoute(root.get('routes').get(index), route)),
  }
}

export function readRoute(node: YamlNode, keys: z.infer<typeof routeSchema>): Route<string> {
  const { source } = readRegExp(node.get('write'))
  if (/^\^?(\\\/|(GET|HEAD|OPTIONS|TRACE) )/.test(source) && !keys.ignore) {
    const hint = "Start it with the write's method, as in 'POST /orders'. A GET passes unchecked."
    throw node.get('write').refusal('invalid-route', 'it would fit no write', hint)
  }
  const pattern = {
    name: keys.name ?? keys.write,
    write: new RegExp(`^(?:${source})$`),
    when: readTests(node.get('when')),
  }
  if (keys.ignore && !keys.contract && !keys.params && !keys.followed_by)
    return { ...pattern, ignore: keys.ignore }
  if (keys.ignore || !keys.contract) {
    const hint = 'Give it a contract, or else ignore: true with no contract and no params.'
    throw node.refusal('invalid-route', 'a route needs either "contract" or "ignore"', hint)
  }
  const groups = groupsIn(pattern.write).names
  const params = node.get('params').entries.map(([param, child]) => [param, readSource(child, groups)])
  const refused = keys.refused && {
    status: keys.refused.status,
    reply: readTests(node.get('refused').get('reply')),
  }
  return {
    ...pattern,
    contract: keys.contract,
    params: Object.fromEntries(params),
    ...(refused && { refused }),
    ...(keys.followed_by && {
      followedBy: keys.followed_by.map((one, at) =>
        readFollowUp(node.get('followed_by').get(at), one, at + 1),
      ),
    }),
  }
}

function readFollowUp(node: YamlNode, keys: z.infer<typeof followUpSchema>, earlier: number): FollowUp {
  const write = new RegExp(`^(?:${readRegExp(node.get('write')).source})$`)
  const { reply, of } = keys.id
  const source = readSource(node.get('id'), groupsIn(write).names)
  if (source.from === 'literal' || source.from === 'header' || of > earlier) {
    const hint = `Give "of" a number from 1 to ${earlier}.`
    throw node
      .get('id')
      .refusal('invalid-route', 'the id must come from the reply to an earlier request', hint)
  }
  const id = { from: source.from, name: source.name, reply, of }
  return { name: keys.write, write, when: readTests(node.get('when')), id, withinS: keys.within_s }
}

function readTests({ entries }: YamlNode): Record<string, FieldTest> {
  return Object.fromEntries(entries.map(([field, test]) => [field, readTest(test)]))
}

function readTest(node: YamlNode): FieldTest {
  if (node.isMap) return { present: parseNode(node.get('present'), flag) }
  return { equals: node.isSet ? (node.text ?? String(node.scalar === true)) : null }
}

function readSource(node: YamlNode, groups: readonly string[]): ParamSource {
  if (node.text !== undefined) return { from: 'body', name: node.text }
  const [from, other] = (['literal', 'body', 'query', 'path', 'header'] as const).filter((key) =>
    node.has(key),
  )
  if (!from || other || (from === 'literal' && node.has('default'))) {
    const hint =
      'Write {literal: VALUE}, or one of {body: NAME}, {query: NAME}, {path: GROUP} and {header: NAME}.'
    throw node.refusal('invalid-route', 'a param needs exactly one source', hint)
  }
  if (from === 'literal') return { from, value: toParam(node.get(from).toExactData()) }
  const field = node.get(from).text ?? ''
  if (from === 'path' && !groups.includes(field)) {
    const hint = groups.length > 0 ? suggest(field, groups) : `Add (?<${field}>[^/]+) to "write".`
    throw node.refusal('invalid-route', `the route has no group named "${field}"`, hint)
  }
  return {
    from,
    name: from === 'header' ? field.toLowerCase() : field,
    ...(node.has('default') && { default: toParam(node.get('default').toExactData()) }),
  }
}
