import { getStatus, indexSearchParameterBundle, indexStructureDefinitionBundle } from '@medplum/core'
import { readJson } from '@medplum/definitions'
import { FhirRouter, MemoryRepository } from '@medplum/fhir-router'
import { json } from 'node:stream/consumers'
import { httpServer, reply } from '../support/http.js'

indexStructureDefinitionBundle(readJson('fhir/r4/profiles-types.json'))
indexStructureDefinitionBundle(readJson('fhir/r4/profiles-resources.json'))
indexSearchParameterBundle(readJson('fhir/r4/search-parameters.json'))

/** Medplum's FHIR server on loopback. `server.spoil(resource)` edits each resource on its way into the store. */
export async function medplum() {
  const [router, repo] = [new FhirRouter(), new MemoryRepository()]
  const server = { repo, spoil: () => {} }
  for (const method of ['createResource', 'updateResource']) {
    const store = repo[method].bind(repo)
    repo[method] = (given, ...rest) => {
      const resource = structuredClone(given)
      server.spoil(resource)
      return store(resource, ...rest)
    }
  }
  const { url } = await httpServer(async ({ url: { pathname, search }, method, headers }, { req }) => {
    const body = method === 'GET' ? undefined : await json(req)
    const path = pathname.replace(/^\/fhir\/?/, '') + search
    const request = { method, url: path, pathname: '', params: {}, query: {}, headers, body }
    const [outcome, resource] = await router.handleRequest(request, repo)
    return reply(resource ?? outcome, {
      status: getStatus(outcome),
      headers: { 'content-type': 'application/fhir+json' },
    })
  })
  return Object.assign(server, { url })
}
