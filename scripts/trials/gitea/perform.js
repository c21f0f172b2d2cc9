// One write of the trial, with its fault if it has one. As a program, it is the COMMAND of `verify-run`:
//   node perform.js JOB.json RESULT.json
import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { withSql } from '../sql.js'
import { spoilers } from './faults.js'
import { api, writes } from './writes.js'

const QUEUE_MS = 2500

export const program = fileURLToPath(import.meta.url)

/** Returns the repairs that take the fault back. */
export async function perform({ app, kind, params, user, fault }) {
  const send = () => api(app, user, ...writes[kind].request(params))
  if (!fault) {
    await send()
    return []
  }
  return withSql(app.dbUrl, async (sql) => {
    const find = async () => (await sql.rows(...spoilers[kind].find(params))).at(-1)
    const old = await find()
    await send()
    // Gitea's queue must find the write whole, so that the fault is the only thing wrong with it.
    if (writes[kind].notifies) await setTimeout(QUEUE_MS)
    await spoilers[kind].faults[fault](sql, { record: await find(), old, user })
    return sql.repairs
  })
}

if (process.argv[1] === program) {
  const [job, result] = process.argv.slice(2)
  writeFileSync(result, JSON.stringify(await perform(JSON.parse(readFileSync(job, 'utf8')))))
}
