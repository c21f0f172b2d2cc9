// Four clients of two users write to Gitea at once, through one proxy and under scaffolded checks.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse, stringify } from 'yaml'
import { installApp } from './app.js'
import { repair } from './sql.js'
import { whileListening } from './cli.js'
import { faultsOf, prepareFault } from './sql-faults.js'
import { count, POOL } from './kind.js'
import { startRelay } from './relay.js'
import { CHECK, confirm, countFrom, learn, record, SHADOW, scaffold } from './steps.js'
import { bullets, markdownTable, tally } from './table.js'
import { describe, withApp } from './trial.js'

const CLIENTS = ['alice', 'bob', 'alice', 'bob']
const MIX = ['comment-create', 'issue-create', 'comment-create', 'issue-edit', 'label-create']
const SPOILED_KIND = 'comment-create'
const CLEAN = { bursts: 1, writesPerClient: 50 }
const SPOILED = { writesPerClient: 2 }
const LEAST_SHARE = 0.97
// The report holds no values, so the relay marks a bad write by a status that Gitea does not use.
const MARK = 299
// Gitea salts its hash of a token, and keeps the last eight characters to find it by.
const ACTOR = {
  header: 'Authorization',
  pattern: '^token \\w+(\\w{8})$',
  lookup: 'access_token.uid',
  where: { token_last_eight: { param: 'credential' } },
}

async function scaffoldedRoute(trial, recordings) {
  mkdirSync(trial.dir, { recursive: true })
  await scaffold(trial, await record(trial, recordings))
  const folder = confirm(trial)
  await learn(trial, folder, countFrom(recordings + 1))
  const [route] = parse(readFileSync(join(folder, SHADOW), 'utf8')).routes
  return { ...route, name: trial.name, contract: join(folder, CHECK) }
}

/** All comment on issues 1 to 6, and edit them too. Bad writes start at issue 50. */
/** @returns {Generator<[string, number]>} */
function* traffic() {
  for (const serial of countFrom(1)) {
    const kind = MIX[serial % MIX.length]
    yield [kind, POOL * serial + 1 + (serial % 6)]
  }
}

async function sendBursts({ app, description, kind }, proxy, hooks) {
  const writes = traffic()

  /** It ends with the last verdict, so the pause after it is longer than the recheck. */
  async function burst({ writesPerClient }, badIssue) {
    const client = async (user, index) => {
      for (let sent = 0; sent < writesPerClient; sent++) {
        const isBad = badIssue !== undefined && index === 0 && sent === 1
        const [name, n] = isBad ? [SPOILED_KIND, badIssue] : writes.next().value
        await app.write(name, n, { through: proxy.url, user })
      }
    }
    await Promise.all(CLIENTS.map(client))
    for (let heard = 0; heard < CLIENTS.length * writesPerClient; heard++) await proxy.nextVerdict()
  }

  for (let made = 0; made < CLEAN.bursts; made++) await burst(CLEAN)
  for (const [at, [, fault]] of faultsOf(description, kind).entries()) {
    // Bob's own writes touch his token, so the other user must be one who is not writing.
    const write = {
      app,
      kind,
      i: 50 + at,
      last: POOL,
      actor: description.users.alice,
      other: description.users.admin,
    }
    const apply = await prepareFault(app.dbUrl, fault, write)
    let applied
    hooks.beforeAnswer = async ({ path }) => {
      if (!path.endsWith(`/issues/${write.i}/comments`)) return undefined
      await (applied = apply()).catch(() => {})
      return MARK
    }
    await burst(SPOILED, write.i)
    await repair(app.dbUrl, await applied)
  }
}

async function watchCrowd(trialOf, { keep, recordings }) {
  const routes = []
  for (const name of new Set(MIX)) routes.push(await scaffoldedRoute(trialOf(name), recordings))
  const trial = trialOf(SPOILED_KIND)
  const hooks = {}
  const relay = await startRelay(trial.app.url, (request) => hooks.beforeAnswer?.(request))
  const config = { upstream: relay.url, actor: ACTOR, quiet_s: trial.kind.lateS, routes }
  writeFileSync(join(keep, 'shadow.yaml'), stringify(config))
  try {
    await whileListening(keep, ['shadow', '--config', 'shadow.yaml'], (proxy) =>
      sendBursts(trial, proxy, hooks),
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
  const description = await describe('gitea')
  await installApp('gitea')
  // Only a write-ahead log says which rows were committed together.
  process.env.GITEA_JOURNAL_MODE = 'WAL'
  const checks = await withApp(description, options.keep, (trialOf) => watchCrowd(trialOf, options))
  const clean = checks.slice(0, CLEAN.bursts * CLIENTS.length * CLEAN.writesPerClient)
  const beside = checks.slice(clean.length).filter(({ isBad }) => !isBad)
  const bad = checks.filter(({ isBad }) => isBad)
  const faults = faultsOf(description, description.kinds[SPOILED_KIND])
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
    section: 'crowd',
    data: { clean, beside, bad: bad.map((check, at) => ({ fault: faults[at][0], ...check })) },
    text: [markdownTable(['Writes', 'Sent', ...verdicts], rows), bullets(causes)]
      .filter(Boolean)
      .join('\n\n'),
    exitCode: holds ? 0 : 1,
  }
}
