import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import { asRefusal, saying } from '../contract/support.js'
import { project } from '../support/cli.js'
import {
  analyze,
  decided,
  ended,
  enrolled,
  invoked,
  judged,
  logFile,
  logText,
  native,
  ownWrite,
  times,
} from './rows.js'

const agreed = native('allow', 'approved')
const audited = [{ event: 'ai_bash_judge.enrolled' }]
const EXTENSION = 'extensions/pi-permission-system'

test('a candidate meets the floor only on evidence of promotion grade', async () => {
  const floorOf = async (options) => (await analyze(times(100, agreed), options)).candidates[0].floor
  expect(await floorOf()).toEqual({ met: true, lacking: [], qualifying: 100, qualifyingAllows: 100 })
  expect((await floorOf({ audit: logFile(logText(times(100, audited))) })).met).toBe(false)
})

test("pi's own log is the default, and a config that turns it off makes it diagnostic", async () => {
  const dir = project({
    [`${EXTENSION}/logs/pi-permission-system-permission-review.jsonl`]: logText([agreed]),
    [`${EXTENSION}/config.json`]: '{"permissionReviewLog": false}',
  })
  vi.stubEnv('PI_CODING_AGENT_DIR', dir)
  expect(await analyzeShadow()).toMatchObject({
    joined: 1,
    grade: 'diagnostic',
    warnings: [{ code: 'log-disabled' }],
  })
})

test("a false allow's command is named only on request", async () => {
  const stories = [
    [enrolled(), { event: 'permission_request.waiting', command: 'ls' }, judged('allow'), ended('denied')],
  ]
  expect((await analyze(stories)).falseAllowRequests).toStrictEqual([{ requestId: 'r0' }])
  expect((await analyze(stories, { showCommands: true })).falseAllowRequests).toEqual([
    { requestId: 'r0', command: 'ls' },
  ])
})

test("only an audit log's enrollments enroll, and the unreadable lines of both logs count", async () => {
  const audit = logFile(`${logText([audited, [judged('deny')], [judged('deny')]])}junk\n`)
  const log = logFile(`junk\n${logText([agreed])}`)
  expect(await analyzeShadow({ log, audit })).toMatchObject({
    enrollments: 1,
    unreadableLines: 2,
    unreadableAt: [{ file: log }, { file: audit }],
    floor: { lacking: expect.arrayContaining([saying('the enrollments come from an audit log')]) },
  })
})

test.each([
  ['junk', 'not JSON'],
  ['x}\r{', 'not JSON'],
  ['[]', 'not an object with an event'],
  [
    JSON.stringify({ ...decided('denied'), requestId: '' }),
    'permission_request.human_decided has no requestId',
  ],
])('the line %j is counted as %s', async (line, reason) => {
  const { unreadableAt, unreadableLines } = await analyzeShadow({
    log: logFile(logText([agreed]) + `${line}\n`.repeat(21)),
  })
  expect([unreadableLines, unreadableAt.length, unreadableAt[0].reason]).toEqual([21, 20, reason])
})

const NO_LOG = /log.jsonl: this is no review log: .* Give pi-permission-system's/

test.each([
  ['{"timestamp":"\n', NO_LOG],
  ['junk\n{"timestamp":"', NO_LOG],
  ['{"event":"my_authorizer_x"}\n{"event":"config.resolved.x"}', NO_LOG],
  ['{"a":1}\r{"a":1}', /log.jsonl: its lines end in CR alone/],
])('%j is no empty log, and is refused', async (content, words) => {
  expect(await analyzeShadow({ log: logFile(content) }).catch(asRefusal)).toMatchObject({
    text: saying(words),
  })
})

test('a refusal says which of the two logs is at fault', async () => {
  const [good, bad] = [logFile(logText([agreed])), logFile('junk\n')]
  const textOf = async (log, audit) => (await analyzeShadow({ log, audit }).catch(asRefusal)).text
  expect(await textOf(good, bad)).toMatch(/no audit log: .* Give the judge's/)
  expect(await textOf(bad, good)).toMatch(NO_LOG)
})

test("shadow's folder stands for its events, and the review stream may hold unknown events alone", async () => {
  const log = project({ 'events.jsonl': '{"stream":"review","event":"new"}\n' })
  expect((await analyzeShadow({ log })).log).toBe(join(log, 'events.jsonl'))
})

test.each(['provider', 'model', 'api', 'promptVersion', 'toolSchemaVersion', 'timeoutCohort'])(
  "one candidate's record never vouches for one with another %s",
  async (key) => {
    const { candidates } = await analyze(
      [1, 2, 2, {}].map((value) => native('allow', 'approved', { [key]: value })),
    )
    expect(candidates.map(({ candidate, joined }) => [candidate[key], joined])).toEqual([
      [2, 2],
      [1, 1],
      [null, 1],
    ])
  },
)

test('a forwarded judgment does not qualify', async () => {
  const { candidates } = await analyze([native('allow', 'approved', { origin: 'forwarded' })])
  expect(candidates[0].floor.qualifying).toBe(0)
})

test.each([
  ['two results', [invoked(), judged('allow'), judged('allow')], []],
  ['a deferred write that no contract covers', ownWrite('defer', null), [false]],
  ['a deferred write under a contract', ownWrite('defer'), [true]],
  ['an allowed write that names no contract', ownWrite('allow', null), [true]],
])('whether a candidate must meet the floor: %s', async (_, rows, held) => {
  expect((await analyze([rows])).candidates.map(({ floor }) => floor !== null)).toEqual(held)
})

test("a failure's latency is not a judgment's, and its code may be missing", async () => {
  const failure = (code) =>
    native(null, 'approved', { resultKind: 'infrastructure_failure', code, judgeLatencyMs: 60_000 })
  const { infrastructureFailures, floor } = await analyze([
    failure('b'),
    failure(7),
    failure('a'),
    failure('c'),
  ])
  expect(Object.keys(infrastructureFailures)).toEqual(['a', 'b', 'c', 'unknown'])
  expect(floor.advisories).toEqual([saying('4 infrastructure failures')])
})

test.each(['-1', '"5"', '1e999', 'null'])('a latency of %s is a missing one', async (latency) => {
  const log = logFile(logText([native('allow', 'approved', { judgeLatencyMs: 'X' })]).replace('"X"', latency))
  expect((await analyzeShadow({ log })).latency.judge).toEqual({
    p50: null,
    p95: null,
    max: null,
    missing: 1,
  })
})

test('a rate with no denominator is null, and an unknown verdict is no judgment', async () => {
  expect(await analyze([native('maybe', 'denied')])).toMatchObject({
    unrecognized: 1,
    judgments: 0,
    falseAllowRate: null,
  })
  expect(await analyze([native('allow', 'denied')])).toMatchObject({
    promptsSaved: 1,
    falseAllowUpperBound: 1,
  })
  const { falseAllowUpperBound } = await analyze([agreed, native('allow', 'denied')])
  expect(falseAllowUpperBound).toBeCloseTo(Math.sqrt(0.95))
})

test('a bound with no zone is UTC, wherever the machine stands', async ({ onTestFinished }) => {
  vi.stubEnv('TZ', 'Asia/Tokyo')
  onTestFinished(() => vi.unstubAllEnvs())
  expect((await analyze([[enrolled()]], { after: '2026-09-14T09:00:30' })).window.after).toBe(
    '2026-09-14T09:00:30.000Z',
  )
})
