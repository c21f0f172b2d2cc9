import { expect, onTestFinished, test } from 'vitest'
import { Feed } from '../../src/monitor/feed.js'
import { Monitor } from '../../src/monitor/monitor.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { shop } from './shop.js'

const VISIT = {
  table: 'staff',
  change: 'changed',
  link: { id: { same_as: 'order.clerk' } },
  columns: { visits: { step: 1 } },
}

test("a write that outlasts its window takes no step of a counter from the next window's", async () => {
  const { db, contract } = await shop({ frame: { related: [VISIT] } })
  const source = await openDatabase({ url: db.readerUrl }, { method: 'scan' })
  const monitor = new Monitor(new Feed(() => source.watch(), await source.watch()), { quietS: 0.3 })
  onTestFinished(() => monitor.close().then(() => source.close()))
  const send = async (ref) => {
    const write = monitor.begin()
    write.describe({ contract, params: { ref }, actor: '7' })
    await write.ready
    return write
  }
  const save = (ref) =>
    db.exec(
      `INSERT INTO orders (ref, clerk) VALUES ('${ref}', 7); UPDATE staff SET visits = visits + 1 WHERE id = 7`,
    )
  const verdictOf = async (write) => {
    write.answered()
    return (await write.final).judgment.verdict
  }

  const [first, slow] = [await send('first'), await send('slow')]
  await Promise.all([save('first'), save('slow')])
  const verdicts = [await verdictOf(first), verdictOf(slow)]
  const later = [await send('third'), await send('fourth')]
  await Promise.all([save('third'), save('fourth')])
  expect([...(await Promise.all(verdicts)), ...(await Promise.all(later.map(verdictOf)))]).toEqual(
    Array(4).fill('CONFIRMED'),
  )
})
