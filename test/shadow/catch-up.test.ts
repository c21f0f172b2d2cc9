import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { UnreadableError } from '../../src/model/errors.js'
import { Feed } from '../../src/monitor/feed.js'
import { gate, shadowed } from './shop.js'

vi.setConfig({ testTimeout: 60_000 })
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 })

/** Lists the tables that moved in each poll from now on. `around` may delay or fail one. */
function watchPolls(around = (take, _number) => take()) {
  const { next } = Feed.prototype
  const polls = { begun: 0, moved: [] }
  const spy = vi.spyOn(Feed.prototype, 'next').mockImplementation(async function () {
    const period = await around(() => next.call(this), ++polls.begun)
    polls.moved.push(period.changes.map(({ table }) => table).sort())
    return period
  })
  onTestFinished(() => spy.mockRestore())
  return polls
}

describe('the poll in the pause after a write', () => {
  const config = { quiet_s: 1.5 }

  test("fetches its rows, and leaves the next write's poll only what came later", async () => {
    const shop = await shadowed({ config })
    const polls = watchPolls()
    await shop.order('A')
    await until(() => expect(polls.moved.slice(0, 2)).toEqual([[], ['orders', 'shops']]))
    await shop.db.exec("INSERT INTO audit VALUES ('late')")
    let movedBefore
    shop.app.handle = (save) => {
      movedBefore = polls.moved.slice(2).flat()
      return save()
    }
    await shop.order('B')
    expect(movedBefore).toEqual(['audit'])
    expect((await shop.verdicts())[1]).toBe('CONFIRMED')
  })

  test('is not the baseline of a write that arrives while it is taken', async () => {
    const shop = await shadowed({ config })
    const [taken, slow] = [gate(), gate()]
    const polls = watchPolls(async (take, number) => {
      const period = await take()
      if (number === 2) taken.open()
      if (number === 2) await slow.opened
      return period
    })
    await shop.order('A')
    await taken.opened
    let begunBefore
    shop.app.handle = (save) => {
      begunBefore = polls.begun
      return save()
    }
    setTimeout(slow.open, 200)
    await shop.order('B')
    expect(begunBefore).toBeGreaterThan(2)
    expect(await shop.verdicts()).toEqual(['CONFIRMED', 'CONFIRMED'])
  })

  test('costs no verdict if it fails', async () => {
    const shop = await shadowed({ config: { quiet_s: 1 } })
    watchPolls((take, number) => (number === 2 ? Promise.reject(new UnreadableError('it is away')) : take()))
    await shop.order('A')
    expect(await shop.verdicts()).toEqual(['CONFIRMED'])
  })
})
