import { expect, test } from 'vitest'
import { upperBound95 } from '../../src/analyze/upper-bound.js'
import {
  analyze,
  decided,
  ended,
  enrolled,
  invoked,
  judged,
  marked,
  native,
  ownWrite,
  QUALITY,
  times,
} from './rows.js'

const agreed = native('allow', 'approved')
const reconstructed = [enrolled(), judged('allow'), ended('approved')]
const codes = async (stories) => (await analyze(stories)).warnings.map(({ code }) => code)

// The last four are scipy.stats.beta.ppf(0.95, events + 1, trials - events).
test.each([
  [0, 84, 1 - 0.05 ** (1 / 84)],
  [0, 1, 0.95],
  [9, 10, 0.95 ** (1 / 10)],
  [3, 3, 1],
  [1, 4, 0.75139537427],
  [1, 100, 0.046559811454],
  [50, 100, 0.586378285369],
  [10000, 540000, 0.018823129436],
])('the upper bound of %i in %i is %f', (events, trials, bound) => {
  expect(upperBound95(events, trials)).toBeCloseTo(bound, 9)
})

test('rates, failures, latency and tokens, overall and for each model', async () => {
  const failed = { resultKind: 'infrastructure_failure', code: 'timeout', model: 'm2' }
  const analysis = await analyze([
    native('allow', 'approved', { judgeLatencyMs: 100, inputUsage: 10, outputUsage: 1 }),
    native('allow', 'denied', { judgeLatencyMs: 9, inputUsage: 20, outputUsage: 2 }),
    native('deny', 'approved', { judgeLatencyMs: 20 }),
    native('defer', 'approved', { judgeLatencyMs: 0 }),
    native(null, 'approved', failed),
    native(null, 'approved', { resultKind: 'preflight_defer', code: '__proto__', model: 'm2' }),
    [enrolled(), judged('allow'), marked('allow'), ended('approved')],
    [enrolled()],
  ])
  expect(analysis).toMatchObject({
    coverage: { completion: 7 / 8, humanJoin: 6 / 8, judgment: 5 / 8 },
    falseAllowRate: 1 / 2,
    falseAllowRequests: [{ requestId: 'r1' }],
    conservativeRate: 2 / 3,
    promptsSaved: 2,
    infrastructureFailures: { timeout: 1 },
    latency: { judge: { p50: 9, p95: 100, max: 100, missing: 3 }, model: { p50: null, missing: 7 } },
    tokens: { input: 30, output: 3 },
    candidates: [
      { candidate: { model: 'm1' }, joined: 5, falseAllows: 1 },
      {
        candidate: { model: 'm2' },
        joined: 2,
        falseAllowUpperBound: null,
        tokens: { input: null },
        floor: null,
      },
    ],
  })
  expect(Object.entries(analysis.preflightDefers)).toEqual([['__proto__', 1]])
})

test.each([
  ['99 judgments', times(99, agreed), '99 qualifying judgments'],
  [
    'a false allow outside Q',
    [...times(100, agreed), native('allow', 'denied', { origin: 'forwarded' })],
    '1 false allow',
  ],
  ['no allow', times(100, native('deny', 'denied')), 'no allow'],
  [
    'two prompts with 60 each',
    [...times(60, agreed), ...times(60, native('allow', 'approved', { promptVersion: 'v2' }))],
    '60 qualifying',
  ],
  [
    'a second model',
    [...times(100, agreed), native('allow', 'approved', { model: 'm2' })],
    'm2: 1 qualifying',
  ],
  ['one reconstructed enrollment', [...times(100, agreed), [enrolled()]], 'diagnostic'],
  [
    'one inferred decision',
    [...times(100, agreed), [invoked(), judged('allow'), ended('approved')]],
    'diagnostic',
  ],
  [
    'a contract that nobody reviewed',
    [...times(100, [...ownWrite('allow'), decided('approved')]), ownWrite('allow', 'sha256:bb')],
    'sha256:bb: 0 qualifying',
  ],
])('the floor is not met with %s', async (_name, stories, lack) => {
  expect((await analyze(stories)).floor).toMatchObject({
    met: false,
    lacking: expect.arrayContaining([expect.stringContaining(lack)]),
  })
})

test.each(Object.entries(QUALITY))('a judgment qualifies only with %s', async (key, value) => {
  const spoilt = [typeof value === 'string' ? '' : !value, undefined].map((other) =>
    native('allow', 'approved', { evidenceQuality: { ...QUALITY, [key]: other } }),
  )
  expect((await analyze([agreed, ...spoilt])).candidates[0].floor.qualifying).toBe(1)
})

test('100 reviewed writes meet the floor, beside writes that no contract covers', async () => {
  const analysis = await analyze([
    ...times(100, [...ownWrite('allow'), decided('approved')]),
    ownWrite('defer', null),
  ])
  expect(analysis).toMatchObject({ judge: 'readback', grade: 'promotion', floor: { met: true, lacking: [] } })
})

test('the conditions of the published cohorts advise, and do not decide', async () => {
  const { floor } = await analyze([
    ...times(100, native('allow', 'approved', { judgeLatencyMs: 16_000 })),
    [invoked()],
  ])
  expect(floor).toMatchObject({
    met: true,
    advisories: [expect.stringContaining('gap'), expect.stringContaining('p95')],
  })
})

test.each([
  ['a healthy log', times(20, reconstructed), []],
  ['renamed decisions', times(20, reconstructed.slice(0, 2)), ['coverage-collapse']],
  ['a recent collapse', [...times(500, reconstructed), ...times(30, [enrolled()])], ['coverage-collapse']],
  [
    'renamed resolutions',
    [...times(500, reconstructed), ...times(9, [enrolled(), judged('allow'), ended('ok')])],
    ['terminal-unreadable-spike'],
  ],
  ['a judge that only defers', times(5, native('defer', 'approved')), ['only-defers']],
  [
    'a judge that only fails',
    times(5, native(null, 'approved', { resultKind: 'infrastructure_failure' })),
    ['only-defers'],
  ],
  ['renamed enrollments', times(5, reconstructed.slice(1)), ['no-enrollments', 'results-without-enrollment']],
  ['an opposite marker', [[...reconstructed, marked('deny')]], ['opposite-marker']],
  ['writes that wait for review', times(20, ownWrite('allow')), ['awaiting-review']],
])('the warnings for %s', async (_name, stories, warnings) => {
  expect(await codes(stories)).toEqual(warnings)
})
