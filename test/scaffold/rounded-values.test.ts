// Values that have more decimal places than their column, in every recording.
import { expect, onTestFinished, test, vi } from 'vitest'
import { database, engines } from '../support/databases.js'
import { approved, jsonApp, record, scaffold, send } from './scaffolding.js'

const NAMES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard']
const servers = engines.filter((engine) => engine !== 'sqlite')

async function taught(engine, type, values, convert = (value) => value) {
  const db = await database(
    engine,
    `CREATE TABLE sites (id SERIAL PRIMARY KEY, name VARCHAR(50), kept ${type})`,
  )
  const insert = (name, kept) => db.exec('INSERT INTO sites (name, kept) VALUES (?, ?)', [name, kept])
  const url = await jsonApp(async ({ body }) => void (await insert(body.name, convert(body.kept))))
  for (const variable of ['PGPASSWORD', 'MYSQL_PWD']) vi.stubEnv(variable, 'throwaway')
  onTestFinished(() => void vi.unstubAllEnvs())
  const dirs = []
  for (const [at, kept] of values.entries()) {
    const save = (proxy) => send(`${proxy}/sites`, 'POST', { name: NAMES[at], kept })
    dirs.push(await record(url, save, { db: db.readerUrl }))
  }
  const output = await scaffold(dirs)
  const judge = async (at, kept, stored) =>
    (await approved(output))({ name: NAMES[at], kept }, () => insert(NAMES[at], stored))
  return { ...output, judge }
}

test.each(servers)('%s: a time that loses its milliseconds is followed as a moment', async (engine) => {
  const times = ['2027-03-04T14:30:11.123Z', '2027-05-06T09:15:22.456Z', '2027-08-09T18:44:59.789Z']
  const inUtc = (time) => time.slice(0, 23).replace('T', ' ')
  const { judge } = await taught(engine, engine === 'mysql' ? 'DATETIME' : 'TIMESTAMP(0)', times, inUtc)
  expect(await judge(3, '2027-09-02T10:00:00.700+02:00', '2027-09-02 08:00:00.700')).toBe('CONFIRMED')
  expect(await judge(4, '2027-09-03T10:00:00+02:00', '2027-09-03 10:00:00')).toBe('REFUTED')
})

test.each(servers)('%s: a latitude is rounded as its column rounds it', async (engine) => {
  const { judge } = await taught(engine, 'DECIMAL(9,6)', [59.9138688, 48.8566149, 41.9027835])
  expect(await judge(3, '-33.8688195', '-33.8688195')).toBe('CONFIRMED')
  expect(await judge(4, '52.5200066', '52.52')).toBe('REFUTED')
})

test.each(servers)('%s: an amount that loses its cents gives a draft', async (engine) => {
  const { proof } = await taught(engine, 'DECIMAL(9,0)', [159.91, 248.35, 341.72])
  expect(proof.status).toBe('draft')
})
