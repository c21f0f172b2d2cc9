import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { engines } from '../support/databases.js'
import { contracts, deskProject, guarded, guardOf, LANDED, OPEN_A, OPEN_B, OTHERS } from './desk.js'

const ticketBy = (clerk, title) =>
  `INSERT INTO tickets (title, state, clerk) VALUES ('${title}', 'open', ${clerk})`
const MADE = { record: 'open' }
const TASK = [
  OPEN_A,
  { kind: 'note', params: { ticket: MADE }, free: ['body'], max: 2 },
  { kind: 'move', params: { ticket: MADE, state: 'closed' } },
]

describe.each(engines)('%s', (engine) => {
  test('a task whose later entries name the record of its first is done while a colleague works', async () => {
    const { guard, send, open, db, out } = await guarded(TASK, { engine, more: OTHERS })
    await db.exec(ticketBy(8, 'before'))
    expect(await send('POST /tickets/3/notes', { body: 'early' })).toMatchObject({
      error: expect.stringMatching(/has not landed/),
    })
    expect(await send('POST /login', '')).toMatchObject({ status: 201, verdict: undefined })
    expect(await open('A')).toMatchObject(LANDED)
    await db.exec(ticketBy(8, 'between'))
    expect(await send('POST /tickets/2/notes', { body: 'x' })).toMatchObject({ code: 'differs-from-task' })
    expect(await send('POST /tickets/3/notes', { body: 'x' })).toMatchObject(LANDED)
    expect(await send('PATCH /tickets/3', { state: 'closed' })).toMatchObject(LANDED)
    await vi.waitUntil(() => readFileSync(join(out, 'report.json'), 'utf8').includes('"checks": 3'), 30_000)
    await db.exec(ticketBy(8, 'after'))
    expect(await guard.finish()).toMatchObject({
      verdict: 'CONFIRMED',
      reasons: [],
      missing: [],
      writes: { length: 3 },
    })
  })

  test('a write that the app refuses may be tried again, though its insert took an id', async () => {
    const { guard, open, db } = await guarded([{ kind: 'open', free: ['title'] }], { engine })
    expect(await open('old')).toMatchObject({ status: 422, verdict: undefined })
    expect(await open('new')).toMatchObject(LANDED)
    expect(await guard.finish()).toMatchObject({ verdict: 'CONFIRMED', writes: { length: 1 } })
    expect(await db.query('SELECT title FROM tickets')).toHaveLength(2)
  })

  test.each(['before', 'just after', 'at the end'])(
    'a write past the guard %s fails the task',
    async (when) => {
      const { guard, open, db, out } = await guarded([OPEN_A], { engine, more: OTHERS })
      if (when === 'before') await db.exec(ticketBy(7, 'past'))
      expect((await open('A')).status).toBe(when === 'before' ? 409 : 201)
      if (when === 'at the end')
        await vi.waitUntil(
          () => readFileSync(join(out, 'report.json'), 'utf8').includes('"checks": 1'),
          30_000,
        )
      if (when !== 'before') await db.exec(ticketBy(7, 'past'))
      const { verdict, reasons } = await guard.finish()
      expect([verdict, reasons.join()]).toEqual(['REFUTED', expect.stringMatching(/past the guard|tickets/)])
    },
  )
})

test("the agent's write from before its account was known is found once it is", async () => {
  const { guard, open, send, db } = await guarded([OPEN_A], { more: OTHERS })
  await db.exec(ticketBy(7, 'past'))
  await send('POST /login', '')
  expect(await open('A')).toMatchObject({ status: 409, error: expect.stringMatching(/went past the guard/) })
  expect((await guard.finish()).verdict).toBe('REFUTED')
})

test("a task that asks for nothing is in doubt if rows moved, and the agent's account was never seen", async () => {
  const { guard, db } = await guarded([], { more: OTHERS })
  await db.exec(ticketBy(7, 'past'))
  expect(await guard.finish()).toMatchObject({
    verdict: 'INDETERMINATE',
    reasons: [expect.stringMatching(/actor/)],
  })
})

test.each([true, false])(
  'an edit between writes that names nobody is never passed over (log: %s)',
  async (isLogged) => {
    for (const [more, verdict] of [
      [undefined, 'REFUTED'],
      [OTHERS, 'INDETERMINATE'],
    ]) {
      const { guard, db } = await guarded('{actor: 7, writes: []}', { more, isLogged })
      await db.exec("UPDATE tickets SET title = 'edited'")
      expect(await guard.finish()).toMatchObject({
        verdict,
        reasons: [expect.stringMatching(/outside the writes.*tickets/)],
      })
    }
  },
)

test('without a log, writes to one record that follow each other at once are all confirmed', async () => {
  const { guard, send, open } = await guarded(TASK, { isLogged: false })
  expect([await open('A'), await send('PATCH /tickets/2', { state: 'closed' })]).toMatchObject([
    LANDED,
    LANDED,
  ])
  expect((await guard.finish()).verdict).toBe('CONFIRMED')
})

test('a request that the task does not ask for never reaches the app, and does not fail a task that is then done', async () => {
  const { guard, send, open, app } = await guarded('actor: 7\nwrites: [{kind: open, params: {title: A}}]')
  const refusals = [
    [await open('B'), 'differs-from-task', /title is not the task's value/],
    [await open(['A']), 'differs-from-task', /title/],
    [await open('A', { state: 'closed' }), 'differs-from-task', /does not let it send state/],
    [await open('A', { admin: true }), 'unknown-value', /admin/],
    [await open('A', { source: 'mail' }), 'unknown-value', /source has one value/],
    [await open('A', {}, ['X-Tenant', 'other']), 'unknown-value', /x-tenant/],
    [await open('A', {}, ['X-Clerk', '1']), 'wrong-actor', /another account/],
    [await send('POST /tickets', {}), 'unknown-value', /lacks the param title/],
    [await send('PATCH /tickets/1', { state: 'closed' }), 'not-in-task', /"move"/],
    [await send('DELETE /tickets/1', ''), 'no-check', /no approved check/],
  ]
  for (const [answer, code, error] of refusals)
    expect(answer).toMatchObject({ status: 409, code, error: expect.stringMatching(error) })
  expect(app.received).toEqual([])
  expect([await send('GET /tickets'), await send('POST /search', 'q=1')]).toMatchObject([
    { text: 'found' },
    { text: 'found' },
  ])
  expect(await open('A')).toMatchObject(LANDED)
  const result = await guard.finish()
  expect(result).toMatchObject({ verdict: 'CONFIRMED', refused: { length: refusals.length } })
  expect(JSON.stringify(result)).not.toMatch(/"A"|"B"|closed/)
})

test('an entry is used as often as it says, and one that is left out refutes the task', async () => {
  const { guard, send } = await guarded([
    { kind: 'note', params: { ticket: 1 }, free: ['body'], max: 2 },
    OPEN_A,
  ])
  const note = (body) => send('POST /tickets/1/notes', { body })
  expect([await note('a'), await note('b'), await note('c')]).toMatchObject([
    LANDED,
    LANDED,
    { code: 'used-up' },
  ])
  expect(await guard.finish()).toMatchObject({ verdict: 'REFUTED', missing: [{ entry: 2, kind: 'open' }] })
})

test('a narrow entry is used before a wide one', async () => {
  const { guard, open } = await guarded([{ kind: 'open', free: ['title'] }, OPEN_A])
  expect([await open('A'), await open('Z')]).toMatchObject([LANDED, LANDED])
  expect((await guard.finish()).verdict).toBe('CONFIRMED')
})

test('a fault of the app stops the agent until a person releases the guard, and the task stays refuted', async () => {
  const { guard, open, send, app } = await guarded([OPEN_A, OPEN_B])
  app.handle = (save) => save({ state: 'closed' })
  const stop = await open('A')
  expect(stop).toMatchObject({
    status: 409,
    verdict: 'REFUTED',
    error: expect.stringMatching(/state.*Do not retry/),
  })
  app.handle = (save) => save()
  expect(await open('A')).toEqual(stop)
  expect([await open('B'), await send('POST /login', '')]).toMatchObject([
    { code: 'stopped' },
    { code: 'stopped' },
  ])
  expect([guard.state().status, (await send('GET /')).text]).toEqual(['stopped', 'found'])
  await guard.release('the operator')
  expect([await open('A'), await open('B')]).toMatchObject([stop, LANDED])
  expect(app.received).toHaveLength(2)
  expect(await guard.finish()).toMatchObject({ verdict: 'REFUTED', releases: [{ by: 'the operator' }] })
})

test('damage that comes after the answer stops the next write, and the repeat of the first', async () => {
  const { guard, open, db } = await guarded([OPEN_A, OPEN_B])
  expect(await open('A')).toMatchObject(LANDED)
  await db.exec('DELETE FROM tickets WHERE id = 1')
  await vi.waitUntil(() => guard.state().status === 'stopped', 30_000)
  expect([await open('B'), await open('A')]).toMatchObject([{ status: 409 }, { status: 409 }])
})

test("a sign-in may move anything but a kind's records", async () => {
  const { guard, send, app, db } = await guarded([])
  app.handle = () => db.exec("UPDATE tickets SET state = 'closed'")
  await send('POST /login', '')
  expect(await guard.finish()).toMatchObject({
    verdict: 'REFUTED',
    reasons: [expect.stringMatching(/tickets/)],
  })
})

test('with no task any approved kind passes, and a run with no write is not confirmed', async () => {
  const desk = await deskProject()
  expect((await (await guardOf(desk)).guard.finish()).verdict).toBe('INDETERMINATE')
  const { guard, open } = await guardOf(desk)
  expect(await open('any')).toMatchObject(LANDED)
  expect((await guard.finish()).verdict).toBe('CONFIRMED')
})

test.each([
  ['[{kind: opne}]', /"opne" is no approved kind/],
  ['[{kind: open, params: {titel: A}}]', /has no param "titel"/],
  ['[{kind: note, params: {ticket: 1}}]', /says nothing of body/],
  ['[{kind: open, params: {title: A}, free: [title]}]', /named twice/],
  ['[{kind: move, params: {ticket: {record: open}, state: x}}]', /no earlier entry is named "open"/],
  ['[{kind: open, free: [title], max: 0}]', /max/],
  ['[{kind: open, free: [title], times: 2}]', /"times" is not supported/],
])('the task %s is refused with its line', async (writes, message) => {
  const error = await guarded(`# The task\nwrites: ${writes}`).catch((thrown) => thrown)
  expect(error).toMatchObject({
    name: 'InputError',
    message: expect.stringMatching(message),
    place: { line: 2 },
  })
})

test('where a write stores sent values in two tables, a reference must say which row it means', async () => {
  const more =
    'related: [{table: notes, change: added, link: {clerk: {is: actor}}, required: true, count: 1, columns: {ticket_id: 1, body: {param: title}}}]'
  const task = (table) => [
    OPEN_A,
    { kind: 'move', params: { ticket: { record: 'open', table }, state: 'closed' } },
  ]
  const deskFor = async (table) => {
    const desk = await deskProject(task(table))
    writeFileSync(join(desk.dir, 'open.yaml'), contracts(desk.db.url, more)['open.yaml'])
    return guardOf(desk)
  }
  await expect(deskFor()).rejects.toMatchObject({ hint: 'Give "table" one of: tickets, notes.' })
  const { open, send, app, db } = await deskFor('notes')
  app.handle = (save) => save().then(() => db.exec("INSERT INTO notes VALUES (1, 1, 'A', 7)"))
  expect(await open('A')).toMatchObject(LANDED)
  app.handle = (save) => save()
  const close = (id) => send(`PATCH /tickets/${id}`, { state: 'closed' })
  expect([await close(2), await close(1)]).toMatchObject([{ code: 'differs-from-task' }, LANDED])
})

test("a form's 12.50 is the task's 12.5, and its 012.5 is not", async () => {
  const { send } = await guarded([{ kind: 'note', params: { ticket: 1, body: 12.5 } }])
  const note = (body) => send('POST /tickets/1/notes', `body=${body}`)
  expect([await note('012.5'), await note('12.50')]).toMatchObject([{ code: 'differs-from-task' }, LANDED])
})

test('under strict too, a record that the agent adds past the guard beside its write is named as that', async () => {
  const { guard, open, db, app } = await guarded([OPEN_A], { more: OTHERS.replace('{', '{strict: true, ') })
  app.handle = async (save) => {
    await save()
    await db.exec("INSERT INTO notes (ticket_id, body, clerk) VALUES (1, 'past', 7)")
  }
  await open('A')
  const { verdict, reasons } = await guard.finish()
  expect([verdict, reasons[0]]).toEqual(['REFUTED', expect.stringMatching(/notes moved.*past the guard/)])
})
