import type { FhirSurface } from '../../contract/surface.js'
import { withoutPaths } from '../../judge/nested-fields.js'
import { UnreadableError } from '../../model/errors.js'
import { isJsonObject } from '../../model/json.js'
import { differingColumns, type Row } from '../../model/value.js'
import { below } from '../http/address.js'
import type { Client } from '../http/client.js'
import { jsonOfReply } from '../http/json-of-reply.js'
import { atPath, listOf, member, textAt } from '../http/json-parts.js'
import { InconsistentError, type PageItem, idOf } from '../http/read-pages.js'

const CHECKED = 5

export interface FhirServer {
  readonly client: Client
  readonly base: URL
  readonly surface: FhirSurface
  readonly rowOf: (resource: PageItem) => Row
}

type Finding = 'agrees' | 'abridged' | 'differs' | 'not-found' | 'no-answer'

/**
 * The resources of a search, each of them whole. A search may come from a cache or a lagging index, or leave elements
 * out; a read by id comes from the store.
 */
export async function checkById(
  server: FhirServer,
  resources: readonly PageItem[],
): Promise<readonly PageItem[]> {
  const findings = await Promise.all(newest(resources).map((resource) => compare(server, resource)))
  // A server with no read by id also answers 404.
  const gone = findings.includes('not-found') && (findings.includes('agrees') || (await offersRead(server)))
  if (gone || findings.includes('differs')) {
    throw new InconsistentError('the search and a read by id disagree, so the search is stale')
  }
  if (server.surface.flatten === false) return resources
  const isPart = (resource: PageItem): boolean => findings.includes('abridged') || isSubsetted(resource)
  const whole: PageItem[] = []
  for (let at = 0; at < resources.length; at += CHECKED) {
    const batch = resources.slice(at, at + CHECKED)
    whole.push(...(await Promise.all(batch.map((one) => (isPart(one) ? readWhole(server, one) : one)))))
  }
  return whole
}

async function readWhole(server: FhirServer, found: PageItem): Promise<PageItem> {
  const { resource } = await readById(server, found)
  if (resource && !isSubsetted(resource)) return resource
  throw new UnreadableError(
    'the search gives only part of each resource, and a read by id gives no more; ' +
      'remove _elements or _summary, or set records_flatten: false to watch only the field_paths',
  )
}

function isSubsetted(resource: PageItem): boolean {
  return listOf(atPath(resource, 'meta.tag')).some((tag) => member(tag, 'code') === 'SUBSETTED')
}

function newest(resources: readonly PageItem[]): PageItem[] {
  const updatedAt = (resource: PageItem): number =>
    Date.parse(textAt(atPath(resource, 'meta.lastUpdated')) ?? '') || 0
  return [...resources].sort((a, b) => updatedAt(a) - updatedAt(b)).slice(-CHECKED)
}

async function readById(
  server: FhirServer,
  found: PageItem,
): Promise<{ status?: number; resource?: PageItem }> {
  const id = idOf(found) ?? ''
  const { status, data } = await ask(server, `${server.surface.resourceType}/${encodeURIComponent(id)}`)
  const isIt = isJsonObject(data) && idOf(data) === id && member(data, 'resourceType') !== 'Bundle'
  return isIt ? { resource: data } : { status }
}

async function compare(server: FhirServer, found: PageItem): Promise<Finding> {
  const { surface, rowOf } = server
  const { status, resource } = await readById(server, found)
  if (status === 410) return 'differs'
  if (!resource) return status === 404 ? 'not-found' : 'no-answer'
  const [searched, read] = [found, resource].map((one) => textAt(atPath(one, 'meta.versionId')))
  const hasVersions = searched !== undefined && read !== undefined
  if (hasVersions && searched !== read) return 'differs'
  const [row = {}, whole = {}] = withoutPaths(surface, [found, resource].map(rowOf), surface.dropFields)
  const differing = differingColumns(row, whole).filter(
    (field) => !isSubsetted(found) || Object.hasOwn(row, field),
  )
  if (differing.length === 0) return 'agrees'
  // One version cannot be older than itself, so the search shows it otherwise.
  const isListed = differing.some((field) => Object.hasOwn(surface.fieldPaths, field))
  return hasVersions && !isListed ? 'abridged' : 'differs'
}

async function offersRead(server: FhirServer): Promise<boolean> {
  const { data } = await ask(server, 'metadata')
  return listOf(member(data, 'rest'))
    .flatMap((rest) => listOf(member(rest, 'resource')))
    .filter((resource) => member(resource, 'type') === server.surface.resourceType)
    .flatMap((resource) => listOf(member(resource, 'interaction')))
    .some((interaction) => member(interaction, 'code') === 'read')
}

/** A request that the server need not support. */
async function ask({ client, base }: FhirServer, path: string): Promise<{ status?: number; data?: unknown }> {
  try {
    const reply = await client.get({ url: below(base, path) })
    return reply.status === 200 ? { data: jsonOfReply(reply) } : { status: reply.status }
  } catch (error) {
    if (error instanceof UnreadableError) return {}
    throw error
  }
}
