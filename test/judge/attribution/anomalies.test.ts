import { expect, test } from 'vitest'
import { Shop } from './history.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const order = (ref, shop = 1) => ({ ref: `reference-${ref}`, shop, cents: 500 })

/** Two orders of one shop, by clerks 1 and 2, both in flight. */
function twoOrders(options) {
  const shop = new Shop(options)
  shop.begin('order', order('a'), 1, 'trace-a')
  shop.begin('order', order('b'), 2, 'trace-b')
  return shop
}

test("a stray row in a write's transaction refutes that write and no other", () => {
  const shop = twoOrders()
  shop.commit(() => [shop.place(order('a'), 1), shop.update('orders', 3, { cents: 0 })])
  shop.commit(() => shop.place(order('b'), 2))
  expect(shop.end()).toMatchObject([{ verdict: R }, { verdict: C, frame: { setAside: { other_write: 1 } } }])
})

test("a transaction that is nobody's leaves undecided just the writes whose window holds it", () => {
  const shop = twoOrders()
  shop.commit(() => shop.place(order('a'), 1))
  shop.commit(() => shop.update('orders', 3, { cents: 0 }))
  shop.poll()
  shop.begin('order', order('c'), 3)
  shop.commit(() => shop.place(order('b'), 2))
  shop.commit(() => shop.place(order('c'), 3))
  expect(shop.verdicts()).toEqual([I, I, C])
})

test("a transaction that is nobody's refutes a write that is alone, unless other writers are declared", () => {
  const verdicts = [false, true].flatMap((declaresOthers) => {
    const shop = new Shop({ declaresOthers })
    shop.begin('order', order('a'), 1)
    shop.commit(() => shop.place(order('a'), 1))
    shop.commit(() => shop.update('orders', 3, { cents: 0 }))
    return shop.verdicts()
  })
  expect(verdicts).toEqual([R, I])
})

test("a heartbeat and a colleague's order are set aside, and counted", () => {
  const shop = twoOrders({ declaresOthers: true })
  for (const work of [
    shop.beat,
    () => shop.place(order('a'), 1),
    () => shop.place(order('x'), 8),
    () => shop.place(order('b'), 2),
  ])
    shop.commit(work)
  const setAside = { other_write: 1, author: 1, background: 1 }
  expect(shop.end()).toMatchObject(Array(2).fill({ verdict: C, frame: { setAside } }))
})

test("a background rule excuses no row of a write's own transaction", () => {
  const shop = twoOrders({ declaresOthers: true })
  shop.commit(() => [shop.place(order('a'), 1), shop.beat()])
  shop.commit(() => shop.place(order('b'), 2))
  expect(shop.verdicts()).toEqual([R, C])
})

test("a copy of a write's text under another author is not set aside", () => {
  const shop = new Shop({ declaresOthers: true })
  shop.begin('order', order('a'), 1)
  shop.commit(() => shop.place(order('a'), 1))
  shop.commit(() => shop.place(order('a', 2), 8))
  expect(shop.verdicts()).toEqual([I])
})

test('two edits of one cell are both confirmed, in their order', () => {
  const shop = new Shop()
  for (const clerk of [1, 2]) shop.begin('reprice', { id: 1, cents: 10 * clerk }, clerk)
  for (const clerk of [2, 1])
    shop.commit(() => [shop.update('orders', 1, { cents: 10 * clerk }), shop.audit(1, clerk)])
  expect(shop.verdicts()).toEqual([C, C])
})

test("lost update: a stale value written back over a colleague's edit", () => {
  const shop = new Shop({ declaresOthers: true })
  shop.begin('reprice', { id: 1, cents: 120 }, 1)
  shop.commit(() => [shop.update('orders', 1, { state: 'paid' }), shop.audit(1, 8)])
  shop.commit(() => [shop.update('orders', 1, { cents: 120, state: 'open' }), shop.audit(1, 1)])
  expect(shop.end()).toMatchObject([{ verdict: R, causes: [{ code: 'stray-column' }] }])
})

test('a record that a colleague changes before the last poll is undecided', () => {
  const shop = new Shop({ declaresOthers: true })
  shop.begin('reprice', { id: 1, cents: 120 }, 1)
  shop.commit(() => [shop.update('orders', 1, { cents: 120 }), shop.audit(1, 1)])
  shop.commit(() => [shop.update('orders', 1, { state: 'paid' }), shop.audit(1, 8)])
  expect(shop.verdicts()).toEqual([I])
})

test('one row confirms neither of two equal writes', () => {
  const shop = new Shop()
  for (const _ of [1, 2]) shop.begin('order', order('a'), 1)
  shop.commit(() => shop.place(order('a'), 1))
  expect(shop.verdicts()).toEqual([I, I])
})

test.each([
  [2, [C, C]],
  [1, [I, I]],
  [3, [I, I]],
])('under autocommit, two orders beside %i steps of their counter are %j', (steps, verdicts) => {
  const shop = twoOrders()
  for (const [ref, clerk] of [
    ['a', 1],
    ['b', 2],
  ])
    shop.commit(() => shop.audit(shop.order(order(ref), clerk), clerk))
  for (let step = 0; step < steps; step++) shop.commit(() => shop.step(1))
  expect(shop.verdicts()).toEqual(verdicts)
})

test('a row that is added and removed again refutes its write', () => {
  const shop = twoOrders()
  shop.commit(() => [shop.remove('orders', shop.order(order('z'), 1)), shop.place(order('a'), 1)])
  shop.commit(() => shop.place(order('b'), 2))
  expect(shop.verdicts()).toEqual([R, C])
})

test('a late row goes to the write that it links to, after that has its verdict', () => {
  const shop = new Shop()
  const first = shop.begin('order', order('a'), 1)
  const id = shop.order(order('a'), 1)
  shop.commit(() => shop.step(1))
  shop.answer(first)
  shop.poll([], [first])
  const next = shop.begin('order', order('b'), 2)
  shop.commit(() => shop.place(order('b'), 2))
  shop.commit(() => shop.audit(id, 1))
  expect(shop.end([next])).toMatchObject([{ verdict: C, frame: { setAside: { earlier_write: 1 } } }])
})

test.each([
  ['had a transaction of its own', (shop, id) => shop.commit(() => shop.audit(id, 1))],
  [
    'was linked in a later transaction',
    (shop, id) => {
      const row = shop.audit(0, 1)
      shop.commit()
      shop.commit(() => shop.update('audit', row, { order_id: id }))
    },
  ],
])("a second row for an earlier write is a stray, though that write's first %s", (_, audit) => {
  const shop = new Shop()
  const first = shop.begin('order', order('a'), 1)
  const id = shop.order(order('a'), 1)
  shop.commit(() => shop.step(1))
  audit(shop, id)
  shop.answer(first)
  shop.poll([], [first])
  const next = shop.begin('order', order('b'), 2)
  shop.commit(() => shop.place(order('b'), 2))
  shop.commit(() => shop.audit(id, 1))
  expect(shop.end([next])).toMatchObject([{ verdict: R }])
})

test("a row that an earlier write lacks is not set aside if it may be this write's duplicate", () => {
  const shop = new Shop()
  const first = shop.begin('reprice', { id: 1, cents: 50 }, 1)
  shop.commit(() => shop.update('orders', 1, { cents: 50 }))
  shop.answer(first)
  shop.poll([], [first])
  const next = shop.begin('reprice', { id: 1, cents: 60 }, 1)
  shop.commit(() => [shop.update('orders', 1, { cents: 60 }), shop.audit(1, 1)])
  shop.commit(() => shop.audit(1, 1))
  expect(shop.end([next])).toMatchObject([{ verdict: I }])
})

test('transactions that the source cannot tell apart confirm nothing if a row is left over', () => {
  const shop = twoOrders()
  shop.commit(() => [shop.place(order('a'), 1), shop.update('orders', 3, { cents: 0 })], { isMerged: true })
  shop.commit(() => shop.place(order('b'), 2))
  expect(shop.verdicts()).toEqual([I, I])
})

test("a tag gives a stray transaction to its request, and sets another request's aside", () => {
  const shop = twoOrders()
  shop.commit(() => shop.place(order('a'), 1), { tags: ['trace-a'] })
  shop.commit(() => shop.place(order('b'), 2), { tags: ['trace-b'] })
  shop.commit(() => shop.update('orders', 3, { cents: 0 }), { tags: ['trace-a'] })
  shop.commit(() => shop.update('orders', 4, { cents: 0 }), { tags: ['trace-x'] })
  expect(shop.end()).toMatchObject([{ verdict: R }, { verdict: C, frame: { setAside: { tag: 1 } } }])
})

test("a stale tag on another write's record is a doubt", () => {
  const shop = twoOrders()
  shop.commit(() => shop.place(order('a'), 1), { tags: ['trace-a'] })
  shop.commit(() => shop.place(order('b'), 2), { tags: ['trace-a'] })
  expect(shop.verdicts()[0]).toBe(I)
})

const reprice = (shop, id, cents, clerk) =>
  shop.commit(() => [shop.update('orders', id, { cents }), shop.audit(id, clerk)])
const withoutStep = (shop, ref, clerk) => shop.commit(() => shop.audit(shop.order(order(ref), clerk), clerk))
const verdictNow = (shop, write) => shop.poll([write], [write])[0].judgment.verdict

test('lost update: an edit that names nobody is written over', () => {
  const shop = new Shop()
  shop.begin('reprice', { id: 1, cents: 120 }, 1)
  shop.commit(() => shop.update('orders', 1, { state: 'paid' }))
  shop.commit(() => [shop.update('orders', 1, { cents: 120, state: 'open' }), shop.audit(1, 1)])
  expect(shop.end()).toMatchObject([
    { verdict: I, reasons: [expect.stringContaining('put its old value back')] },
  ])
})

test("damage to the row that a neighbour has yet to edit is not taken for that one's", () => {
  const shop = new Shop()
  const [first, second] = [1, 2].map((id) => shop.begin('reprice', { id, cents: 10 }, id))
  reprice(shop, 1, 10, 1)
  shop.commit(() => shop.update('orders', 2, { cents: 0 }))
  shop.answer(first, second)
  expect(verdictNow(shop, first)).toBe(I)
})

test("a job that runs twice does not pass for a neighbour's job, which is still to come", () => {
  const shop = new Shop()
  for (const [ref, clerk] of [
    ['a', 1],
    ['b', 2],
  ]) {
    shop.answer(shop.begin('order', order(ref), clerk))
    withoutStep(shop, ref, clerk)
    shop.poll()
  }
  for (const _ of [1, 2]) shop.commit(() => shop.step(1))
  expect(verdictNow(shop, shop.writes[0])).toBe(I)
})

test("a missing step is not made up by a colleague's", () => {
  const shop = new Shop({ declaresOthers: true })
  shop.begin('order', order('a'), 1)
  withoutStep(shop, 'a', 1)
  withoutStep(shop, 'x', 8)
  shop.commit(() => shop.step(1))
  expect(shop.verdicts()).toEqual([I])
})

test("a value that is set again after a neighbour's edit is not added up", () => {
  const shop = new Shop()
  for (const [cents, clerk] of [
    [10, 1],
    [25, 2],
  ]) {
    shop.begin('reprice', { id: 1, cents }, clerk)
    reprice(shop, 1, cents, clerk)
  }
  shop.commit(() => shop.update('orders', 1, { cents: 10 }))
  expect(shop.verdicts()[0]).toBe(C)
})

test("an earlier write's late step does not refute the next write", () => {
  const shop = new Shop()
  const first = shop.begin('order', order('a'), 1)
  withoutStep(shop, 'a', 1)
  shop.answer(first)
  shop.poll([first], [first])
  const next = shop.begin('order', order('b'), 2)
  shop.commit(() => shop.place(order('b'), 2))
  shop.commit(() => shop.step(1))
  expect(shop.end([next])).toMatchObject([{ verdict: I }])
})

test('a request that has not been read yet, or shares a trace, refutes no neighbour', () => {
  const verdicts = [true, false].map((mayBeJudged) => {
    const shop = new Shop()
    const known = shop.begin('reprice', { id: 1, cents: 10 }, 1, 'trace')
    Object.assign(shop.begin('reprice', {}, 2), { write: undefined, mayBeJudged })
    shop.commit(() => [shop.update('orders', 1, { cents: 10 }), shop.audit(1, 1)], { tags: ['trace'] })
    if (mayBeJudged) shop.commit(() => shop.update('orders', 1, { cents: 25 }))
    if (mayBeJudged) reprice(shop, 1, 10, 2)
    else shop.commit(shop.beat, { tags: ['trace'] })
    shop.answer(known)
    return verdictNow(shop, known)
  })
  expect(verdicts).toEqual([I, I])
})

test('a stray step is not hidden by an order with a wrong value, which has a step of its own', () => {
  const shop = new Shop()
  shop.begin('reprice', { id: 1, cents: 10 }, 2)
  shop.begin('order', order('a'), 1)
  shop.commit(() => [shop.update('orders', 1, { cents: 10 }), shop.audit(1, 2)])
  shop.commit(() => shop.audit(shop.order({ ...order('a'), cents: 501 }, 1), 1))
  shop.commit(() => shop.step(1))
  shop.commit(() => shop.step(1))
  expect(shop.verdicts()).toEqual([I, R])
})

test('an order that lacks its step is not confirmed by that of an order which went to the wrong shop', () => {
  const shop = twoOrders()
  shop.commit(() => shop.step(1))
  shop.commit(() => shop.audit(shop.order(order('a'), 1), 1))
  shop.commit(() => shop.audit(shop.order(order('b', 2), 2), 2))
  expect(shop.verdicts()).not.toContain(C)
})

test('a write is judged without a look at the records of the others in its window', () => {
  const shop = new Shop()
  const looks = (count) => {
    const windows = Array.from({ length: count }, (_, n) => shop.begin('order', order(`${count}-${n}`), 1))
    let reads = 0
    for (const n of windows.keys()) {
      shop.commit(() => shop.place(order(`${count}-${n}`), 1))
      const { write } = windows[n]
      write.params = new Proxy(write.params, { get: (params, name) => (reads++, params[name]) })
    }
    expect(new Set(shop.end(windows).map(({ verdict }) => verdict))).toEqual(new Set([C]))
    return reads / count
  }
  expect(looks(200)).toBeLessThan(1.2 * looks(20))
})

test("under strict, a transaction that is nobody's refutes a lone write unless a colleague was at work", () => {
  const verdicts = [false, true].flatMap((hasColleague) => {
    const shop = new Shop({ declaresOthers: true })
    const own = shop.begin('order', order('a'), 1)
    const { contract } = own.write
    own.write = { ...own.write, contract: { ...contract, others: { ...contract.others, isStrict: true } } }
    shop.commit(() => shop.place(order('a'), 1))
    if (hasColleague) shop.commit(() => shop.place(order('x'), 8))
    shop.commit(() => shop.update('orders', 3, { cents: 0 }))
    return shop.verdicts()
  })
  expect(verdicts).toEqual([R, I])
})

test.each([
  [-1, [C, C]],
  [0, [I, C]],
  [-2, [I, C]],
])(
  "steps of 1 and %i on another shop's counter are a write's own only if they cancel out",
  (back, verdicts) => {
    const shop = new Shop()
    const first = shop.begin('order', order('a'), 1)
    shop.commit(() => shop.place(order('a'), 1))
    shop.commit(() => shop.step(2))
    shop.commit(() => shop.update('shops', 2, ({ orders }) => ({ orders: orders + back })))
    shop.answer(first)
    shop.poll()
    shop.begin('order', order('b'), 2)
    shop.commit(() => shop.place(order('b'), 2))
    expect(shop.verdicts()).toEqual(verdicts)
  },
)

test("an order that lacks its step is not confirmed by the late one of an order which had a third's", () => {
  const shop = new Shop()
  const astray = shop.begin('order', order('a', 2), 1)
  const late = shop.begin('order', order('b', 2), 2)
  shop.commit(() => shop.step(2))
  shop.commit(() => shop.audit(shop.order(order('a', 1), 1), 1))
  shop.commit(() => shop.audit(shop.order(order('b', 2), 2), 2))
  shop.answer(astray, late)
  shop.poll()
  shop.begin('order', order('c', 2), 2)
  shop.commit(() => shop.audit(shop.order(order('c', 2), 2), 2))
  shop.commit(() => shop.step(2))
  expect(shop.verdicts()).toEqual([R, I, I])
})

test.each([
  [
    'a row for each',
    (a, b) => [
      [a, 1],
      [b, 2],
    ],
    1,
    [C, C],
  ],
  [
    'two rows for one, and none for the other',
    (a) => [
      [a, 1],
      [a, 1],
    ],
    1,
    [I, I],
  ],
  [
    'a row for each, and one more',
    (a, b) => [
      [a, 1],
      [b, 2],
      [3, 2],
    ],
    1,
    [I, I],
  ],
  [
    'a row for each, where one took the step of the other',
    (a, b) => [
      [a, 1],
      [b, 2],
    ],
    2,
    [I, I],
  ],
])("a worker's batch with %s", (_, rows, steps, verdicts) => {
  const shop = twoOrders()
  const ids = [steps, 2 - steps].map((count, at) => {
    const id = shop.order(order('ab'[at]), at + 1)
    shop.commit(() => Array.from({ length: count }, () => shop.step(1)))
    return id
  })
  shop.commit(() => rows(...ids).map((row) => shop.audit(...row)))
  expect(shop.verdicts()).toEqual(verdicts)
})

test('a list that only gets shorter is known by the row that it loses', () => {
  const shop = new Shop()
  const first = shop.begin('auditors', { id: 1, clerks: [1, 2] }, 1)
  const [, second] = [1, 2].map((clerk) => shop.audit(1, clerk))
  shop.commit()
  shop.answer(first)
  shop.poll()
  shop.begin('auditors', { id: 1, clerks: [1] }, 1)
  shop.commit(() => shop.remove('audit', second))
  expect(shop.verdicts()).toEqual([C, C])
})
