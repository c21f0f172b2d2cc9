import { expect, test } from 'vitest'
import { guardTool, parseContract } from '../../src/index.js'
import { database } from '../support/databases.js'
import { contracts, schema } from './desk.js'

async function mover(options) {
  const db = await database('sqlite', schema('sqlite'))
  const contract = parseContract(contracts(db.url)['move.yaml'], { file: 'move.yaml', env: {} })
  const calls = []
  const move = guardTool(
    contract,
    { pinned: { ticket: 1 }, ...options },
    async ({ ticket, state }, context) => {
      calls.push(context)
      if (state === 'invalid') throw new Error('no such state')
      await db.exec('UPDATE tickets SET state = ? WHERE id = ?', [
        state === 'faulty' ? 'other' : state,
        ticket,
      ])
      return { state }
    },
  )
  return { move, calls }
}

test("a tool gets the operator's params, and makes each write once", async () => {
  const { move, calls } = await mover({ max: 2 })
  expect(await move({ ticket: 2, state: 'closed' })).toMatch(/did not send.*ticket is not the task's value/)
  expect(await move({ state: 'closed', admin: true })).toMatch(/did not send.*"admin"/)
  const twice = await Promise.all([
    move({ state: 'closed' }, 'context'),
    move({ state: 'closed', ticket: 1 }),
  ])
  expect([twice, calls]).toEqual([[{ state: 'closed' }, { state: 'closed' }], ['context']])
  expect(await move({ state: 'open' })).toEqual({ state: 'open' })
  expect([await move({ state: 'closed' }), await move({ state: 'third' })]).toEqual([
    expect.stringMatching(/a later write has changed/),
    expect.stringMatching(/allows no more/),
  ])
  expect(move.results.map(({ verdict }) => verdict)).toEqual(['CONFIRMED', 'CONFIRMED'])
})

test('a failure that moved nothing leaves the tool open to another call, and damage stops it', async () => {
  const { move, calls } = await mover()
  expect(await move({ state: 'invalid' })).toMatch(/nothing has landed: no such state/)
  expect(await move({ state: 'faulty' })).toMatch(/REFUTED.*Do not retry/)
  expect([await move({ state: 'closed' }), calls.length]).toEqual([
    expect.stringMatching(/has been stopped/),
    2,
  ])
})

test('a call that differs only in a value that is not stored does not get the first result', async () => {
  const db = await database('sqlite', schema('sqlite'))
  const contract = parseContract(contracts(db.url)['open.yaml'], { file: 'open.yaml', env: {} })
  const open = guardTool(contract, { actor: '7', pinned: { source: 'web' } }, async ({ title }) => {
    await db.exec("INSERT INTO tickets (title, state, clerk) VALUES (?, 'open', 7)", [title])
    return 'opened'
  })
  const answers = []
  for (const nonce of ['one', 'two', 'one']) answers.push(await open({ title: 'A', nonce }))
  expect(answers).toEqual(['opened', expect.stringMatching(/did not send.*not stored/), 'opened'])
})
