import { type Expression, within } from '../../contract/expression.js'
import type { FhirSurface } from '../../contract/surface.js'
import { UnreadableError } from '../../model/errors.js'
import { cell, type Row, textOf, type Value } from '../../model/value.js'
import { below, credentialsIn, parseBaseUrl } from '../http/address.js'
import { Client } from '../http/client.js'
import { readPages, untilConsistent } from '../http/read-pages.js'
import { secret } from '../http/secret.js'
import { checkById } from './check-by-id.js'
import { checkParameters } from './check-parameters.js'
import { parseBundle } from './parse-bundle.js'
import { rowReader } from './resource-row.js'

/** A row for every resource that the search matches. Throws `UnreadableError`. */
export async function readFhir(
  surface: FhirSurface,
  values: Readonly<Record<string, Value>>,
): Promise<Row[]> {
  const { resourceType, timeoutS, verifyTls } = surface
  const base = parseBaseUrl(surface.baseUrl)
  const search = {
    url: searchUrl(base, surface, values),
    resourceType,
    parameters: Object.keys(values),
    complete: surface.complete,
  }
  const rowOf = rowReader(surface)
  const token = surface.accessTokenEnv === undefined ? surface.accessToken : secret(surface.accessTokenEnv)
  const headers = {
    accept: 'application/fhir+json, application/json;q=0.9',
    prefer: 'handling=strict',
    ...surface.headers,
    ...(token ? { authorization: `Bearer ${token}` } : credentialsIn(base)),
  }
  const client = new Client({ base, headers, timeoutS, verifyTls })
  try {
    return await untilConsistent(async () => {
      let listsParameters = false
      const resources = await readPages(client, search.url, (reply, earlier) => {
        const page = parseBundle(search, reply, earlier)
        if (earlier.length === 0) listsParameters = page.listsParameters
        return page
      })
      if (!listsParameters) await checkParameters(client, search, resources)
      return (await checkById({ client, base, surface, rowOf }, resources)).map(rowOf)
    })
  } finally {
    await client.close()
  }
}

const SYSTEM_AND_CODE = /^(https?:\/\/|urn:)[^|\s]+\|[^|]+$/

function searchUrl(base: URL, surface: FhirSurface, values: Readonly<Record<string, Value>>): URL {
  const names = new Set([...Object.keys(surface.searchParams), ...Object.keys(values)])
  const terms = [...names].map((name) => {
    const text = textOf(cell(values, name) ?? '')
    // A server ignores an empty parameter, and would answer with everybody's records.
    if (text === '') throw new UnreadableError(`the search parameter "${name}" has no value`)
    const value = escaped(text, cell(surface.searchParams, name))
    return `${encodeURIComponent(name).replaceAll('%3A', ':')}=${encodeURIComponent(value)}`
  })
  return below(base, `${surface.resourceType}?${terms.join('&')}`)
}

/** Separators that the contract itself spells are search syntax; those that a param brings are data. */
function escaped(text: string, expression: Expression | undefined): string {
  const literals = (expression ? within(expression) : []).map((part) =>
    part.is === 'literal' ? textOf(part.value ?? '') : '',
  )
  const syntax = literals.join('') + (SYSTEM_AND_CODE.test(text) ? '|' : '')
  return text.replace(/[\\,$|]/g, (character) => (syntax.includes(character) ? character : `\\${character}`))
}
