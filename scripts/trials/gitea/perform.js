// One write of the trial, with its fault if it has one. As a program, it is the COMMAND of `verify-run`:
//   node perform.js JOB.json RESULT.json
import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import gitea from '../apps/gitea.js'
import { faultsOf, prepareFault } from '../sql-faults.js'
import { api, writes } from './writes.js'

const QUEUE_MS = 2500
/** The last seeded issue, which no write of the trial touches. */
const BYSTANDER = 24

export const program = fileURLToPath(import.meta.url)

/** Returns the repairs that take the fault back. */
export async function perform({ app, kind, n, params, user, fault }) {
  const send = () => api(app, user, ...writes[kind].request(params))
  if (!fault) {
    await send()
    return []
  }
  const [, edit] = faultsOf(gitea, gitea.kinds[kind]).find(([name]) => name === fault)
  const spoil = await prepareFault(app.dbUrl, edit, {
    app,
    kind: gitea.kinds[kind],
    i: params.index ?? n + 1,
    last: BYSTANDER,
    actor: gitea.users[user],
    other: gitea.users[user === 'alice' ? 'bob' : 'alice'],
  })
  await send()
  // Gitea's queue must find the write whole, so that the fault is the only thing wrong with it.
  if (writes[kind].notifies) await setTimeout(QUEUE_MS)
  return spoil()
}

if (process.argv[1] === program) {
  const [job, result] = process.argv.slice(2)
  writeFileSync(result, JSON.stringify(await perform(JSON.parse(readFileSync(job, 'utf8')))))
}
