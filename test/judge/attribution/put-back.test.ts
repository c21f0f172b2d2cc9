import { expect, test } from 'vitest'
import { loadContract, verify } from '../../../src/index.js'
import { project } from '../../support/cli.js'
import { database } from '../../support/databases.js'

const SCHEMA = `PRAGMA journal_mode = WAL;
  CREATE TABLE notes (ref TEXT PRIMARY KEY); INSERT INTO notes VALUES ('old');
  CREATE TABLE shops (name TEXT PRIMARY KEY, state TEXT); INSERT INTO shops VALUES ('north', 'open');
  CREATE TABLE jobs (name TEXT PRIMARY KEY)`
const NOTE = "INSERT INTO notes VALUES ('new')"
const [CLOSE, OPEN] = ['closed', 'open'].map((state) => `UPDATE shops SET state = '${state}'`)
const [QUEUE, FINISH] = ["INSERT INTO jobs VALUES ('a')", 'DELETE FROM jobs']

/** Each text is one transaction. */
async function judged(transactions, frame = '') {
  const db = await database('sqlite', SCHEMA)
  const dir = project({
    'note.yaml': `verifier: {kind: database, url: "${db.readerUrl}"}
effects: [{kind: record_written, table: notes, count_new_only: true, match: {ref: {param: ref}}}]
frame: {database: {settle_s: 0.01, ${frame}}}`,
  })
  return verify(await loadContract(`${dir}/note.yaml`), { params: { ref: 'new' } }, async () => {
    for (const sql of transactions) await db.exec(`BEGIN; ${sql}; COMMIT`)
  })
}

test.each([
  ['an edit of another row', [CLOSE, `${NOTE}; ${OPEN}`], 'shops.state was changed'],
  [
    'a new row',
    ["INSERT INTO notes VALUES ('theirs')", `DELETE FROM notes WHERE ref = 'theirs'; ${NOTE}`],
    'a row of notes was added, and the write then removed it',
  ],
  [
    'a removal',
    ['DELETE FROM notes', `INSERT INTO notes VALUES ('old'); ${NOTE}`],
    'a row of notes was removed, and the write then added it',
  ],
])("a write that takes back a colleague's work is not confirmed: %s", async (_, transactions, reason) => {
  expect(await judged(transactions)).toMatchObject({
    verdict: 'INDETERMINATE',
    reasons: [expect.stringContaining(reason)],
  })
})

test.each([
  ['a lock that is taken and released by itself', [CLOSE, NOTE, OPEN]],
  ['a mark that is set with the record', [`${NOTE}; ${CLOSE}`, OPEN]],
  ['a job that is queued with the record', [`${NOTE}; ${QUEUE}`, FINISH]],
  ['a job that writes the record as it ends', [QUEUE, `${NOTE}; ${FINISH}`]],
  ['a mark that the contract leaves out', [CLOSE, `${NOTE}; ${OPEN}`], 'ignore_columns: {shops: [state]}'],
])("an app's own passing moves are no stop: %s", async (_, transactions, frame = '') => {
  expect(await judged(transactions, frame)).toMatchObject({ verdict: 'CONFIRMED' })
})
