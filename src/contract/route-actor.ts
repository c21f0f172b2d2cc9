import { createHash } from 'node:crypto'
import { z } from 'zod'
import type { Headers } from '../model/request.js'
import type { Mention } from './contract.js'
import { type Expression, within } from './expression.js'
import { name, selectorSchema } from './expression-schema.js'
import { readExpression } from './read-expression.js'
import { groupsIn, readRegExp } from './read-pattern.js'
import { decoded } from './route-params.js'
import { Declarations } from './scope.js'
import { YamlNode } from './yaml-node.js'
import { flag, parseNode } from './yaml-schema.js'

/** One way to tell the actor from a request. With no `map` and no `lookup`, the value is the id. */
export interface ActorRule {
  readonly from: 'header' | 'cookie'
  readonly name: string
  /** The value is the user's name in a header of basic authentication. */
  readonly basicUser?: boolean
  readonly pattern?: RegExp
  readonly map?: Readonly<Record<string, string>>
  readonly lookup?: Expression
  /** The value, or what the lookup gives, is a session's data or a JWT, which holds the id at this dotted path. */
  readonly inside?: string
  /** The actor's id if no rule yields one. */
  readonly otherwise?: string
  readonly mentions: readonly Mention[]
}

/** An id, or rules that are tried in order. */
export type ActorSetting = string | readonly ActorRule[]

/** A credential as it was sent, and as apps hash it, by the names that a lookup knows. */
export function credentialParams(credential: string): Record<string, string> {
  const hashed = (algorithm: string, encoding: 'hex' | 'base64' | 'base64url' = 'hex'): string =>
    createHash(algorithm).update(credential).digest(encoding)
  return {
    credential,
    credential_sha256: hashed('sha256'),
    credential_sha256_base64: hashed('sha256', 'base64'),
    credential_sha256_base64url: hashed('sha256', 'base64url'),
    credential_sha512: hashed('sha512'),
    credential_sha1: hashed('sha1'),
    credential_md5: hashed('md5'),
  }
}

const ruleSchema = z.strictObject({
  header: name.optional(),
  cookie: name.optional(),
  basic_user: flag.optional(),
  pattern: name.optional(),
  map: z.unknown().optional(),
  lookup: name.optional(),
  where: selectorSchema.optional(),
  inside: name.optional(),
  otherwise: name.optional(),
})

export const actorSchema = z.union([name, ruleSchema, z.array(ruleSchema).min(1)])

export function actorHeaders(actor: ActorSetting): string[] {
  return typeof actor === 'string'
    ? []
    : actor.map(({ from, name }) => (from === 'header' ? name : `cookie.${name}`).toLowerCase())
}

export function readActor(node: YamlNode): ActorSetting {
  return node.isSet ? (node.text ?? node.oneOrMore.map(readRule)) : 'agent'
}

function readRule(node: YamlNode): ActorRule {
  const refuse = (problem: string, hint: string): never => {
    throw node.refusal('invalid-actor', problem, hint)
  }
  if (node.has('header') === node.has('cookie'))
    refuse('it must name one header or one cookie', 'Write {header: NAME} or {cookie: NAME}.')
  if (node.has('map') && node.has('lookup'))
    refuse('"map" and "lookup" exclude each other', 'Keep one of them.')
  if (node.has('where') && !node.has('lookup'))
    refuse('"where" goes with "lookup"', 'Add lookup: TABLE.COLUMN.')
  const from = node.has('header') ? 'header' : 'cookie'
  const source = node.get(from).text ?? ''
  const isCredential = from === 'cookie' || /authorization|cookie|token|key|secret|session/i.test(source)
  if (isCredential && !['map', 'lookup', 'inside'].some((key) => node.has(key))) {
    refuse(
      `the ${from} ${source} may hold a credential, which would be logged as the actor's id`,
      'Add "map" or "lookup" to turn it into an id.',
    )
  }
  // The keys of a map are credentials, so no message may name one.
  const pairs = node.get('map').entries.map(([value, id]) => [value, id.text ?? ''])
  if (node.has('map') && (pairs.length === 0 || pairs.some(([, id]) => id === '')))
    refuse('"map" must give an id for each value', 'Write map: {VALUE: ID}.')
  const scope = new Declarations(true, [], [])
  return {
    from,
    name: source,
    ...(node.has('basic_user') && { basicUser: parseNode(node.get('basic_user'), flag) }),
    pattern: node.has('pattern') ? readPattern(node.get('pattern')) : undefined,
    map: node.has('map') ? Object.fromEntries(pairs) : undefined,
    lookup: node.has('lookup') ? readLookup(node, scope) : undefined,
    ...(node.has('inside') && { inside: node.get('inside').text }),
    otherwise: node.get('otherwise').text,
    mentions: scope.mentions,
  }
}

function readPattern(node: YamlNode): RegExp {
  const pattern = readRegExp(node)
  if (groupsIn(pattern).count > 0) return pattern
  throw node.refusal(
    'invalid-actor',
    'the pattern has no group',
    'Put ( ) around the part that is the value.',
  )
}

function readLookup(node: YamlNode, scope: Declarations): Expression {
  const own = new Map(node.entries.filter(([key]) => key === 'lookup' || key === 'where'))
  const forms = ['lookup', 'literal', 'param', 'one_of', 'template'] as const
  const lookup = readExpression(new YamlNode(own, node.place), { scope, where: "the actor's lookup", forms })
  const params = within(lookup).flatMap((part) => (part.is === 'param' ? [part.name] : []))
  if (params.length > 0 && params.every((param) => Object.hasOwn(credentialParams(''), param))) return lookup
  throw node.refusal(
    'invalid-actor',
    'the lookup must use the value that the request sent, and no other param',
    'Write where: {COLUMN: {param: credential}}, or {param: credential_sha256}.',
  )
}

/** The value that the rule takes from a request, if it is there. */
export function credentialOf(
  { from, name: source, basicUser, pattern }: Pick<ActorRule, 'from' | 'name' | 'basicUser' | 'pattern'>,
  headers: Headers,
): string | undefined {
  const header = [headers[from === 'cookie' ? 'cookie' : source.toLowerCase()] ?? []].flat().join('; ')
  const value = from === 'cookie' ? cookieOf(header, source) : basicUser ? userOf(header) : header
  return (pattern ? pattern.exec(value)?.[1] : value) || undefined
}

function userOf(header: string): string {
  const [, encoded = ''] = /^basic +(\S+)$/i.exec(header) ?? []
  return /^([^:]*):/.exec(Buffer.from(encoded, 'base64').toString())?.[1] ?? ''
}

function cookieOf(header: string, wanted: string): string {
  const cookies = header.split(';').map((cookie) => cookie.trim())
  const value = cookies.find((cookie) => cookie.startsWith(`${wanted}=`))?.slice(wanted.length + 1)
  return decoded(value?.replace(/^"(.*)"$/s, '$1') ?? '')
}
