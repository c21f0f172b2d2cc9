import { expect, test } from 'vitest'
import { Shop } from './history.js'

// HISTORIES=100000 is the long form.
const HISTORIES = Number(process.env.HISTORIES ?? 600)
const FAULTS = [
  'missing',
  'duplicate',
  'wrong value',
  'wrong record',
  'no audit',
  'no step',
  'two steps',
  'stray',
  'stray column',
]

function dice(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1)
  const below = (count) =>
    Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * count)
  return { below, pick: (items) => items[below(items.length)] }
}

/** The statements of one order, in an order that an app might choose. */
function orderStatements(shop, params, clerk, fault, { below }) {
  const sent = { ...params, cents: params.cents + Number(fault === 'wrong value') }
  const once = () => {
    let id
    const statements = [
      () => (id = shop.order(fault === 'wrong record' ? { ...sent, shop: 3 - sent.shop } : sent, clerk)),
    ]
    if (fault !== 'no audit') statements.push(() => shop.audit(id, clerk))
    if (fault === 'stray column') statements.push(() => shop.update('orders', id, { state: 'paid' }))
    for (let steps = { 'no step': 0, 'two steps': 2 }[fault] ?? 1; steps > 0; steps--)
      statements.splice(below(statements.length + 1), 0, () => shop.step(params.shop))
    return statements
  }
  return fault === 'duplicate' ? [...once(), ...once()] : once()
}

function repriceStatements(shop, { id, cents }, clerk, fault) {
  const target = fault === 'wrong record' ? 3 : id
  return [
    () => shop.update('orders', target, { cents: cents + 1000 * Number(fault === 'wrong value') }),
    ...Array({ 'no audit': 0, duplicate: 2 }[fault] ?? 1).fill(() => shop.audit(target, clerk)),
    ...(fault === 'stray column'
      ? [() => shop.update('orders', id, ({ state }) => ({ state: `${state}!` }))]
      : []),
    ...(fault?.includes('step') ? [() => shop.step(1)] : []),
  ]
}

/** The statement that a faulty write runs too often, or too seldom, if it is one that another write could run too. */
function surplusOf(kind, params, clerk, fault) {
  if (kind === 'order')
    return { statement: `step ${params.shop}`, count: { 'no step': -1, 'two steps': 1 }[fault] }
  if (fault?.includes('step')) return { statement: 'step 1', count: 1 }
  return { statement: `audit ${params.id} by ${clerk}`, count: { 'no audit': -1, duplicate: 1 }[fault] }
}

/** Under autocommit, one write may run just the statement that another left out. The log is then that of two correct writes. */
function cancel({ surplus: one }, { surplus: other }) {
  return one.statement === other.statement && one.count + other.count === 0
}

/** Interleaves a few writers at random, and gives each write's fault and verdict. */
function play(seed) {
  const random = dice(seed)
  const { below, pick } = random
  const [isAtomic, hasOthers] = [below(2) === 0, below(2) === 0]
  const shop = new Shop({ declaresOthers: hasOthers })
  const faulty = below(6)
  const writers = Array.from({ length: 2 + below(4) }, (_, at) => {
    const [clerk, fault] = [1 + below(2), at === faulty || below(12) === 0 ? pick(FAULTS) : undefined]
    const kind = pick(['order', 'order', 'reprice'])
    const params =
      kind === 'order'
        ? { ref: `reference-${at}`, shop: 1 + below(2), cents: 500 }
        : { id: 1 + below(2), cents: 10 + at }
    const statements = (kind === 'order' ? orderStatements : repriceStatements)(
      shop,
      params,
      clerk,
      fault,
      random,
    )
    if (fault === 'stray')
      statements.splice(below(statements.length + 1), 0, () =>
        shop.update('orders', 4, ({ cents }) => ({ cents: cents + 1 })),
      )
    const work = fault === 'missing' ? [] : isAtomic ? [() => statements.forEach((run) => run())] : statements
    const writer = {
      kind,
      fault,
      surplus: surplusOf(kind, params, clerk, fault),
      window: undefined,
      verdict: undefined,
      commits: work.length,
      isOwnSetAside: false,
      steps: work.map((run) => () => shop.commit(run)),
    }
    // A job may do the last of the work after the answer.
    writer.steps.splice(writer.steps.length - Number(work.length > 0 && below(4) === 0), 0, () =>
      shop.answer(writer.window),
    )
    writer.steps.unshift(() => (writer.window = shop.begin(kind, params, clerk)))
    return writer
  })
  const poll = () => {
    const due = writers.filter(({ window, verdict }) => window?.answerPeriod < Infinity && !verdict)
    const ending = due.filter(
      ({ steps, window }) => steps.length === 0 && window.lastPeriod === Infinity && below(2) === 0,
    )
    const found = shop.poll(
      due.map(({ window }) => window),
      ending.map(({ window }) => window),
    )
    for (const [at, writer] of due.entries()) {
      const { judgment, awaited } = found[at]
      const mayClear =
        judgment.verdict === 'INDETERMINATE' &&
        awaited.some((one) => one.lastPeriod === Infinity || ending.some(({ window }) => window === one))
      if (writer.window.lastPeriod === Infinity || mayClear) continue
      const setAside = Object.values(judgment.frame.setAside ?? {}).reduce((sum, count) => sum + count, 0)
      writer.isOwnSetAside = setAside > shop.commitsIn(writer.window) - writer.commits
      writer.verdict = judgment.verdict
    }
  }
  for (let other = 0; writers.some(({ verdict }) => !verdict); ) {
    const roll = below(10)
    if (roll < 2) poll()
    else if (roll > 2) pick(writers).steps.shift()?.()
    else if (hasOthers)
      shop.commit(
        below(2) ? shop.beat : () => shop.place({ ref: `other-${other++}`, shop: 1, cents: 500 }, 8),
      )
  }
  return writers.map((writer) => ({
    seed,
    isAtomic,
    isClean: writers.every((one) => !one.fault),
    isCancelled: !isAtomic && writers.some((one) => cancel(writer, one)),
    isOwnSetAside: writer.isOwnSetAside,
    kind: writer.kind,
    fault: writer.fault,
    verdict: writer.verdict,
  }))
}

// A step names nobody. So one too many may pass for a neighbour's, and the result then counts it as set aside.
test('in generated histories, no faulty write is confirmed, and few correct ones are stopped', () => {
  const [confirmed, refuted, counts] = [[], [], {}]
  for (let seed = 0; seed < HISTORIES; seed++) {
    for (const write of play(seed)) {
      const isExcused = write.isCancelled || (write.isOwnSetAside && write.fault?.includes('step'))
      if (write.fault && !isExcused && write.verdict === 'CONFIRMED') confirmed.push(write)
      if (!write.fault && write.verdict === 'REFUTED') refuted.push(write)
      const fault = write.isCancelled ? 'two faults that cancel' : 'faulty'
      const group = `${write.isAtomic ? 'atomic' : 'autocommit'}, ${write.fault ? fault : write.isClean ? 'clean' : 'beside a fault'}`
      counts[group] ??= { CONFIRMED: 0, REFUTED: 0, INDETERMINATE: 0 }
      counts[group][write.verdict]++
    }
  }
  if (process.env.HISTORIES) console.table(counts)
  expect([confirmed.length, ...confirmed.slice(0, 8).map((one) => JSON.stringify(one))]).toEqual([0])
  expect([refuted.length, ...refuted.slice(0, 8).map((one) => JSON.stringify(one))]).toEqual([0])
  expect(counts['atomic, clean'].INDETERMINATE).toBe(0)
  expect(counts['autocommit, clean'].INDETERMINATE).toBeLessThan(counts['autocommit, clean'].CONFIRMED / 10)
}, 0)
