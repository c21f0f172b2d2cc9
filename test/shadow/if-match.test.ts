// A write that names the version of the record that it means to edit.
import { expect, test } from 'vitest'
import { outcomes, smallApp } from '../scaffold/small-app.js'
import { engines } from '../support/databases.js'
import { shadowed } from './shop.js'

const [C, STALE] = ['CONFIRMED', 'UNCERTAIN pin-differs']

/** The app never looks at the header. */
async function edits(column, first, next, term, ...tags) {
  const app = await smallApp(
    `CREATE TABLE doc (id INTEGER PRIMARY KEY, body TEXT, ${column}); INSERT INTO doc VALUES (1, '', ${first})`,
    ({ json }, sql) => sql(`UPDATE doc SET body = ?, ${column} = ${next}`, json.body),
  )
  const check = `effects: [{kind: record_updated, table: doc, match: {id: 1}, columns: {body: {param: body}, ${column}: ${term}}}]`
  const requests = tags.map((tag, at) => ({ json: { body: `Text ${at}` }, headers: { 'If-Match': tag } }))
  return outcomes(await app.under(check, {}, ...requests))
}

test('an edit of a version that the record had left is undecided', async () => {
  const tags = ['"3"', 'W/"3"', '"2", "5"', '*', '"1767225600"', '"9c1f0a7be2d34455"']
  const found = await edits('lock_version', 3, 'lock_version + 1', '{step: 1}', ...tags)
  expect(found).toEqual([C, STALE, C, C, C, C])
})

test('so is one whose ETag is a token', async () => {
  const tags = ['"a1b2c3d4e5f6"', '"a1b2c3d4e5f6"', '"of another form"']
  const found = await edits('etag', "'a1b2c3d4e5f6'", 'lower(hex(randomblob(6)))', '{is: any}', ...tags)
  expect(found).toEqual([C, STALE, C])
})

test.each(engines)('%s: an edit that is refused, and sent again with the newer version', async (engine) => {
  const edit = `effects: [{kind: record_updated, table: doc, match: {id: 1}, columns: {body: {param: ref}, version: {step: 1}}}]`
  const shop = await shadowed({
    engine,
    schema:
      "CREATE TABLE doc (id INTEGER PRIMARY KEY, body TEXT, version INTEGER); INSERT INTO doc VALUES (1, '', 4)",
    config: { quiet_s: 1, routes: [{ write: 'POST /doc', contract: 'edit.yaml' }] },
    files: ({ db }) => ({ 'edit.yaml': `verifier: {kind: database, url: "${db.readerUrl}"}\n${edit}` }),
  })
  shop.app.handle = (_, { ref, request }) =>
    request.headers['if-match'] === '"4"'
      ? shop.db.exec('UPDATE doc SET body = ?, version = 5', [ref]).then(() => 200)
      : 412
  for (const tag of ['"3"', '"4"']) await shop.send('/doc', { ref: 'New' }, { 'if-match': tag })
  expect(await shop.verdicts()).toEqual([C])
})
