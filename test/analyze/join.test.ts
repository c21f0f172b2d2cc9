import { readdirSync, writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import {
  analyze,
  decided,
  ended,
  enrolled,
  expected,
  invoked,
  judged,
  LOGS,
  lines,
  logFile,
  logText,
  marked,
  named,
  sample,
} from './rows.js'

const names = readdirSync(LOGS).flatMap((file) => (file.endsWith('.jsonl') ? [file.slice(0, -6)] : []))
const accounted = ({ joined, missingResult, missingDecision, quarantined }) =>
  Object.values({ ...quarantined, result_without_enrollment: 0 }).reduce(
    (a, b) => a + b,
    joined + missingResult + missingDecision,
  )

test.each(names)('the sample %s gives its expected counts', async (name) => {
  const analysis = await analyzeShadow({ log: sample(name) })
  expect(analysis).toEqual({ ...analysis, ...expected(name) })
  expect(accounted(analysis)).toBe(analysis.enrollments)
})

const forwarded = (decision) => ({ decidedBy: { kind: 'forwarded', decision } })
test.each([
  [
    'a session approval outranks any marker',
    [marked('allow'), ended('approved_for_session')],
    'humanAttributed',
  ],
  [
    'a native decision outranks any marker',
    [marked('allow'), ended('approved'), decided('approved')],
    'humanAttributed',
  ],
  ['a marker after the decision', [ended('approved'), marked('allow')], 'unproven'],
  ['a denial against an allow marker', [marked('allow'), ended('denied')], 'linkDecided'],
  ['an approval against a deny marker', [marked('deny'), ended('approved')], 'linkDecided'],
  ['another link decided', [ended('approved', { decidedBy: { kind: 'authorizer' } })], 'linkDecided'],
  [
    'only the repeat names a rule',
    [ended('denied'), ended('denied', forwarded({ kind: 'rule' }))],
    'linkDecided',
  ],
  [
    'a forwarded user',
    [ended('approved', forwarded(forwarded({ kind: 'user' }).decidedBy))],
    'humanAttributed',
  ],
  ['a forwarded decision that names nobody', [ended('approved', forwarded(null))], 'humanAttributed'],
])('attribution: %s', async (_name, rows, attribution) => {
  const analysis = await analyze([[enrolled(), judged('allow'), ...rows]])
  expect(analysis).toMatchObject({ humanAttributed: 0, unproven: 0, linkDecided: 0, [attribution]: 1 })
})

test('a window takes whole requests by their first enrollment, and undated ones', async () => {
  const at = (hour) => ({ timestamp: `2026-09-14T${hour}:00:00.000Z` })
  const story = (hour, verdict) => [
    enrolled(at(hour)),
    enrolled(at('10')),
    judged(verdict, at('23')),
    ended('approved', at('01')),
  ]
  const analysis = await analyze(
    [
      story('08', 'deny'),
      [{ event: 'permission_request.waiting', ...at('01') }, ...story('09', 'allow')],
      story('11', 'allow'),
      story('12', 'deny'),
      [enrolled(), judged('defer'), ended('approved')],
      [{ event: 'permission_request.waiting', ...at('08') }, judged('allow', at('10'))],
      [judged('allow', at('10'))],
    ],
    { after: '2026-09-14T11:00+02:00', before: '2026-09-14 11:00' },
  )
  expect(analysis.matrix).toEqual({ 'allow|allow': 2, 'defer|allow': 1 })
  expect(analysis.quarantined).toEqual({ result_without_enrollment: 1 })
})

test.each([
  { after: '01/02/2026' },
  { before: '2026-02-30' },
  { after: '' },
  { after: '2026-02-02', before: '2026-02-01' },
])('the window %o is refused', (window) =>
  expect(analyze([], window)).rejects.toMatchObject({ code: 'usage' }),
)

test('an audit log gives the enrollments, and nothing else', async () => {
  const inAudit = [{ event: 'ai_bash_judge.enrolled' }, judged('deny')]
  const audit = logFile(logText([inAudit, inAudit]))
  const late = [judged('allow'), invoked(), decided('approved')]
  const analysis = await analyze([late, [], late], { audit })
  expect(analysis).toMatchObject({ grade: 'diagnostic', enrollments: 2, joined: 1, missingResult: 1 })
  expect(analysis.quarantined).toEqual({ result_without_enrollment: 1 })
})

test('no request is lost, and interleaving changes nothing', async () => {
  const enrollment = fc.constantFrom(enrolled(), invoked())
  const result = fc
    .tuple(fc.constantFrom('allow', 'deny', 'defer', 'maybe'), fc.constantFrom('m1', 'm2'), fc.nat(9))
    .map(([verdict, model, judgeLatencyMs]) => judged(verdict, { model, judgeLatencyMs }))
  const decision = fc.constantFrom(
    ...['approved', 'denied', 'approved_for_session', 'odd', null].flatMap((one) => [
      ended(one),
      decided(one),
    ]),
  )
  const any = fc.oneof(
    enrollment,
    result,
    decision,
    fc.constantFrom(marked('allow'), marked('deny'), { event: 'new' }),
  )
  const story = fc.oneof(
    fc.array(any, { maxLength: 5 }),
    fc.tuple(enrollment, result, decision, fc.array(any, { maxLength: 1 })).map((rows) => rows.flat()),
  )
  const log = logFile('')
  const run = (rows) => {
    writeFileSync(log, lines([{ event: 'config.resolved' }, ...rows]))
    return analyzeShadow({ log })
  }
  const property = fc.asyncProperty(
    fc.array(story, { maxLength: 12 }),
    fc.infiniteStream(fc.nat()),
    async (stories, picks) => {
      const inOrder = await run(named(stories).flat())
      const has = (rows, pattern) => rows.some(({ event }) => pattern.test(event))
      const outside = stories.filter((rows) => !has(rows, /^authorizer_/))
      expect(inOrder.enrollments).toBe(stories.length - outside.length)
      expect(accounted(inOrder)).toBe(inOrder.enrollments)
      expect(inOrder.humanAttributed + inOrder.unproven + inOrder.linkDecided).toBe(inOrder.joined)
      expect(inOrder.quarantined.result_without_enrollment ?? 0).toBe(
        outside.filter((rows) => has(rows, /result$/)).length,
      )

      const mixed = []
      for (let open = named(stories); (open = open.filter((rows) => rows.length > 0)).length > 0; ) {
        mixed.push(open[picks.next().value % open.length].shift())
      }
      expect(await run(mixed)).toEqual(inOrder)
    },
  )
  await fc.assert(property, { seed: 5, numRuns: 200 })
})
