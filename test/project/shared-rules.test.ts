import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { answerQuestion } from '../../src/project/questions.js'
import { reviewKind } from '../../src/project/review.js'
import { withKey } from '../../src/project/yaml-keys.js'
import { AUTHOR_RULE, approvedShop, startShop, threeNotes, verdicts } from './shop.js'

const note = (send, body = 'Order more paper') => send('bob', 'POST /notes', { body })
const edit = (shop, change) =>
  writeFileSync(join(shop.cwd, 'readback.yaml'), change(shop.read('readback.yaml')))

/** Often enough, and far enough apart, to be taken for a heartbeat. */
async function beat(move) {
  for (let times = 0; times < 6; times++) await sleep(600).then(move)
}

async function stockedShop(journal, stock) {
  const shop = await startShop()
  shop.db.exec(`PRAGMA journal_mode = ${journal};
    CREATE TABLE products (id INTEGER PRIMARY KEY, ${stock} INTEGER NOT NULL);
    CREATE TABLE sales (id INTEGER PRIMARY KEY, product_id INTEGER REFERENCES products, qty INTEGER);
    INSERT INTO products VALUES (201, 500), (202, 300), (203, 400)`)
  shop.take = (id, qty) => shop.run(`UPDATE products SET ${stock} = ${stock} - ? WHERE id = ?`, qty, id)
  shop.routes['/sales'] = ({ product_id: id, qty }) => {
    shop.run('INSERT INTO sales VALUES (NULL, ?, ?)', id, qty)
    shop.take(id, qty)
  }
  return shop
}

test.each(['WAL', 'DELETE'])('%s: a stock that also ticks by itself stays in its check', async (journal) => {
  const shop = await stockedShop(journal, 'visits_left')
  const sell = (send, id, qty) => send('bob', 'POST /sales', { product_id: id, qty })
  await shop.teach(async (send) => {
    await beat(() => shop.take(201, 2))
    await sleep(600)
    for (const [at, qty] of [3, 7, 12].entries()) await sell(send, 201 + at, qty)
  })
  expect((await shop.approve()).shared).toEqual([])
  const items = await shop.shadow(async (send) => {
    await sell(send, 202, 5)
    shop.take = () => {}
    await sell(send, 202, 6)
  })
  expect(verdicts(items)).toEqual(['CONFIRMED', 'REFUTED'])
})

test.each([
  ['WAL', 'visits_left'],
  ['DELETE', 'stock'],
])("%s: a colleague's sales make no heartbeat of %s", async (journal, stock) => {
  const shop = await stockedShop(journal, stock)
  await shop.teach(async (send) => {
    await beat(shop.db.transaction(() => shop.routes['/sales']({ product_id: 201, qty: 2 })))
    await sleep(600)
    await threeNotes(send)
  })
  expect((await shop.approve()).shared).toEqual([AUTHOR_RULE])
})

test("a background rule does not hide the row in a save's own transaction", async () => {
  const shop = await startShop()
  shop.db.exec('CREATE TABLE logs (id INTEGER PRIMARY KEY, line TEXT)')
  const log = (line) => shop.run('INSERT INTO logs VALUES (NULL, ?)', line)
  shop.after = () => log('saved')
  await shop.teach(async (send) => {
    await beat(() => log('tick'))
    await threeNotes(send)
  })
  expect((await shop.approve()).shared).toContain('Rows of logs may be added in a transaction of their own.')
  expect(verdicts(await shop.shadow(note))).toEqual(['CONFIRMED'])
})

test("a table that holds a kind's record is no queue for all", async () => {
  const shop = await startShop()
  const addJob = (payload) => shop.run("INSERT INTO jobs VALUES (NULL, ?, 'new')", payload)
  shop.routes['/jobs'] = ({ payload }) => addJob(payload)
  shop.after = () => {
    const id = addJob('index')
    setTimeout(() => shop.run("UPDATE jobs SET state = 'done' WHERE id = ?", id), 200)
  }
  const events = await shop.teach(
    async (send) => {
      await threeNotes(send)
      for (const payload of ['Fix the roof', 'Paint a wall', 'Mow'])
        await send('bob', 'POST /jobs', { payload })
    },
    { settleS: 0.5 },
  )
  expect(events.filter(({ type }) => type === 'problem')).toEqual([])
  const { approved, shared } = await shop.approve()
  expect(approved).toEqual(['create-job', 'create-note'])
  expect(shared).not.toContain('Rows of jobs may be added with any write.')
  expect(shop.read('checks/create-note.yaml')).toContain('table: jobs')
})

test('bookkeeping keeps the rows of a save in its check, and frees no table that a check reads', async () => {
  const shop = await startShop()
  shop.after = (id) => shop.run('INSERT INTO search VALUES (NULL, ?)', id)
  edit(shop, (text) => `${text}bookkeeping: {allow_tables: [search]}\n`)
  await shop.teach(threeNotes)
  const [twice] = (await reviewKind(shop.project, 'create-note')).check.questions
  expect(twice.text).toContain('added twice')
  await answerQuestion(shop.project, 'create-note', twice.id, 'accept')
  await shop.approve()
  const lacking = shop.shadow((send) => {
    shop.after = () => {}
    return note(send)
  })
  expect(verdicts(await lacking)).toEqual(['REFUTED'])

  shop.routes['/closings'] = ({ order_id: id }) => {
    shop.run('INSERT INTO closings VALUES (NULL, ?)', id)
    if (id === 103) shop.run('DELETE FROM search WHERE id = 1')
  }
  await shop.teach(async (send) => {
    for (const id of [101, 102, 103]) await send('bob', 'POST /closings', { order_id: id })
  })
  const [question] = (await reviewKind(shop.project, 'create-closing')).check.questions
  await expect(answerQuestion(shop.project, 'create-closing', question.id, 'bookkeeping')).rejects.toThrow(
    'create-note writes',
  )
})

test('a shared rule that a person removed stays out, and their comments stay in', async () => {
  const shop = await approvedShop()
  const own = 'ignore:\n  # Ask Dana first.\n  - write: POST /hook # The bank calls this.\n    ignore: true\n'
  edit(shop, (text) => withKey(text, 'others', undefined) + own)
  await shop.approve()
  await shop.teach(async (send) => {
    await note(send)
    await send('bob', 'POST /search', { text: 'more paper' })
  })
  expect((await shop.approve()).shared).toEqual(['POST /search only reads, and gets no verdict.'])
  expect(shop.read('readback.yaml')).toContain(own)
})

test('approve --all leaves a check that would pass what the approved one refutes', async () => {
  const shop = await approvedShop()
  const long = 'Do not use the lift until the technician has been here.'
  shop.after = (id) => shop.run('UPDATE notes SET body = substr(body, 1, 40) WHERE id = ?', id)
  await shop.teach((send) => note(send, long))
  const why = expect.stringContaining('refutes')
  expect((await shop.approve()).left).toEqual([{ name: 'create-note', why }])
  expect((await reviewKind(shop.project, 'create-note')).note).toEqual(why)
  expect(verdicts(await shop.shadow((send) => note(send, long)))).toEqual(['REFUTED'])
  rmSync(join(shop.cwd, 'report'), { recursive: true })
  expect((await shop.approve(['create-note'])).approved).toEqual(['create-note'])
})
