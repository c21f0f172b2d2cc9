// One kind of write through the whole trial.
import { mkdirSync } from 'node:fs'
import { everyRow, repair } from './sql.js'
import { whileListening } from './cli.js'
import { FAULTS, faultsOf, prepareFault } from './sql-faults.js'
import { startRelay } from './relay.js'
import { tryUndo } from './undo.js'
import { confirm, countFrom, LEARNERS, learn, proxyFlags, record, scaffold, writeAlone } from './steps.js'

const WRITERS = { alice: 7, bob: 3 }
const total = (counts) => counts.alice + counts.bob

export const CORRECT_WRITES = total(WRITERS)
/** A record for each write of a run, as many again for the crowd, and one that no write touches. */
export const POOL = 9 + 2 * (total(LEARNERS) + CORRECT_WRITES + FAULTS.length) + 1

export const count = (checks, verdict) => checks.filter((check) => check.verdict === verdict).length

/** What stops a kind is kept in `error`, beside what had been measured by then. */
export async function runKind(trial, recordings) {
  const result = { app: trial.description.name, kind: trial.name, runs: [] }
  const numbers = countFrom(recordings + 1)
  mkdirSync(trial.dir, { recursive: true })
  try {
    result.scaffold = await scaffold(trial, await record(trial, recordings))
    const { questions } = result.scaffold
    const run = { answered: questions.length > 0, excuses: [], correct: [], faults: [] }
    result.runs.push(run)
    const folder = confirm(trial, questions)
    run.excuses = await learn(trial, folder, numbers, run.answered)
    await shadow(trial, folder, numbers, run)
  } catch (error) {
    result.error = error.message
  }
  return result
}

/** The scaffold's config names one actor, so each user gets a run of `shadow`. */
async function shadow(trial, folder, numbers, run) {
  const { app, description, name, kind, pool } = trial
  let beforeAnswer, beforeSending
  const relay = await startRelay(
    app.url,
    async () => void (await beforeAnswer?.()),
    async () => void (await beforeSending?.()),
  )
  const asUser = (user, work) =>
    whileListening(
      folder,
      ['shadow', ...proxyFlags(trial, user), '--upstream', relay.url, '--out', user, '--keep-recordings'],
      async (proxy) => {
        run.correct.push(...(await writeAlone(trial, proxy, user, WRITERS[user], numbers)))
        await work?.(proxy)
      },
    )

  async function spoil(proxy, fault) {
    const n = numbers.next().value
    const { alice: actor, bob: other } = description.users
    const apply = await prepareFault(app.dbUrl, fault, { app, kind, i: n, last: pool, actor, other })
    /** @type {Promise<unknown[]>} */
    let applied
    // A script may load a page first, and what that moves is no part of the write.
    /** @type {string[] | undefined} */
    let before
    beforeSending = async () => (before ??= trial.undoes && (await everyRow(app.dbUrl)))
    beforeAnswer = () => (applied ??= apply()).catch(() => {})
    await app.write(name, n, { through: proxy.url, user: 'alice' })
    const repairs = await applied
    const check = await proxy.nextVerdict()
    const undo = before && (await tryUndo(app.dbUrl, folder, 'alice', before))
    if (!undo?.isUndone) await repair(app.dbUrl, repairs)
    return { n, rowsMoved: repairs.length, ...check, undo }
  }

  try {
    await asUser('bob')
    await asUser('alice', async (proxy) => {
      for (const [fault, edit] of faultsOf(description, kind)) {
        const check = edit ? await spoil(proxy, edit).catch(named(fault)) : { verdict: 'n/a' }
        run.faults.push({ fault, ...check })
      }
    })
  } finally {
    relay.stop()
  }
}

const named = (fault) => (error) => {
  throw new Error(`${fault}: ${error.message}`, { cause: error })
}
