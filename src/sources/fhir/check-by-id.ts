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
  readonly resourceType: string
  readonly rowOf: (resource: PageItem) => Row
}

type Finding = 'agrees' | 'differs' | 'not-found' | 'no-answer'

/** A search may come from a cache or a lagging index; a read by id comes from the store. */
export async function checkById(server: FhirServer, resources: readonly PageItem[]): Promise<void> {
  const findings = await Promise.all(newest(resources).map((resource) => compare(server, resource)))
  // A server with no read by id also answers 404.
  const gone = findings.includes('not-found') && (findings.includes('agrees') || (await offersRead(server)))
  if (gone || findings.includes('differs')) {
    throw new InconsistentError('the search and a read by id disagree, so the search is stale')
  }
}

function newest(resources: readonly PageItem[]): PageItem[] {
  const updatedAt = (resource: PageItem): number =>
    Date.parse(textAt(atPath(resource, 'meta.lastUpdated')) ?? '') || 0
  return [...resources].sort((a, b) => updatedAt(a) - updatedAt(b)).slice(-CHECKED)
}

async function compare(server: FhirServer, found: PageItem): Promise<Finding> {
  const id = idOf(found) ?? ''
  const { status, data } = await ask(server, `${server.resourceType}/${encodeURIComponent(id)}`)
  if (status === 410) return 'differs'
  if (status === 404) return 'not-found'
  if (!isJsonObject(data) || idOf(data) !== id || member(data, 'resourceType') === 'Bundle')
    return 'no-answer'
  const [searched, read] = [found, data].map((resource) => textAt(atPath(resource, 'meta.versionId')))
  if (searched !== undefined && read !== undefined && searched !== read) return 'differs'
  const subsetted = listOf(atPath(found, 'meta.tag')).some((tag) => member(tag, 'code') === 'SUBSETTED')
  const row = server.rowOf(found)
  const differing = differingColumns(row, server.rowOf(data))
  return differing.some((field) => !subsetted || Object.hasOwn(row, field)) ? 'differs' : 'agrees'
}

async function offersRead(server: FhirServer): Promise<boolean> {
  const { data } = await ask(server, 'metadata')
  return listOf(member(data, 'rest'))
    .flatMap((rest) => listOf(member(rest, 'resource')))
    .filter((resource) => member(resource, 'type') === server.resourceType)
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
