import { mapValues } from '../model/collections.js'
import type { Auth, Surface } from './surface.js'
import type { Selector } from './expression.js'
import type { SurfaceKeys, VerifierKeys } from './verifier-schema.js'
import { readQuery } from './query-guard.js'
import { readConnection } from './read-connection.js'
import { readSelector } from './read-expression.js'
import type { Declarations } from './scope.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'

const invalid = refusalsWith('invalid-verifier')

const OBSERVATION_PATHS = {
  id: 'id',
  patient: 'subject.reference',
  status: 'status',
  note: 'valueString',
  code: 'code.text',
}

const CREDENTIAL_HEADER = /^((proxy-)?authorization|cookie)$/i

export function readSurfaces(
  node: YamlNode,
  verifier: VerifierKeys,
  scope: Declarations,
): Record<string, Surface> {
  if (verifier.kind === 'database') return {}
  if (verifier.kind !== 'surfaces') return { '': readSurface(node, verifier, scope) }
  if (Object.keys(verifier.surfaces).length === 0) {
    throw invalid(node.get('surfaces'), 'there is no surface', 'Add NAME: {kind: …}.')
  }
  return mapValues(verifier.surfaces, (keys, name) => {
    const inherited = {
      timeout_s: keys.timeout_s ?? verifier.timeout_s,
      settle_s: keys.settle_s ?? verifier.settle_s,
      settle_attempts: keys.settle_attempts ?? verifier.settle_attempts,
      records_drop_fields: [...verifier.records_drop_fields, ...keys.records_drop_fields],
    }
    return readSurface(node.get('surfaces').get(name), { ...keys, ...inherited }, scope)
  })
}

/** All surfaces are read together, so the shortest interval that any asks for holds. */
export function pollIntervalOf(verifier: VerifierKeys): number {
  const sections = [verifier, ...(verifier.kind === 'surfaces' ? Object.values(verifier.surfaces) : [])]
  const asked = sections.flatMap((section) => section.poll_interval_s ?? [])
  return asked.length > 0 ? Math.min(...asked) : 0.2
}

function readSurface(node: YamlNode, keys: SurfaceKeys, scope: Declarations): Surface {
  const base = {
    timeoutS: keys.timeout_s ?? 5,
    dropFields: keys.records_drop_fields,
    settleS: keys.settle_s,
    settleAttempts: keys.settle_attempts,
  }
  const params = (key: string): Selector =>
    readSelector(node.get(key), { scope, where: key, forms: ['literal', 'param', 'template'] })
  switch (keys.kind) {
    case 'rest':
      checkPlaceholders(node, keys.records_path)
      return {
        ...base,
        kind: 'rest',
        baseUrl: readBaseUrl(node.get('base_url')),
        headers: readHeaders(node.get('headers')),
        complete: keys.records_complete,
        recordsPath: keys.records_path,
        recordsKey: keys.records_key,
        pathParams: params('path_params'),
        auth: readAuth(node.get('auth')),
        nextPath: keys.records_next_path ?? undefined,
        totalPath: keys.records_total_path ?? undefined,
        paging: keys.records_paging,
        otherKeys: keys.records_other_keys,
        flatten: keys.records_flatten,
      }
    case 'fhir':
      return {
        ...base,
        kind: 'fhir',
        baseUrl: readBaseUrl(node.get('base_url')),
        headers: readHeaders(node.get('headers')),
        complete: keys.records_complete,
        resourceType: keys.resource_type,
        searchParams: { ...params('search_params'), ...params('search_param_exprs') },
        accessTokenEnv: keys.access_token_env ?? undefined,
        accessToken: keys.access_token ?? undefined,
        verifyTls: keys.verify_tls,
        fieldPaths: { id: 'id', ...(keys.field_paths ?? OBSERVATION_PATHS) },
        flatten: keys.records_flatten,
      }
    case 'sql':
      return {
        ...base,
        kind: 'sql',
        connection: readConnection(node, keys),
        query: readQuery(node.get('sql_query')),
        queryParams: params('sql_query_params'),
      }
  }
}

function readBaseUrl(node: YamlNode): string {
  const url = node.text ?? ''
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return url
  throw invalid(node, 'it is not an HTTP URL', 'Write http://HOST/… or https://HOST/….')
}

function readHeaders(node: YamlNode): Record<string, string> | undefined {
  if (!node.isSet) return undefined
  const [, secret] = node.entries.find(([name]) => CREDENTIAL_HEADER.test(name)) ?? []
  if (secret) {
    const hint = 'Name a variable that holds it, with auth or access_token_env.'
    throw invalid(secret, 'this header holds a credential', hint)
  }
  return Object.fromEntries(node.entries.map(([name, value]) => [name.toLowerCase(), value.text ?? '']))
}

/** A place in `records_path` that a param fills. */
export const PATH_SLOT = /\{([\w.-]+)\}/g

function checkPlaceholders(node: YamlNode, path: string): void {
  const given = node.get('path_params')
  const placeholders = [...path.matchAll(PATH_SLOT)].map(([, placeholder]) => placeholder!)
  const unfilled = placeholders.find((placeholder) => !given.has(placeholder))
  if (unfilled) {
    const hint = `Add path_params: {${unfilled}: {param: ${unfilled}}}.`
    throw invalid(node.get('records_path'), `nothing fills {${unfilled}}`, hint)
  }
  const [unused, entry] = given.entries.find(([placeholder]) => !path.includes(`{${placeholder}}`)) ?? []
  if (entry)
    throw invalid(
      entry,
      `records_path has no placeholder {${unused}}`,
      'Add the placeholder, or remove this entry.',
    )
}

function readAuth(node: YamlNode): Auth | undefined {
  if (!node.isSet) return undefined
  const given = node.entries.flatMap(([key, child]) => (child.isSet ? [key] : []))
  const text = (key: string): string => node.get(key).text ?? ''
  switch (given.sort().join(' ')) {
    case 'bearer_env':
      return { kind: 'bearer', env: text('bearer_env') }
    case 'basic_env':
      return { kind: 'basic', env: text('basic_env') }
    case 'header value_env':
      return { kind: 'header', header: text('header'), env: text('value_env') }
    default:
      throw invalid(
        node,
        'it takes exactly one form',
        'Use {bearer_env}, {basic_env} or {header, value_env}.',
      )
  }
}
