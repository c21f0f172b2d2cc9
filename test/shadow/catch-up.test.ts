import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { UnreadableError } from '../../src/model/errors.js'
import { Images } from '../../src/gateways/shadow/images.js'
import { gate, shadowed } from './shop.js'

vi.setConfig({ testTimeout: 60_000 })
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 })

/** Lists the tables that moved in each image from now on. `around` may delay or fail one. */
function watchImages(around = (take, _number) => take()) {
  const { next } = Images.prototype
  const images = { begun: 0, moved: [] }
  const spy = vi.spyOn(Images.prototype, 'next').mockImplementation(async function () {
    const period = await around(() => next.call(this), ++images.begun)
    images.moved.push(period.changes.map(({ table }) => table).sort())
    return period
  })
  onTestFinished(() => spy.mockRestore())
  return images
}

describe('the image in the pause after a write', () => {
  const config = { quiet_s: 1.5 }

  test("fetches its rows, and leaves the next write's image only what came later", async () => {
    const shop = await shadowed({ config })
    const images = watchImages()
    await shop.order('A')
    await until(() => expect(images.moved.slice(0, 2)).toEqual([[], ['orders', 'shops']]))
    await shop.db.exec("INSERT INTO audit VALUES ('late')")
    let movedBefore
    shop.app.handle = (save) => {
      movedBefore = images.moved.slice(2).flat()
      return save()
    }
    await shop.order('B')
    expect(movedBefore).toEqual(['audit'])
    expect((await shop.verdicts())[1]).toBe('CONFIRMED')
  })

  test('is not the baseline of a write that arrives while it is taken', async () => {
    const shop = await shadowed({ config })
    const [taken, slow] = [gate(), gate()]
    const images = watchImages(async (take, number) => {
      const period = await take()
      if (number === 2) taken.open()
      if (number === 2) await slow.opened
      return period
    })
    await shop.order('A')
    await taken.opened
    let begunBefore
    shop.app.handle = (save) => {
      begunBefore = images.begun
      slow.open()
      return save()
    }
    await shop.order('B')
    expect(begunBefore).toBeGreaterThan(2)
    expect(await shop.verdicts()).toEqual(['CONFIRMED', 'CONFIRMED'])
  })

  test('costs no verdict if it fails', async () => {
    const shop = await shadowed({ config: { quiet_s: 1 } })
    watchImages((take, number) => (number === 2 ? Promise.reject(new UnreadableError('it is away')) : take()))
    await shop.order('A')
    expect(await shop.verdicts()).toEqual(['CONFIRMED'])
  })
})
