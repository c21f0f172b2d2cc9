// `npm run trial -- --teach`: a whole app from `init` to verdicts, with no file edited. See docs/results.md.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { installApp } from './app.js'
import { readback, whileListening } from './cli.js'
import { count } from './kind.js'
import { startRelay } from './relay.js'
import { repair } from './sql.js'
import { faultsOf, prepareFault } from './sql-faults.js'
import { describe, withApp } from './trial.js'

export const TAUGHT_APPS = ['vendure', 'wordpress', 'gitea']
const EXAMPLES = 4
const CORRECT = 4
const BURST = 4
/** Not in strict turn, or each user would only ever touch the seeded records that are their own. */
const USERS = ['alice', 'bob', 'bob', 'alice']

/** `rounds` writes of each kind. The kinds take turns, and the users are mixed. */
function mixed(kinds, rounds) {
  return Array.from({ length: rounds }, (_, round) =>
    kinds.map((name, at) => ({ name, user: USERS[(round + at) % USERS.length] })),
  ).flat()
}

/** Each write takes a seeded record that no earlier write of its kind took, counting from `first`. */
export async function teachApp({
  app,
  description,
  pool,
  dir,
  kinds = Object.keys(description.kinds),
  first = 1,
}) {
  const used = new Map()
  const nextNumber = (name) => used.set(name, (used.get(name) ?? first - 1) + 1).get(name)
  mkdirSync(dir, { recursive: true })
  await readback(dir, ['init', '--upstream', app.url, '--db', app.dbUrl])
  const startedAt = performance.now()
  await whileListening(dir, ['teach'], async ({ url }) => {
    for (const { name, user } of mixed(kinds, EXAMPLES))
      await app.write(name, nextNumber(name), { through: url, user })
  })
  const teachS = Math.round((performance.now() - startedAt) / 1000)
  const approvals = JSON.parse((await readback(dir, ['approve', '--all', '--by', 'trial', '--json'])).stdout)
  const writes = await judgeMixed({ app, description, pool, dir, kinds, nextNumber })
  const burst = await whileListening(dir, ['shadow', '--out', 'burst'], async (proxy) => {
    const steps = mixed(kinds, BURST)
    for (const { name, user } of steps) await app.write(name, nextNumber(name), { through: proxy.url, user })
    const verdicts = []
    while (verdicts.length < steps.length) verdicts.push(await proxy.nextVerdict())
    return verdicts
  })
  return { app: description.name, kinds: kinds.length, teachS, ...approvals, writes, burst }
}

/** Correct and spoiled writes of all kinds in turn, under one shadow. Each waits for the verdict on the one before. */
async function judgeMixed({ app, description, pool, dir, kinds, nextNumber }) {
  const faults = kinds.map((name) =>
    faultsOf(description, description.kinds[name]).filter(([, edit]) => edit),
  )
  const correct = mixed(kinds, CORRECT)
  const plan = Array.from({ length: Math.max(...faults.map(({ length }) => length)) }, (_, round) =>
    kinds.flatMap((name, at) => [
      ...(round % 2 === 0 ? correct.slice((round / 2) * kinds.length + at).slice(0, 1) : []),
      ...(faults[at][round] ? [{ name, user: 'alice', fault: faults[at][round] }] : []),
    ]),
  ).flat()
  /** @type {(() => Promise<unknown>) | undefined} */
  let beforeAnswer
  const relay = await startRelay(app.url, async () => void (await beforeAnswer?.()))

  async function perform(proxy, { name, user, fault }) {
    const n = nextNumber(name)
    const { alice: actor, bob: other } = description.users
    const about = { app, kind: description.kinds[name], i: n, last: pool, actor, other }
    const apply = fault && (await prepareFault(app.dbUrl, fault[1], about))
    /** @type {Promise<unknown[]> | undefined} */
    let applied
    beforeAnswer = apply && (() => (applied ??= apply()).catch(() => {}))
    await app.write(name, n, { through: proxy.url, user })
    const repairs = await applied
    const verdict = await proxy.nextVerdict()
    if (repairs) await repair(app.dbUrl, repairs)
    return { kind: name, user, fault: fault?.[0], ...verdict }
  }
  try {
    return await whileListening(dir, ['shadow', '--upstream', relay.url], async (proxy) => {
      const writes = []
      for (const step of plan) writes.push(await perform(proxy, step))
      return writes
    })
  } finally {
    relay.stop()
  }
}

export function teachText(results) {
  const counts = (writes) =>
    ['CONFIRMED', 'UNCERTAIN', 'REFUTED'].map((verdict) => count(writes, verdict)).join(' / ')
  const rows = results.map(({ app, kinds, approved, left, teachS, writes, burst }) => {
    const [bad, correct] = [writes.filter(({ fault }) => fault), writes.filter(({ fault }) => !fault)]
    return `| ${app} | ${kinds} | ${approved.length + left.length} | ${approved.length} | ${counts(correct)} | ${counts(bad)} | ${counts(burst)} | ${teachS} s |`
  })
  const findings = results.flatMap(({ app, left, writes, burst }) => [
    ...burst
      .filter(({ verdict, reason }) => verdict !== 'CONFIRMED' && !reason?.startsWith('no route'))
      .map(({ verdict, reason }) => `- ${app}, with no pause: ${verdict} ${reason}`),
    ...left.map(({ name, why }) => `- ${app}: ${name} was left, since ${why}`),
    ...writes
      .filter(
        ({ fault, verdict, reason }) =>
          Boolean(fault) === (verdict === 'CONFIRMED') && !reason?.startsWith('no route'),
      )
      .map(({ kind, fault, verdict, reason }) =>
        `- ${app}/${kind}, ${fault ?? 'correct'}: ${verdict} ${reason ?? ''}`.trimEnd(),
      ),
  ])
  const head = [
    '| App | Kinds | Found | Approved | Correct writes | Bad writes | Correct, with no pause | `teach` |',
    `|${' --- |'.repeat(8)}`,
  ]
  return [...head, ...rows, ...(findings.length > 0 ? ['', ...new Set(findings)] : [])].join('\n')
}

export async function runTeaching({ taught, keep }) {
  const results = []
  for (const name of taught) {
    await installApp(name)
    results.push(
      await withApp(await describe(name), keep, (trialOf) =>
        teachApp({ ...trialOf(''), dir: join(keep, name) }),
      ),
    )
  }
  const isWrong = ({ fault, verdict }) => Boolean(fault) === (verdict === 'CONFIRMED')
  return {
    section: 'teach',
    data: { results },
    text: teachText(results),
    exitCode: results.some(({ writes, burst }) => [...writes, ...burst].some(isWrong)) ? 1 : 0,
  }
}
