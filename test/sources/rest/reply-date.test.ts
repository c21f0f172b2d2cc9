import { expect, test } from 'vitest'
import { readSurface } from '../../../src/sources/read-surface.js'
import { httpServer, reply } from '../../support/http.js'
import { expectConfirmed, expectIndeterminate, expectRefuted } from '../../verdicts/check.js'
import { noteWritten, restApp } from '../../verdicts/rest-app.js'
import { read, records, restSurface } from './read.js'

const HOUR = 3_600_000
const dated = (body, at, headers) =>
  reply(body, { headers: { date: new Date(at).toUTCString(), ...headers } })
const list = { records: records('a') }

test.each([0, HOUR])('a silent cache does not refute a write (server ahead by %i ms)', async (ahead) => {
  const app = await restApp()
  app.answer = () => dated({ records: app.records }, Date.now() + ahead)
  const save = () => {
    const stored = structuredClone(app.answer())
    app.answer = () => reply(stored.body, stored)
    app.add()
  }
  expectIndeterminate(await app.check(save, { effects: [{ ...noteWritten, timeout_s: 3 }] }), /Date/)
})

test.each([-HOUR, HOUR])('a clock that is off by %i ms stops nothing', async (ahead) => {
  const app = await restApp()
  app.answer = () => dated({ records: app.records }, Date.now() + ahead)
  expectConfirmed(await app.check(() => app.add()))
  expectRefuted(await app.check(() => {}), 'absent')
})

test('an old Date that stands still is a gap at first sight, unless nothing may store the reply', async () => {
  const at = Date.now() - HOUR
  expect((await read(dated(list, at))).gap).toMatch(/Date/)
  expect((await read(dated(list, at, { 'cache-control': 'no-store' }))).ids).toEqual(['a'])
})

test('a cache that runs out meanwhile gives way to the fresh reply', async () => {
  const stored = [dated({ records: [] }, Date.now() - HOUR)]
  expect((await read(() => stored.pop() ?? list)).ids).toEqual(['a'])
})

test('a Date long before that of an earlier reply is a gap, though it moves', async () => {
  let behind = 0
  const { url } = await httpServer(() => dated(list, Date.now() - behind))
  expect((await readSurface(restSurface(url), {})).rows).toHaveLength(1)
  behind = HOUR
  expect((await readSurface(restSurface(url), {})).gap).toMatch(/Date/)
})
