import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { contracts, deskProject, guarded, guardOf, LANDED, OPEN_A, OPEN_B, OTHERS } from './desk.js'

const ticketBy = (clerk) => `INSERT INTO tickets (title, state, clerk) VALUES ('past', 'open', ${clerk})`
const HELLO = { kind: 'note', params: { ticket: 1, body: 'hello' } }
const ANY_NOTE = { kind: 'note', params: { ticket: 1 }, free: ['body'] }

test.each([
  ['a wider entry that is optional', [HELLO, { ...ANY_NOTE, max: 3 }], 'CONFIRMED'],
  ['a wider entry that is still to do', [HELLO, ANY_NOTE], 'REFUTED'],
  ['a second entry whose words are free', [ANY_NOTE, ANY_NOTE], 'REFUTED'],
])('a retry does not use up %s', async (_, task, verdict) => {
  const { guard, send, app } = await guarded(task)
  const note = () => send('POST /tickets/1/notes', { body: 'hello' })
  expect([await note(), await note()]).toMatchObject(Array(2).fill({ ...LANDED, text: 'reply 1' }))
  expect([app.received.length, (await guard.finish()).verdict]).toEqual([1, verdict])
})

test.each([
  [
    "the record's history",
    '{table: tallies, change: added, link: {owner: {same_as: ticket.id}}}',
    'INSERT INTO tallies (owner) VALUES (1)',
  ],
  [
    "the actor's credit",
    '{table: tallies, change: changed, required: true, link: {owner: {is: actor}}, columns: {credit: {step: -1}}}',
    'UPDATE tallies SET credit = credit - 1',
  ],
])('a write that the app gave up after it had moved %s is no refusal', async (_, rule, sql) => {
  const desk = await deskProject([{ kind: 'move', params: { ticket: 1, state: 'closed' } }], {
    more: `related: [${rule}]`,
  })
  await desk.db.exec(
    'CREATE TABLE tallies (id INTEGER PRIMARY KEY, owner INT, credit INT); INSERT INTO tallies VALUES (1, 7, 5)',
  )
  const checks = contracts(desk.db.url)
  for (const name of ['open.yaml', 'note.yaml']) writeFileSync(join(desk.dir, name), checks[name])
  const file = join(desk.dir, 'move.yaml')
  writeFileSync(file, readFileSync(file, 'utf8').replace('effects: [{', '$&name: ticket, '))
  const { guard, send, app, db } = await guardOf(desk)
  const close = () => send('PATCH /tickets/1', { state: 'closed' })
  app.handle = () => db.exec(sql).then(() => 500)
  const first = await close()
  app.handle = (save) => db.exec(sql).then(() => save())
  await close()
  expect([first.status, app.received.length, (await guard.finish()).verdict]).toEqual([409, 1, 'REFUTED'])
})

test.each([
  ["UPDATE tickets SET title = 'edited'", 409, 'INDETERMINATE'],
  ['DELETE FROM tickets', 409, 'INDETERMINATE'],
  ["INSERT INTO notes VALUES (1, 1, 'past', 7)", 409, 'REFUTED'],
  ["INSERT INTO notes VALUES (1, 1, 'a colleague', 8)", 422, 'CONFIRMED'],
])('among other writers, a refusal does not hide %s', async (sql, status, verdict) => {
  const { guard, open, app, db } = await guarded([OPEN_A], { more: OTHERS })
  app.handle = () => db.exec(sql).then(() => 422)
  const first = await open('A')
  app.handle = (save) => save()
  await open('A')
  expect([first.status, (await guard.finish()).verdict]).toEqual([status, verdict])
})

test("a record that a sign-in adds under the agent's account, before that is known, fails the task", async () => {
  const { guard, send, open, app, db } = await guarded([OPEN_A], { more: OTHERS })
  app.handle = () => db.exec(ticketBy(7))
  await send('POST /login', '')
  app.handle = (save) => save()
  await open('A')
  expect((await guard.finish()).verdict).toBe('REFUTED')
})

test.each([
  ['it uses later', 9, 'REFUTED'],
  ['it has used', 7, 'INDETERMINATE'],
])('a write past the guard under an account that %s is not set aside', async (_, clerk, verdict) => {
  const { guard, open, db, out } = await guarded([OPEN_A, OPEN_B], { more: OTHERS })
  await open('A')
  if (clerk === 9) {
    await db.exec(ticketBy(9))
    await vi.waitUntil(() => readFileSync(join(out, 'report.json'), 'utf8').includes('"checks": 1'), 30_000)
  }
  await open('B', {}, ['X-Clerk', '9'])
  if (clerk === 7) {
    await vi.waitUntil(() => readFileSync(join(out, 'report.json'), 'utf8').includes('"checks": 2'), 30_000)
    await db.exec(ticketBy(7))
  }
  expect((await guard.finish()).verdict).toBe(verdict)
})

test.each([307, 308])('a %i asks for the request again, and stops nothing', async (status) => {
  const { guard, open, app } = await guarded([OPEN_A])
  app.handle = () => status
  expect(await open('A')).toMatchObject({ status, verdict: undefined })
  app.handle = (save) => save()
  expect([await open('A'), await guard.finish()]).toMatchObject([LANDED, { verdict: 'CONFIRMED' }])
})

test('a retry that spells out a default is the same write', async () => {
  const { open, app } = await guarded([{ kind: 'open', free: ['title', 'state'], max: 2 }])
  expect([await open('A'), await open('A', { state: 'open' })]).toMatchObject([LANDED, LANDED])
  expect(app.received).toHaveLength(1)
})

test('without a log, damage is not lost behind a doubt in the same words', async () => {
  const { guard, send, db } = await guarded('{actor: 7, writes: []}', { more: OTHERS, isLogged: false })
  await db.exec("INSERT INTO notes VALUES (1, 1, 'x', 8)")
  await send('POST /login', '')
  await db.exec("INSERT INTO notes VALUES (2, 1, 'x', 7)")
  expect((await guard.finish()).verdict).toBe('REFUTED')
})

test('a change of account, with the windows of both writes open, leaves no doubt', async () => {
  const { guard, open, db } = await guarded([OPEN_A, OPEN_B], { more: OTHERS })
  await open('A')
  await db.exec(ticketBy(8))
  await open('B', {}, ['X-Clerk', '9'])
  expect((await guard.finish()).verdict).toBe('CONFIRMED')
})

test('a retry of an edit that still stands does not use up the entry for making it again', async () => {
  const move = (state) => ({ kind: 'move', params: { ticket: 1, state } })
  const { guard, send, app } = await guarded([move('closed'), move('open'), move('closed')])
  for (const state of ['closed', 'closed', 'open', 'closed'])
    expect(await send('PATCH /tickets/1', { state })).toMatchObject(LANDED)
  expect([app.received.length, (await guard.finish()).verdict]).toEqual([3, 'CONFIRMED'])
})

test('a record is added twice if an entry asks for each', async () => {
  const { guard, send, app } = await guarded([HELLO, HELLO])
  for (const _ of Array(3))
    expect(await send('POST /tickets/1/notes', { body: 'hello' })).toMatchObject(LANDED)
  expect([app.received.length, (await guard.finish()).verdict]).toEqual([2, 'CONFIRMED'])
})

test('a repeat with another password is not called CONFIRMED', async () => {
  const { open, app } = await guarded()
  const answers = []
  for (const password of ['first-secret', 'other-secret', 'first-secret'])
    answers.push(await open('A', { password }))
  expect(answers).toMatchObject([LANDED, { status: 409, code: 'repeat', verdict: undefined }, LANDED])
  expect(app.received).toHaveLength(1)
})

test('after a restart, a repeat is called CONFIRMED only if the first write held no password', async () => {
  const first = await guarded([OPEN_A, OPEN_B])
  expect([await first.open('A', { password: 'first-secret' }), await first.open('B')]).toMatchObject([
    LANDED,
    LANDED,
  ])
  await first.guard.finish()
  const { open, app } = await guardOf(first)
  const refused = { status: 409, code: 'repeat', verdict: undefined }
  expect([
    await open('A', { password: 'other-secret' }),
    await open('A'),
    await open('B', { password: 'other-secret' }),
    await open('B'),
  ]).toMatchObject([refused, refused, refused, LANDED])
  expect(app.received).toHaveLength(2)
})

test.each([
  ['its record', "INSERT INTO tickets (title, state, clerk) VALUES ('A', 'open', 7)", 'CONFIRMED'],
  ['a stray row', "INSERT INTO sessions VALUES ('stray')", 'REFUTED'],
])('a transaction with %s that is open at the answer is waited for', async (_, sql, verdict) => {
  const { guard, open, app, db } = await guarded([OPEN_A])
  app.handle = async (save) => {
    if (verdict === 'REFUTED') await save()
    await db.exec(`BEGIN; ${sql}`)
    setTimeout(() => db.exec('COMMIT'), 700)
  }
  await open('A')
  expect((await guard.finish()).verdict).toBe(verdict)
})

test.each([undefined, OTHERS])(
  'a record that is added past the guard and removed at once fails the task (%s)',
  async (more) => {
    const { guard, db } = await guarded('{actor: 7, writes: []}', { more })
    await db.exec("INSERT INTO notes VALUES (1, 1, 'x', 7); DELETE FROM notes")
    expect((await guard.finish()).verdict).toBe('REFUTED')
  },
)
