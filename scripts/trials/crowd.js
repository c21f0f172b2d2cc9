// Four clients of two users write to one app at once, through one proxy.
//
// A file in crowds/ describes an app's crowd:
//   mix       the kinds of write, which are sent in turn
//   spoiled   for each kind that faults spoil, a text that only its `n`th request holds in its path or body
//   prepare   `(trialOf, options)` makes the checks, and gives the keys of shadow.yaml
//   env       variables for the app's script
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { stringify } from 'yaml'
import { installApp } from './app.js'
import { repair } from './sql.js'
import { whileListening } from './cli.js'
import gitea from './crowds/gitea.js'
import vendure from './crowds/vendure.js'
import { faultsOf, prepareFault } from './sql-faults.js'
import { count, POOL } from './kind.js'
import { startRelay } from './relay.js'
import { countFrom } from './steps.js'
import { bullets, markdownTable, tally } from './markdown.js'
import { describe, withApp } from './trial.js'

export const CROWDS = { gitea, vendure }

const CLIENTS = ['alice', 'bob', 'alice', 'bob']
const WRITES_PER_CLIENT = { clean: 50, spoiled: 2 }
// Just after a crowd, a window opens at the latest poll. It would hold the repair, which would hide a missed fault.
const UNHELD_MS = 2000
const LEAST_SHARE = 0.97
// The report holds no values, so the relay marks a bad write by a status that no app uses.
const MARK = 299

/**
 * All write to the records 1 to 6, so edits clash.
 * @returns {Generator<[string, number]>}
 */
function* traffic(mix) {
  for (const serial of countFrom(1)) yield [mix[serial % mix.length], POOL * serial + 1 + (serial % 6)]
}

/** Bad writes start at record 50. */
function badWrites(description, { spoiled }) {
  return Object.keys(spoiled).flatMap((name) =>
    faultsOf(description, description.kinds[name]).flatMap(([fault, edit], at) =>
      edit ? [{ name, fault, edit, i: 50 + at }] : [],
    ),
  )
}

async function sendBursts({ app, description }, crowd, proxy, hooks) {
  const writes = traffic(crowd.mix)

  /** It ends with the last verdict, so the pause after it is longer than the recheck. */
  async function burst(writesPerClient, bad) {
    const client = async (user, index) => {
      for (let sent = 0; sent < writesPerClient; sent++) {
        const [name, n] = bad && index === 0 && sent === 1 ? [bad.name, bad.i] : writes.next().value
        await app.write(name, n, { through: proxy.url, user })
      }
    }
    await Promise.all(CLIENTS.map(client))
    for (let heard = 0; heard < CLIENTS.length * writesPerClient; heard++) await proxy.nextVerdict()
  }

  await burst(WRITES_PER_CLIENT.clean)
  for (const bad of badWrites(description, crowd)) {
    const { name, edit, i } = bad
    // Bob's own writes touch his token, so the other user must be one who is not writing.
    const { alice: actor, admin: other } = description.users
    const write = { app, kind: description.kinds[name], i, last: POOL, actor, other }
    const apply = await prepareFault(app.dbUrl, edit, write)
    let applied
    hooks.beforeAnswer = async ({ path, body }) => {
      if (!`${path} ${body}`.includes(crowd.spoiled[name](i))) return undefined
      await (applied = apply()).catch(() => {})
      return MARK
    }
    await burst(WRITES_PER_CLIENT.spoiled, bad)
    await repair(app.dbUrl, await applied)
    await sleep(UNHELD_MS)
  }
}

async function watchCrowd(crowd, trialOf, options) {
  const { keep } = options
  const config = await crowd.prepare(trialOf, options)
  const trial = trialOf(crowd.mix[0])
  const hooks = {}
  const relay = await startRelay(trial.app.url, (request) => hooks.beforeAnswer?.(request))
  writeFileSync(join(keep, 'shadow.yaml'), stringify({ ...config, upstream: relay.url }))
  try {
    await whileListening(keep, ['shadow', '--config', 'shadow.yaml'], (proxy) =>
      sendBursts(trial, crowd, proxy, hooks),
    )
  } finally {
    relay.stop()
  }
  const { items } = JSON.parse(readFileSync(join(keep, 'shadow-report', 'report.json'), 'utf8'))
  return items
    .map(({ kind, final, reasons, writes: [{ seq, status }] }) => ({
      seq,
      kind,
      verdict: final,
      reasons,
      isBad: status === MARK,
    }))
    .sort((a, b) => a.seq - b.seq)
}

export async function runCrowd(options) {
  const name = options.crowd
  const [description, crowd] = [await describe(name), CROWDS[name]]
  await installApp(name)
  Object.assign(process.env, crowd.env)
  const checks = await withApp(description, options.keep, (trialOf) => watchCrowd(crowd, trialOf, options))
  const clean = checks.slice(0, CLIENTS.length * WRITES_PER_CLIENT.clean)
  const beside = checks.slice(clean.length).filter(({ isBad }) => !isBad)
  const bad = checks.filter(({ isBad }) => isBad)
  const faults = badWrites(description, crowd)
  if (bad.length !== faults.length)
    throw new Error(`${bad.length} of ${faults.length} bad writes got a verdict`)

  const groups = { Correct: clean, Bad: bad, "Correct, in a bad write's burst": beside }
  const verdicts = ['CONFIRMED', 'UNCERTAIN', 'REFUTED']
  const rows = Object.entries(groups).map(([name, own]) => [
    name,
    own.length,
    ...verdicts.map((one) => count(own, one)),
  ])
  const causes = tally(
    clean
      .filter(({ verdict }) => verdict !== 'CONFIRMED')
      .map(({ kind, verdict, reasons }) => `${kind} ${verdict}: ${reasons[0]}`),
  )
  const holds =
    count(clean, 'CONFIRMED') >= LEAST_SHARE * clean.length &&
    count([...clean, ...beside], 'REFUTED') === 0 &&
    count(bad, 'CONFIRMED') === 0
  return {
    section: `crowd on ${name}`,
    data: { clean, beside, bad: bad.map((check, at) => ({ fault: faults[at].fault, ...check })) },
    text: [markdownTable(['Writes', 'Sent', ...verdicts], rows), bullets(causes)]
      .filter(Boolean)
      .join('\n\n'),
    exitCode: holds ? 0 : 1,
  }
}
