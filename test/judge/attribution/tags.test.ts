import { expect, test } from 'vitest'
import { Shop } from './history.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const order = (ref) => ({ ref, shop: 1, cents: 500 })
const tagged = (tag) => ({ tags: [tag] })
const damage = (shop) => () => shop.update('orders', 1, { state: 'void' })

function placed(shop, ref, trace) {
  const write = shop.begin('order', order(ref), 1, trace)
  shop.commit(() => shop.place(order(ref), 1), tagged(trace))
  shop.answer(write)
  return write
}

test('two writes of one trace are both confirmed', () => {
  const shop = new Shop()
  for (const ref of ['a', 'b']) placed(shop, ref, 'task')
  expect(shop.verdicts()).toEqual([C, C])
})

test("an earlier write's late row is not given to the next write of its trace", () => {
  const shop = new Shop()
  const first = shop.begin('order', order('a'), 1, 'task')
  let id
  shop.commit(() => [(id = shop.order(order('a'), 1)), shop.step(1)], tagged('task'))
  shop.end([first])
  const second = placed(shop, 'b', 'task')
  shop.commit(() => shop.audit(id, 1), tagged('task'))
  expect(shop.end([second])).toMatchObject([{ verdict: C, frame: { setAside: { earlier_write: 1 } } }])
})

test('a background rule excuses nothing that carries a trace which the write shares', () => {
  const shop = new Shop({ declaresOthers: true })
  shop.end([placed(shop, 'a', 'task')])
  const second = placed(shop, 'b', 'task')
  shop.commit(shop.beat, tagged('task'))
  expect(shop.end([second])[0].verdict).not.toBe(C)
})

test('the tag of a write that has its verdict does not excuse damage in a later window', () => {
  const shop = new Shop()
  shop.end([placed(shop, 'a', 'old')])
  const second = placed(shop, 'b', 'new')
  shop.commit(damage(shop), tagged('old'))
  expect(shop.end([second])[0].verdict).toBe(I)
})

test('nor does the tag of one that was answered, and is still open', () => {
  const shop = new Shop()
  placed(shop, 'a', 'old')
  shop.poll()
  placed(shop, 'b', 'new')
  shop.commit(damage(shop), tagged('old'))
  expect(shop.verdicts()).toEqual([I, I])
})

test("a write's row under the tag of the write before is still its own", () => {
  const shop = new Shop()
  placed(shop, 'a', 'old')
  shop.poll()
  shop.begin('order', order('b'), 1, 'new')
  let id
  shop.commit(() => [(id = shop.order(order('b'), 1)), shop.step(1)], tagged('new'))
  shop.commit(() => shop.audit(id, 1), tagged('old'))
  expect(shop.verdicts()).toEqual([I, C])
})

test("a job that adds the write's rows in a trace of its own is no other request", () => {
  const shop = new Shop()
  shop.begin('order', order('a'), 1, 'request')
  let id
  shop.commit(() => [(id = shop.order(order('a'), 1)), shop.step(1)], tagged('request'))
  shop.commit(() => shop.audit(id, 1), tagged('job'))
  shop.commit(damage(shop), tagged('job'))
  expect(shop.verdicts()).toEqual([R])
})

test("no tag sets aside a transaction that stores the write's own text", () => {
  const shop = new Shop()
  placed(shop, 'a long reference', 'request')
  shop.commit(() => shop.update('orders', 1, { state: 'see a long reference' }), tagged('job'))
  expect(shop.verdicts()).toEqual([R])
})
