import { bundle, httpServer, reply } from '../support/http.js'
import { check, param } from './check.js'

export const observation = (id, patient, valueString, more = {}) => ({
  resourceType: 'Observation',
  id,
  subject: { reference: `Patient/${patient}` },
  valueString,
  ...more,
})

/** Observations behind a search by patient and a read by id. A test may replace `search`. */
export async function fhirApp(resources = [observation('a', 7, 'old')]) {
  const server = await httpServer((request) => {
    if (request.url.pathname === '/Observation') return app.search(request)
    return (
      app.resources.find(({ id }) => request.url.pathname === `/Observation/${id}`) ??
      reply({}, { status: 404 })
    )
  })
  const app = {
    resources,
    search({ url }) {
      const patient = `Patient/${url.searchParams.get('patient')}`
      const found = app.resources.filter(({ subject }) => subject.reference === patient)
      return structuredClone(bundle(found, { total: found.length, self: url.href }))
    },
    add: (...fields) => app.resources.push(observation(...fields)),
    check(write, { match = { note: param('note') }, params = { note: 'calm' }, effect, ...keys } = {}) {
      const verifier = {
        kind: 'fhir',
        base_url: server.url,
        search_params: { patient: '7' },
        timeout_s: 30,
        ...keys,
      }
      const effects = [{ kind: 'record_written', count_new_only: true, match, ...effect }]
      return check({ verifier, effects }, params, write)
    },
  }
  return app
}
