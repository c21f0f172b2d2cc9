import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { startFixture } from '../../src/prove/fixtures/start-fixture.js'

export const saved = { patient_id: 'p1', type: 'Triage', note: 'Sore knee since Monday' }

export async function fixture(name = 'mockmed') {
  const app = await startFixture(name)
  onTestFinished(() => app.close())
  app.reset({ seedConcurrent: true })
  return app
}

export const contractText = (app, more = '') => `
verifier: {kind: rest, base_url: "${app.url}", records_path: /api/db, records_key: records}
pinned: {type: Triage}
effects:
  - kind: record_written
    count_new_only: true
    timeout_s: 0.05
    match: {patient_id: {param: patient_id}, type: Triage, note: {param: note}}
${more}`

export const contractFor = (app, more) =>
  parseContract(contractText(app, more), { file: 'verify.yaml', env: {} })

export const post = (url, body, more = {}) => ({
  method: 'POST',
  url,
  status: 200,
  ...(Array.isArray(body)
    ? { form: body }
    : { request_type: 'application/json', body: typeof body === 'string' ? body : JSON.stringify(body) }),
  ...more,
})

export const recordingOf = (exchanges, params = {}, events = []) => ({
  dir: 'rec',
  meta: { id: 'rec', createdAt: '', params, secretParams: [] },
  events,
  exchanges: exchanges.map((exchange, at) => ({ seq: at + 1, t: at, ...exchange })),
  warnings: [],
})

/** A server that keeps what it is sent. `answer` gets the response, and the request with its body. */
export async function server(answer = (response) => response.end('{}')) {
  const got = []
  const http = createServer(async (request, response) => {
    const { method, url, headers } = request
    const seen = { method, url, headers, body: await text(request) }
    if (method !== 'GET') got.push(seen)
    answer(response, seen)
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    http.closeAllConnections()
    http.close()
  })
  return { url: `http://127.0.0.1:${http.address().port}`, got }
}
