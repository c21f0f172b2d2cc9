import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { parse } from 'yaml'
import { startFixture } from '../../src/prove/fixtures/start-fixture.js'
import { loadContract, recordThroughProxy, scaffoldVerifier, verify } from '../../src/index.js'
import { project, root } from '../support/cli.js'

export const samples = join(root, '../shared/samples/openadapt')
export const hasSamples = existsSync(samples)

export const ENCOUNTER = { patient_id: 'p1', type: 'Triage', note: 'Mild fever since Monday' }

export async function send(url, method = 'GET', body = undefined, headers = {}) {
  const reply = await fetch(url, {
    method,
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json', ...headers },
  })
  await reply.text()
}

export async function fixture(name) {
  const app = await startFixture(name)
  onTestFinished(() => app.close())
  app.reset({ seedConcurrent: true })
  return app
}

/** An app on loopback. `answer({method, url, body, headers})` gives JSON, or a number for a bare status. */
export async function jsonApp(answer) {
  const server = createServer(async (request, response) => {
    const sent = await text(request)
    const { method, headers } = request
    const result = await answer({
      method,
      headers,
      url: new URL(request.url, 'http://app'),
      body: sent ? JSON.parse(sent) : {},
    })
    response.writeHead(typeof result === 'number' ? result : 200, { 'content-type': 'application/json' })
    response.end(JSON.stringify(typeof result === 'number' ? {} : (result ?? {})))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return `http://127.0.0.1:${server.address().port}`
}

/** Records what `save` sends to the proxy, and gives the folder. */
export async function record(upstream, save, options = {}) {
  const out = join(project(), 'rec')
  await recordThroughProxy({ out, upstream, settleS: 0.01, ...options }, save)
  return out
}

export function recordEncounter(app, reads = [], options = {}) {
  const save = async (proxy) => {
    await send(`${proxy}/api/encounter`, 'POST', ENCOUNTER)
    for (const path of reads) await send(proxy + path)
  }
  return record(app.url, save, options)
}

/** A recording in OpenAdapt's format. Each request is `[method, url, body or reply, more keys]`. */
export function written(requests, { params = {}, events = [] } = {}) {
  const dir = join(project(), 'rec')
  mkdirSync(dir)
  const lines = requests.map(([method, path, data, more], at) => ({
    seq: at + 1,
    t: at + 1,
    method,
    url: new URL(path, 'http://127.0.0.1:9').href.replaceAll('%3C', '<').replaceAll('%3E', '>'),
    status: 200,
    ...(method === 'GET'
      ? { response_text: JSON.stringify(data) }
      : { request_type: 'application/json', body: JSON.stringify(data) }),
    ...more,
  }))
  const jsonl = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join('')
  writeFileSync(join(dir, 'meta.json'), JSON.stringify({ id: 'rec', app_url: 'http://127.0.0.1:9/', params }))
  writeFileSync(join(dir, 'events.jsonl'), jsonl(events.map((event, i) => ({ i, ...event }))))
  const head = { schema: 'openadapt.network-capture/1', exchanges: lines.length }
  if (lines.length > 0) writeFileSync(join(dir, 'network.jsonl'), jsonl([head, ...lines]))
  return dir
}

export function outputOf(dir) {
  const read = (name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), 'utf8') : undefined)
  const [text, shadow] = [read('record_check.proposed.yaml'), read('shadow.proposed.yaml')]
  const proof = JSON.parse(read('record_check.proof.json'))
  return {
    dir,
    file: join(dir, 'record_check.proposed.yaml'),
    text,
    check: parse(text),
    shadow: shadow && parse(shadow),
    proof,
  }
}

export async function scaffold(dirs, options = {}) {
  await scaffoldVerifier([dirs].flat(), options)
  return outputOf([dirs].flat()[0])
}

/** Each fault class with its distinct results. */
export function resultsOf({ faults }) {
  const results = (name) => [
    ...new Set(faults.filter(({ fault }) => fault === name).map(({ result }) => result)),
  ]
  return Object.fromEntries(faults.map(({ fault }) => [fault, results(fault).join(', ')]))
}

export const ALL_CAUGHT = {
  ok: 'clean pass',
  no_persist: 'caught',
  partial: 'caught',
  duplicate: 'caught',
  wrong_record: 'caught',
  stale: 'caught',
  collateral_unaudited: 'caught',
  changed: 'caught',
  deleted: 'caught',
}

/** Approves the check as a person does, and gives a function that judges a real write with it. */
export async function approved({ file, text }) {
  writeFileSync(file, text.replace(/^.*needs_operator_confirmation.*\n/gm, ''))
  const loaded = await loadContract(file)
  const contract = {
    ...loaded,
    effects: loaded.effects.map((effect) => ({ ...effect, timeoutS: 0.05 })),
    database: loaded.database && { ...loaded.database, settleS: 0.01 },
  }
  return async (params, write, actor = undefined) =>
    (await verify(contract, { params, actor }, write)).verdict
}
