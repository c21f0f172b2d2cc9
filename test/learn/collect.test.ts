import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { episodeCollector, episodesFile } from '../../src/infer/learn/collect.js'
import { digestOf } from '../../src/model/digest.js'
import { ANY_EFFECT, parse, REST, saying, thrownBy } from '../contract/support.js'
import { project } from '../support/cli.js'
import { CONTRACT } from './episodes.js'

const MOVE = { row: true, table: 'users', change: 'changed', columns: ['né'], target: false, shapes: {} }
const judgment = (verdicts, more) => ({
  outcome: 'reconciliation_required',
  effects: verdicts.map((verdict) => ({ verdict })),
  frame: { status: 'refuted', moves: [{ ...MOVE, actorColumns: ['id'], sentColumns: [] }] },
  ...more,
})

function collected({ contract = parse(CONTRACT), ...check }) {
  const dir = project()
  episodeCollector(episodesFile(join(dir, 'learn/today')))({
    id: 'w1',
    name: 'order',
    contract: contract ? { ...contract, file: join(dir, 'order.yaml') } : undefined,
    verdict: 'REFUTED',
    judgment: judgment(['CONFIRMED']),
    writes: 1,
    actor: '7',
    at: '2027-02-03T09:00:00Z',
    overlapped: false,
    ...check,
  })
  const text = readFileSync(join(dir, 'learn/today/episodes.jsonl'), 'utf8')
  expect(text).toMatch(/^[ -~]+\n$/)
  return JSON.parse(text)
}

test('a check becomes one line of names and digests', () => {
  const contract = parse(CONTRACT)
  expect(collected({})).toEqual({
    schema_version: 'openadapt.learn-episode/v1',
    episode: 'w1',
    kind: 'order',
    mode: 'sql',
    contract: '../../order.yaml',
    contract_digest: contract.digest,
    writes: 1,
    at: '2027-02-03T09:00:00Z',
    outcome: 'reconciliation_required',
    delta: 'held',
    frame: 'refuted',
    moves: [{ ...MOVE, attribution: 'unattributed', actor_columns: ['id'], sent_columns: [] }],
    has_database: true,
    verdict: 'REFUTED',
    overlapped: false,
    rules_sha256: contract.rulesDigest,
    actor_sha256: digestOf('7'),
  })
})

test.each([
  ['a confirmed write', { verdict: 'CONFIRMED' }, { outcome: 'verified' }],
  ['one refuted effect', { judgment: judgment(['CONFIRMED', 'REFUTED']) }, { delta: 'refuted' }],
  [
    'one indeterminate effect',
    { judgment: judgment(['REFUTED', 'INDETERMINATE']) },
    { delta: 'not_checked' },
  ],
  [
    'a write that never landed',
    { judgment: judgment(['REFUTED'], { outcome: 'halted_before_effect' }) },
    { outcome: 'halted_before_effect' },
  ],
  [
    'a write that was not judged',
    { verdict: 'UNCERTAIN', judgment: undefined },
    { outcome: 'reconciliation_required', delta: 'not_checked', frame: 'not_checked', moves: [] },
  ],
  [
    'a write that fits no route',
    { contract: null, judgment: undefined },
    { contract: null, contract_digest: null, has_database: false },
  ],
])('%s is told apart', (_, check, keys) => {
  expect(collected(check)).toMatchObject(keys)
})

test('a check with no database or no actor says so', () => {
  const line = collected({ contract: parse(REST + ANY_EFFECT), actor: undefined })
  expect([line.has_database, line.actor_sha256]).toEqual([false, undefined])
})

test.each([
  ['a folder', { 'e.jsonl/a': '' }, 'cannot append to it: EISDIR'],
  [
    'UTF-16',
    { 'e.jsonl': Buffer.from('\uFEFF', 'utf16le') },
    'e.jsonl: cannot append to it: it is not UTF-8',
  ],
])('a file that is %s is refused before any write is watched', (_, files, words) => {
  expect(thrownBy(() => episodeCollector(join(project(files), 'e.jsonl')))).toMatchObject({
    code: 'file-unwritable',
    text: saying(words),
  })
})

const VIEWED = `verifier:
  kind: surfaces
  surfaces:
    list: {kind: sql, url: a.db, sql_query: SELECT 1, sql_query_params: {a: 1}}
    api: {kind: rest, base_url: "http://127.0.0.1:1"}
effects: [{kind: record_written, surface: list, match: {ref: A}, timeout_s: 1}]
frame:
  database: {read: {url: a.db}, views: {orders: list}}
  ignore_fields: [a]
  related: [{table: users, change: changed, link: {id: {is: actor}}}]`

test.each([
  ['ref: A', 'ref: B', true],
  ['SELECT 1', 'SELECT 2', true],
  ['{a: 1}', '{a: 2}', true],
  ['orders: list', 'users: list', true],
  ['[a]', '[b]', true],
  ['change: changed', 'change: added', true],
  ['timeout_s: 1', 'timeout_s: 2', false],
  ['127.0.0.1:1', '127.0.0.1:2', false],
])('changing %j to %j changes the rules: %s', (from, to, changes) => {
  expect(parse(VIEWED).rulesDigest !== parse(VIEWED.replace(from, to)).rulesDigest).toBe(changes)
})
