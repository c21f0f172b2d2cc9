// A REST app's new record may hold more or less than the recorded ones did, at any depth.
import { expect, test } from 'vitest'
import { approved, jsonApp, record, scaffold, send } from './scaffolding.js'

test('a new record is not confirmed with more or less than the recorded ones held', async () => {
  const orders = []
  let spoil = () => {}
  const url = await jsonApp(({ method, body }) => {
    if (method === 'GET') return orders
    const lines = body.lines.map((line, at) => ({ id: 10 * orders.length + at, ...line }))
    const order = {
      id: orders.length + 1,
      number: `N-${orders.length + 8}`,
      ...body,
      lines,
      labels: ['web'],
      holds: [],
    }
    spoil(order)
    orders.push(order)
  })
  const skus = (n, length) => Array.from({ length }, (_, at) => `SKU-${n}${at}`)
  const save = (base, n, length = 2) =>
    send(`${base}/orders`, 'POST', {
      ref: `REF-${n}`,
      address: { city: `Town ${n}` },
      lines: skus(n, length).map((sku) => ({ sku })),
    })
  const recordings = []
  for (const n of [1, 2, 3])
    recordings.push(await record(url, (proxy) => save(proxy, n).then(() => send(`${proxy}/orders`))))
  const output = await scaffold(recordings, { completeRead: true })
  expect(output.proof.misses, output.text).toEqual([])
  const judge = await approved(output)
  const verdictOf = (n, fault) => {
    spoil = fault
    return judge({ ref: `REF-${n}`, city: `Town ${n}`, sku: skus(n, 3) }, () => save(url, n, 3))
  }
  expect(await verdictOf(4, (order) => (order.memo = null))).toBe('CONFIRMED')
  const faults = [
    (order) => (order.address.undeliverable = true),
    (order) => (order.lines[2].discount = 50),
    (order) => order.labels.push('fraud'),
    (order) => order.holds.push({ reason: 'credit' }),
    (order) => (order.labels = ['fraud']),
    (order) => (order.labels = []),
    (order) => delete order.number,
    (order) => (order.number = 'N-undefined'),
    (order) => (order.number = orders[0].number),
  ]
  for (const [at, fault] of faults.entries())
    expect(await verdictOf(5 + at, fault), String(fault)).toBe('INDETERMINATE')
})
