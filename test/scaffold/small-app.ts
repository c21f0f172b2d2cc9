import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished } from 'vitest'
import { loadShadowConfig, startShadow } from '../../src/index.js'
import { project } from '../support/cli.js'
import { fill } from './infer/app.js'
import { record, scaffold } from './scaffolding.js'

/** A request is `{method, path, headers}` with one of `json`, `form` and `text`. `next` gives the one that follows, from its reply. */
export async function send(
  base,
  { method = 'POST', path = '/save', headers = {}, json, form, text: raw, next },
) {
  const body = form ? new URLSearchParams(form) : json === undefined ? raw : JSON.stringify(json)
  const reply = await (await fetch(base + path, { method, headers, body, redirect: 'manual' })).text()
  if (next) await send(base, await next(reply.startsWith('<') ? reply : JSON.parse(reply)))
}

/**
 * An app that is a SQLite schema and one `handle(request, sql)`, taken through the product as a user would take it.
 * The request has `json`, `form`, `text`, `path`, `query` and `headers`, and the `bug` of a bad write.
 * `handle` may return the reply's `{status, body}`, or a `{page}` of HTML.
 */
export async function smallApp(schema, handle) {
  const file = join(project(), 'app.db')
  const db = new Sqlite(file)
  db.pragma('journal_mode = WAL')
  db.exec(schema)
  const sql = (statement, ...values) => Number(db.prepare(statement).run(values).lastInsertRowid)
  let bug
  const server = createServer(async (request, response) => {
    const body = await text(request)
    const { pathname: path, searchParams: query } = new URL(request.url, 'http://app')
    const json = /^[{[]/.test(body) ? JSON.parse(body) : undefined
    const reply = handle(
      { json, form: new URLSearchParams(body), text: body, path, query, headers: request.headers, bug },
      sql,
    )
    response.writeHead(reply?.status ?? 200, {
      'content-type': reply?.page ? 'text/html' : 'application/json',
    })
    response.end(reply?.page ?? JSON.stringify(reply?.body ?? {}))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
    db.close()
  })
  const upstream = `http://127.0.0.1:${server.address().port}`

  /** Sends each request through shadow, alone in its window, and gives the items. */
  async function shadowed(configFile, requests) {
    let checked
    const config = await loadShadowConfig(configFile, { listen: 0, quietS: 0.02, holdMs: 20_000 })
    const shadow = await startShadow({ config, out: project(), onChecked: () => checked() })
    for (const request of requests) {
      bug = request.bug
      await Promise.all([new Promise((resolve) => (checked = resolve)), send(shadow.url, request)])
    }
    bug = undefined
    return (await shadow.stop()).items
  }

  return {
    /** Records and scaffolds. `live(...requests)` approves the check, or the edited text given to `approve`. */
    async generate(...saves) {
      const dirs = []
      for (const save of saves)
        dirs.push(await record(upstream, (proxy) => send(proxy, save), { db: `sqlite:${file}`, actor: '1' }))
      const output = await scaffold(dirs)
      const approve = (check = output.text) =>
        writeFileSync(output.file, check.replace(/^.*needs_operator_confirmation.*\n/gm, ''))
      approve()
      const live = (...requests) => shadowed(join(output.dir, 'shadow.proposed.yaml'), requests)
      return { ...output, dirs, approve, live, questions: Object.keys(output.check.open_questions ?? {}) }
    },
    /** Judges requests under a hand-written contract, less its verifier, and a route's further keys. */
    under(contract, route, ...requests) {
      const dir = project({
        'check.yaml': `verifier: {kind: database, url: "sqlite:${file}"}\n${contract}`,
        'shadow.yaml': JSON.stringify({
          upstream,
          actor: '1',
          routes: [{ write: 'POST /save', contract: 'check.yaml', ...route }],
        }),
      })
      return shadowed(join(dir, 'shadow.yaml'), requests)
    },
  }
}

/** Each item's verdict, with the code of its first reason. */
export const outcomes = (items) =>
  items.map(({ final, reason_codes: [code] }) => [final, code ?? []].flat().join(' '))
export const bad = (request, bug = true) => ({ ...request, bug })

/** A table with an `id`, and `rows` rows in which `n` counts from 1. */
export const table = (name, columns, rows = 0, values = '') =>
  `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, ${columns}); ${rows ? fill(name, rows, values) : ''};`

/** Records the first three requests, and gives the outcomes of the others. */
export async function judged(schema, handle, requests) {
  const check = await (await smallApp(schema, handle)).generate(...requests.slice(0, 3))
  expect(check.check.open_questions ?? {}).toEqual({})
  return outcomes(await check.live(...requests.slice(3)))
}
