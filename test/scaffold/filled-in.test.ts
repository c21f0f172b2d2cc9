// A server fills some columns in by itself. The judge excuses those, so a generated check must say where the app may not.
import { writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { loadContract, verify } from '../../src/index.js'
import { database } from '../support/databases.js'
import { available } from '../support/needs.js'
import { jsonApp, record, scaffold, send } from './scaffolding.js'

const TITLES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard']

/** Generates a check from three saves, and gives the verdicts on a fourth and on a fifth with the bug. */
async function verdicts(db, paramsAt, sqlOf) {
  const upstream = await jsonApp(async ({ body }) => void (await db.exec(sqlOf(body, false))))
  const dirs = []
  for (const at of [0, 1, 2])
    dirs.push(await record(upstream, (proxy) => send(`${proxy}/save`, 'POST', paramsAt(at)), { db: db.url }))
  const { file, text } = await scaffold(dirs)
  writeFileSync(file, text.replace(/^.*needs_operator_confirmation.*\n/gm, ''))
  const contract = await loadContract(file)
  const judged = async (at, bug) =>
    (await verify(contract, { params: paramsAt(at) }, () => db.exec(sqlOf(paramsAt(at), bug)))).verdict
  return [await judged(3, false), await judged(4, true)]
}

test.runIf(available('mysql'))('a stamp that the app always kept must not move', async () => {
  const db = await database(
    'mysql',
    `CREATE TABLE posts (id INT PRIMARY KEY, title TEXT, published_at TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP);
     INSERT INTO posts VALUES ${[41, 42, 43, 44, 45].map((id) => `(${id}, 'Old ${id}', '2024-02-${id - 30}')`)}`,
  )
  const edit = ({ id, title }, bug) =>
    `UPDATE posts SET title = '${title}'${bug ? '' : ', published_at = published_at'} WHERE id = ${id}`
  expect(await verdicts(db, (at) => ({ id: 41 + at, title: TITLES[at] }), edit)).toEqual([
    'CONFIRMED',
    'REFUTED',
  ])
})

test.runIf(available('postgres'))("a serial that is no key must not repeat an older row's", async () => {
  const db = await database(
    'postgres',
    `CREATE TABLE tickets (id SERIAL PRIMARY KEY, number SERIAL, title TEXT);
     INSERT INTO tickets (title) VALUES ('First'), ('Second'); SELECT setval('tickets_number_seq', 5040)`,
  )
  const add = ({ title }, bug) =>
    `INSERT INTO tickets (number, title) VALUES (${bug ? 5041 : 'DEFAULT'}, '${title}')`
  expect(await verdicts(db, (at) => ({ title: TITLES[at] }), add)).toEqual(['CONFIRMED', 'REFUTED'])
})
