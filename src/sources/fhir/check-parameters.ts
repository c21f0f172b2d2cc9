import { UnreadableError } from '../../model/errors.js'
import { isJsonObject } from '../../model/json.js'
import type { Client } from '../http/client.js'
import { jsonOfReply } from '../http/json-of-reply.js'
import { atPath, listOf, member, textAt } from '../http/json-parts.js'
import { type PageItem, idOf } from '../http/read-pages.js'
import { RESULT_PARAMETER, type Search } from './parse-bundle.js'

/** These parameters cannot be probed, because a value that no record holds does not empty their result. */
const NEGATED = /:(not|not-in|missing)$/
const REFUSED = [400, 404, 422]

/**
 * Where no self link lists the parameters that the server used, each needs other evidence: every match
 * holds its value, or a search for a value that nothing holds finds none of them.
 */
export async function checkParameters(
  client: Client,
  search: Search,
  matches: readonly PageItem[],
): Promise<void> {
  const ids = new Set(matches.map(idOf))
  for (const name of search.parameters) {
    const value = search.url.searchParams.get(name) ?? ''
    if (RESULT_PARAMETER.test(name) || NEGATED.test(name)) continue
    if (matches.every((resource) => holds(elementOf(resource, name), value))) continue
    const url = new URL(search.url)
    url.searchParams.set(name, /^([a-z]{2})?\d{4}-\d\d/.test(value) ? '1001-01-01' : '999999937')
    const reply = await client.get({ url })
    // A server that refuses the value has read the parameter.
    if (REFUSED.includes(reply.status)) continue
    const found = listOf(member(jsonOfReply(reply), 'entry'))
    if (found.some((entry) => ids.has(textAt(atPath(entry, 'resource.id'))))) {
      throw new UnreadableError(
        `the server ignored the search parameter "${name}": it finds the same resources for another value`,
      )
    }
  }
}

/** Most parameters are named after the element that they search. */
function elementOf(resource: PageItem, parameter: string): unknown {
  const name = parameter.replace(/^_|:.*/g, '')
  return member(resource, name) ?? (name === 'patient' ? member(resource, 'subject') : undefined)
}

function holds(data: unknown, value: string): boolean {
  if (Array.isArray(data) || isJsonObject(data)) return Object.values(data).some((part) => holds(part, value))
  const text = textAt(data)
  return text !== undefined && (text === value || text.endsWith(`/${value}`))
}
