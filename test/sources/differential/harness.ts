import fc from 'fast-check'
import { expect } from 'vitest'
import { mergePeriods } from '../../../src/model/merge-periods.js'
import { inOrder, scenarios, stage } from '../../support/random-writes.js'
import { sourceOf } from '../shared/watching.js'
import { dice } from './dice.js'
import { expectTransactions } from './transactions.js'
import {
  dialects,
  LEDGERS,
  loseConnections,
  redefinitions,
  schema,
  transaction,
  upheaval,
} from './workload.js'
import { writer } from './writers.js'

// Runs a method beside the scan, in rounds that begin and end with the app at rest. In a busy round, the
// method takes its snapshots amid concurrent writers, and their sum must be the scan's one period.

const WINDOWS = Number(process.env.READBACK_WINDOWS ?? 170)
const SEED = Number(process.env.READBACK_SEED ?? 20_270_206)
const ROUNDS_PER_SCHEMA = 12

/** A test's timeout. */
export const PATIENCE_MS = 120_000 + 500 * WINDOWS

/**
 * Fails on the first wrong window, and returns the tally. `app` is an empty `database(…)`; `name` is the
 * `Method.name`, or a pattern for it, that most windows must have; `sessionSql` runs on each of the
 * app's connections; `upkeep` replaces the engine's list; `listed` is the least share of windows that must list
 * their transactions; `schemaSql` alters the tables before the first window.
 */
export async function runAgainstScan(
  app,
  { method, name, sessionSql = '', schemaSql, upkeep, listed = 0, seed = SEED, windows = WINDOWS },
) {
  const { engine } = app
  const roll = dice(seed)
  const [admin, modeller, ...others] = await Promise.all([1, 2, 3, 4].map(() => writer(app, sessionSql)))
  await admin.exec(schema(engine))
  if (schemaSql) await admin.exec(schemaSql)
  const [source, oracle] = [await sourceOf(app, method), await sourceOf(app, 'scan')]
  const redefine = redefinitions(engine)
  const tally = {
    windows: 0,
    fast: 0,
    changes: 0,
    tables: 0,
    gaps: 0,
    listed: 0,
    transactions: 0,
    unprovokedGaps: [],
  }
  let watch = await source.watch()
  const scan = await oracle.watch()
  let model

  const restage = async () => {
    const [scenario] = fc.sample(scenarios, { seed: roll.below(2 ** 31), numRuns: 1 })
    const { play } = await stage(modeller, scenario)
    const writes = fc
      .sample(scenarios, { seed: roll.below(2 ** 31), numRuns: 8 })
      .flatMap((s) => s.rounds.flat())
    model = (own) => play([{ ...own.pick(writes), row: own.below(9999) }])
    return ['t0', 't1', 't2']
  }
  const provoke = async ({ sql, tables }) => {
    await admin.attempt([sql])
    return tables
  }
  const tidy = () => provoke({ sql: roll.pick(upkeep ?? dialects[engine].upkeep), tables: [] })
  const cutOff = async () => {
    await loseConnections(app, admin)
    return ['*']
  }
  const committed = []
  const transact = async (own, connection) => {
    const statements = transaction(own, engine)
    if (await connection.attempt(statements)) committed.push(statements)
  }

  const quietRound = async (event) => {
    for (let left = roll.below(4); left > 0; left--) await transact(roll, admin)
    const provoked = await event()
    for (let left = roll.below(4); left > 0; left--) await Promise.all([transact(roll, admin), model(roll)])
    if (engine === 'sqlite' && roll.oneIn(3))
      for (const one of [admin, modeller, ...others]) await one.hangUp()
    return { provoked, periods: [await nextImage(watch)] }
  }

  const busyRound = async (event) => {
    const steps = [model, ...others.map((connection) => (own) => transact(own, connection))]
    const queues = steps.map((step) => ({ step, own: roll.fork(), done: Promise.resolve() }))
    const [count, periods] = [12 + roll.below(24), []]
    const at = roll.below(count)
    let provoked
    try {
      for (let index = 0; index < count; index++) {
        if (index === at) (provoked = event()).catch(() => {})
        // Each writer gets two more steps, and the snapshot is taken as soon as any has made its first.
        const firsts = queues.map((queue) => {
          const first = queue.done.then(() => queue.step(queue.own))
          queue.done = first.then(() => queue.step(queue.own))
          queue.done.catch(() => {})
          return first
        })
        await Promise.race(firsts)
        periods.push(await nextImage(watch))
      }
    } finally {
      await Promise.all([...queues.map(({ done }) => done), provoked])
    }
    return { provoked: await provoked, periods: [...periods, await nextImage(watch)] }
  }

  const calm = async () => []
  const shake = () => provoke(upheaval(roll, engine))
  const reshape = () => provoke(redefine())
  try {
    for (let round = 0; tally.windows < windows; round++) {
      const place = `seed ${seed}, round ${round}`
      const phase = round % ROUNDS_PER_SCHEMA
      let outcome
      if (phase === 0) outcome = await quietRound(restage)
      else if (phase % 2 === 0)
        outcome = await quietRound(phase % 4 ? reshape : roll.pick([calm, tidy, shake, cutOff]))
      else outcome = await busyRound(phase === 7 ? cutOff : [tidy, shake, calm][(phase >> 1) % 3])
      const truth = await nextImage(scan)
      compare(outcome, truth, name, tally, place)
      expectTransactions(outcome.periods, committed.splice(0), tally, place)
      await compareRead(roll, watch, scan, truth, outcome.provoked, place)
      if (roll.oneIn(5)) {
        // The two overlap, as the watches of one database may.
        const old = watch
        watch = await source.watch()
        await old.close()
      }
    }
  } finally {
    await Promise.all([watch.close(), scan.close()])
  }
  if (process.env.READBACK_WINDOWS) console.log(engine, method, tally)
  // A method must not pass by giving up, or by scanning.
  expect(tally.unprovokedGaps).toEqual([])
  expect(tally.gaps).toBeLessThan(0.2 * tally.tables)
  expect(tally.fast).toBeGreaterThan(0.7 * tally.windows)
  expect(tally.changes).toBeGreaterThan(tally.windows / 2)
  expect(tally.listed).toBeGreaterThanOrEqual(listed * tally.windows)
  expect(tally.transactions).toBeGreaterThanOrEqual(listed * tally.windows)
  return tally
}

/** After a lost connection, a call may get no snapshot. The next then answers for its time. */
async function nextImage(watch) {
  for (let left = 3; ; left--) {
    try {
      return await watch.next()
    } catch (error) {
      if (error.name !== 'UnreadableError' || left === 0) throw error
    }
  }
}

function compare({ periods, provoked }, truth, name, tally, place) {
  expect(truth.gaps, place).toEqual([])
  for (const { gaps, changes, method } of periods) {
    tally.windows++
    if (method.name.match(name)) tally.fast++
    if (gaps.some(({ table }) => table === '*' || LEDGERS.includes(table))) continue
    const balance = (row) => Number(row?.balance.num ?? 0)
    const transfers = changes.filter(({ table }) => LEDGERS.includes(table))
    const drift = transfers.reduce((sum, { before, after }) => sum + balance(after) - balance(before), 0)
    expect(drift, `${place}: a snapshot holds half a transfer`).toBe(0)
  }
  const merged = periods.reduce(mergePeriods)
  const blind = new Set(merged.gaps.map(({ table }) => table))
  const seen = ({ table }) => !blind.has('*') && !blind.has(table)
  tally.tables += truth.tables.length
  tally.gaps += truth.tables.filter(({ name: table }) => !seen({ table })).length
  if (!provoked.includes('*')) {
    const unprovoked = merged.gaps.filter(({ table }) => !provoked.includes(table))
    tally.unprovokedGaps.push(...unprovoked.map(({ table, reason }) => `${place}: ${table}: ${reason}`))
  }
  if (blind.has('*')) return
  if (periods.length > 1)
    expectUnbroken(
      periods.flatMap(({ changes }) => changes.filter(seen)),
      truth,
      place,
    )
  const told = ({ changes, overflow, structure, counters, tables }) => ({
    changes: inOrder(changes.filter(seen)).map((change) => ({
      ...change,
      columns: change.columns.toSorted(),
    })),
    overflow: overflow.filter(seen),
    structure: structure.map((change) => JSON.stringify(change)).sort(),
    counters: counters.filter(seen),
    tables,
  })
  expect(told(merged), place).toEqual(told(truth))
  tally.changes += truth.changes.filter(seen).length
}

/** Merging would hide a change that two windows both report, or a missed one that a later one covers. */
function expectUnbroken(changes, { tables }, place) {
  const keyed = new Set(tables.filter(({ key }) => key.length > 0).map(({ name }) => name))
  const latest = new Map()
  for (const { table, key, before, after } of changes.filter(({ table }) => keyed.has(table))) {
    const row = JSON.stringify([table, key])
    if (latest.has(row)) expect(before, `${place}: ${row} is not as it was left`).toEqual(latest.get(row))
    latest.set(row, after)
  }
}

async function compareRead(roll, watch, scan, { changes }, provoked, place) {
  if (changes.length === 0 || provoked.includes('*')) return
  const { table, before, after } = roll.pick(changes)
  const [column, value] = roll.pick(Object.entries(after ?? before))
  const read = { table, where: { [column]: [value?.num ?? value?.hex ?? value] } }
  const [found, owed] = [await watch.read(read), await scan.read(read)]
  if (owed.gap) return expect(found, place).toEqual(owed)
  // The scan's own answer may hold more than was asked for.
  const exact = owed.rows.filter((row) => JSON.stringify(row[column]) === JSON.stringify(value))
  expect(found, `${place}: ${table}.${column}`).toEqual({ rows: expect.arrayContaining(exact) })
}
