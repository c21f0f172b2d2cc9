import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { findSave } from '../../src/infer/scaffold/find-save.js'
import { examplesOf, keepExample } from '../../src/project/examples.js'
import { answerQuestion } from '../../src/project/questions.js'
import { reviewKind } from '../../src/project/review.js'
import { loadRecording } from '../../src/recording/load-recording.js'
import { binary, readback } from '../support/cli.js'
import { AUTHOR_RULE, clientOf, startShop, TOKENS, threeNotes, verdicts } from './shop.js'

const addNote = (body) => ({
  query: 'mutation($body: String) { addNote(body: $body) { id } }',
  variables: { body },
})

test('mixed traffic is sorted into named kinds, and what is no save is set aside', async () => {
  const shop = await startShop()
  const events = await shop.teach(async (send) => {
    await send('alice', 'POST /login', { name: 'alice', password: 'correct horse' })
    for (const [at, user] of ['alice', 'bob'].entries()) {
      await send(user, `PATCH /orders/${101 + at}`, { title: `Paper, batch ${at}` })
      await send(user, `PATCH /orders/${103 + at}`, { state: 'closed' })
      // Bob's client sends its operations in batches.
      const [list, add] = [{ query: '{ notes { id } }' }, addNote(`By ${user}, over GraphQL`)]
      await send(user, 'POST /graphql', at ? [list, list] : list)
      await send(user, 'POST /search', { text: 'paper' })
      await send(user, 'POST /graphql', at ? [list, add] : add)
      await send(user, 'POST /api.php?action=drop_order', { id: 105 + at })
      await send(user, 'POST /notes', { body: '' })
    }
  })
  const kinds = ['add-note', 'close-order', 'drop-order', 'update-order']
  expect(events.filter(({ type }) => type === 'problem')).toEqual([])
  expect(await shop.states()).toEqual(Object.fromEntries(kinds.map((name) => [name, 'ready'])))
  expect(await shop.approve()).toMatchObject({
    approved: kinds,
    shared: [
      AUTHOR_RULE,
      'POST /login is no save, and gets no verdict.',
      'POST /graphql query only reads, and gets no verdict.',
      'POST /search only reads, and gets no verdict.',
    ],
  })

  const items = await shop.shadow(async (send) => {
    await send('bob', 'PATCH /orders/110', { state: 'closed' })
    await send('alice', 'PATCH /orders/111', { title: 'Toner' })
    await send('bob', 'POST /api.php?action=drop_order', { id: 112 })
    await send('bob', 'POST /graphql', addNote('A later note'))
    await send('bob', 'POST /api.php?action=rename_order', { id: 113, title: 'Never taught' })
    shop.after = (id) => shop.run('UPDATE notes SET author_id = 71 WHERE id = ?', id)
    await send('bob', 'POST /graphql', addNote('Stored under another name'))
  })
  expect(verdicts(items)).toEqual([
    'CONFIRMED',
    'CONFIRMED',
    'CONFIRMED',
    'CONFIRMED',
    'UNCERTAIN',
    'REFUTED',
  ])

  const files = readdirSync(shop.cwd, { recursive: true }).filter((path) =>
    /^(\.readback|checks|readback)/.test(path),
  )
  const texts = files.filter((path) => statSync(join(shop.cwd, path)).isFile()).map(shop.read)
  expect(texts.filter((text) => text.includes(TOKENS.alice) || text.includes('correct horse'))).toEqual([])
  expect(statSync(join(shop.cwd, '.readback')).mode & 0o777).toBe(0o700)
  expect(shop.read('.readback/.gitignore')).toBe('*\n')
})

test('late rows stay with their own write, beside a job queue and a heartbeat', async () => {
  const shop = await startShop()
  const beating = setInterval(() => shop.run('UPDATE workers SET beats = beats + 1'), 40)
  onTestFinished(() => clearInterval(beating))
  shop.after = (id) => {
    const job = shop.run("INSERT INTO jobs VALUES (NULL, ?, 'new')", `index:${id * 7919}`)
    setTimeout(() => {
      shop.run('INSERT INTO search VALUES (NULL, ?)', id)
      shop.run("UPDATE jobs SET state = 'done' WHERE id = ?", job)
    }, 300)
  }
  await shop.teach(
    async (send) => {
      for (const [at, user] of ['alice', 'bob'].entries()) {
        await send(user, 'POST /notes', { body: `A note by ${user}` })
        await send(user, `PATCH /orders/${101 + at}`, { title: `Straight after ${user}` })
      }
    },
    { settleS: 0.6 },
  )
  const tablesOf = async (kind) => (await reviewKind(shop.project, kind)).check.rows.map(({ table }) => table)
  expect(await tablesOf('create-note')).toEqual(['notes', 'search'])
  expect(await tablesOf('update-order')).toEqual(['orders'])
  expect(shop.read('readback.yaml')).not.toContain('jobs')
  expect((await shop.approve()).approved).toEqual(['create-note', 'update-order'])
  expect(shop.read('readback.yaml')).toMatch(/background:.*workers.*queues:.*jobs/s)
  const items = await shop.shadow(
    (send) => send('bob', 'PATCH /orders/110', { title: 'Beside a heartbeat' }),
    0.2,
  )
  expect(verdicts(items)).toEqual(['CONFIRMED'])
})

test('rows that nothing explains are a question, whose answer holds for every kind', async () => {
  const shop = await startShop()
  shop.run("INSERT INTO cache VALUES (900, 'cold')")
  shop.after = (id) => shop.run('UPDATE cache SET blob = ?', `warm ${id * 7919} times`)
  await shop.teach(threeNotes)
  expect(await shop.approve()).toMatchObject({
    approved: [],
    left: [{ why: expect.stringContaining('open question') }],
  })

  const [question] = (await reviewKind(shop.project, 'create-note')).check.questions
  expect(question.text).toContain('rows of cache were changed')
  await expect(answerQuestion(shop.project, 'create-note', question.id, 'yes')).rejects.toThrow('no answer')
  await answerQuestion(shop.project, 'create-note', question.id, 'bookkeeping')
  expect(await shop.approve()).toMatchObject({
    approved: ['create-note'],
    shared: ['blob of cache may change with any write.', AUTHOR_RULE],
  })
})

test("the stamp on the actor's session may move with every kind, and another user's with none", async () => {
  const shop = await startShop()
  shop.db.exec('ALTER TABLE sessions ADD COLUMN seen_at INTEGER NOT NULL DEFAULT 0')
  const stamp = (user) => shop.run('UPDATE sessions SET seen_at = ? WHERE user_id = ?', Date.now(), user)
  await shop.teach(async (send) => {
    for (const [user, id] of [
      ['alice', 71],
      ['bob', 72],
    ]) {
      shop.after = () => stamp(id)
      await send(user, 'POST /notes', { body: `A note by ${user}` })
    }
  })
  shop.after = () => {}
  shop.db.exec('UPDATE sessions SET seen_at = 0')
  await shop.teach((send) => send('alice', 'POST /graphql', addNote('With no stamp')))
  await shop.approve()
  const items = await shop.shadow(async (send) => {
    for (const id of [72, 71]) {
      shop.after = () => stamp(id)
      await send('bob', 'POST /graphql', addNote(`Beside the stamp of ${id}`))
    }
  })
  expect(verdicts(items)).toEqual(['CONFIRMED', 'REFUTED'])
})

test('a kill loses no example that was printed, and approve finishes the check', async () => {
  const shop = await startShop()
  const args = [binary, 'teach', '--listen', '0', '--settle-s', '0']
  const child = spawn(process.execPath, args, { cwd: shop.cwd, stdio: ['ignore', 'pipe', 'inherit'] })
  onTestFinished(() => void child.kill('SIGKILL'))
  let printed = ''
  child.stdout.on('data', (text) => (printed += text))
  while (!printed.includes('in front of')) await sleep(10)
  const send = clientOf(/Listening on (\S+),/.exec(printed)[1])
  const closed = once(child, 'close')
  for (let n = 1; n <= 8; n++) {
    if (n === 5) setTimeout(() => child.kill('SIGKILL'), 30 * Math.random())
    await send(n % 2 ? 'alice' : 'bob', 'POST /notes', { body: `Note number ${n}` }).catch(() => {})
  }
  await closed

  const examples = await examplesOf(shop.project, 'create-note')
  expect(examples.length).toBeGreaterThanOrEqual(Math.max(3, printed.match(/^example/gm).length))
  for (const { dir } of examples) await loadRecording(dir)
  const { code, stdout } = await readback(['approve', 'create-note', '--by', 'Reviewer'], { cwd: shop.cwd })
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Approved 1 kind: create-note/)])

  // The same examples serve to show the bounds.
  const { recording, save } = await findSave(await loadRecording(examples[0].dir))
  const keep = (limits) =>
    keepExample(
      shop.project,
      { recording, request: save.request },
      { examplesOfAKind: 3, kinds: 1, bytes: 1e9, ...limits },
    )
  const { id } = await keep()
  const ids = (await examplesOf(shop.project, 'create-note')).map((one) => one.id)
  expect([ids.length, ids.at(-1)]).toEqual([3, id])
  await expect(keep({ bytes: 100 })).rejects.toMatchObject({ code: 'project-full' })
})
