import { expect, test, vi } from 'vitest'
import { judgeOn } from '../../../src/judge/attribution/own-rows.js'
import { Shop } from './history.js'

vi.mock('../../../src/judge/attribution/own-rows.js', { spy: true })

test.each([20, 100])(
  '%i writes in an outage are undecided, and not judged again for each later stranger',
  (count) => {
    const shop = new Shop()
    const order = (ref) => ({ ref: `reference-${ref}`, shop: 1, cents: 500 })
    vi.mocked(judgeOn).mockClear()
    for (let n = 0; n < count; n++) {
      shop.begin('order', order(n), 1)
      shop.commit(() => shop.place(order(n), 1))
    }
    shop.outage()
    for (let n = 0; n < 20; n++) shop.commit(() => shop.place(order(`other-${n}`), 2))
    expect(shop.verdicts()).toEqual(Array(count).fill('INDETERMINATE'))
    expect(vi.mocked(judgeOn).mock.calls.length).toBeLessThan(5)
  },
)
