import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { ANY_EFFECT, DATABASE, ORDER, parse, withEffects } from './support.js'

const digest = (text, env) => parse(text, env).digest

test('the digest is that of the document alone, so no default or new key can move it', () => {
  const json =
    '{"effects":[{"kind":"record_written","match":{"ref":{"param":"ref"}},"name":"order","table":"orders"}],' +
    '"verifier":{"kind":"database","url":"app.db"}}'
  expect(digest(DATABASE + ORDER)).toBe(`sha256:${createHash('sha256').update(json).digest('hex')}`)
})

test('comments, key order, quotes and line ends do not count', () => {
  const restyled = `# An order\r\neffects:\r\n- table: 'orders'\r\n  name: "order"\r\n  kind: record_written\r\n  match:\r\n    ref: {param: ref}\r\n${DATABASE}`
  expect(digest(restyled)).toBe(digest(DATABASE + ORDER))
})

test('values that mean different things have different digests, in the effect too', () => {
  const contracts = ['7', '"7"', '007', 'null', '"null"', '9007199254740993', '9007199254740992'].map(
    (value) =>
      parse(
        withEffects(`kind: record_written, table: t, match: {a: ${value}}`, 'kind: record_written, table: u'),
      ),
  )
  const distinct = (pick) => new Set(contracts.map(pick)).size
  expect(distinct((contract) => contract.digest)).toBe(7)
  expect(distinct(({ effects }) => effects[0].digest)).toBe(7)
  expect(distinct(({ effects }) => effects[1].digest)).toBe(1)
})

test('a variable counts in a rule, even under a column named like a connection key', () => {
  const text = withEffects('kind: record_written, table: t, match: {url: "${A}"}')
  expect(digest(text, { A: 'x' })).not.toBe(digest(text, { A: 'y' }))
})

const sql = 'kind: sql, sql_query: SELECT 1'
const addressed = (value) => [
  `verifier: {kind: database, url: "postgres://a:${value}@h/d"}\n${ORDER}`,
  `verifier: {kind: database, url: "\${DB:-postgres://a:${value}@h/d}"}\n${ORDER}`,
  `verifier: {${sql}, sql_driver: pymysql, sql_connect_args: {password: "${value}"}}\n${ANY_EFFECT}`,
  `verifier: {kind: fhir, base_url: "http://h", access_token: "${value}"}\n${ANY_EFFECT}`,
  `verifier: {kind: rest, base_url: "http://h", records_path: "/a?api_key=${value}"}\n${ANY_EFFECT}`,
  `verifier: {kind: surfaces, surfaces: {a: {kind: rest, base_url: "http://a:${value}@h"}}}\n${ANY_EFFECT}`,
  `verifier: {${sql}, url: a.db}\n${ANY_EFFECT}frame: {database: {read: {url: "mysql://a:${value}@h/d"}}}`,
  `${DATABASE}${ORDER}app: {url: "http://a:${value}@h"}`,
]

test('no password or token enters it', () => {
  expect(addressed('one').map((text) => digest(text))).toEqual(addressed('two').map((text) => digest(text)))
})

test('the variable of an address does not count', () => {
  const text = `verifier: {kind: database, url: "\${DB}"}\n${ORDER}`
  expect(digest(text, { DB: 'a.db' })).toBe(digest(text, { DB: 'mysql://h/d' }))
})
