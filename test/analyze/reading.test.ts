import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import { LongLine } from '../../src/analyze/long-line.js'
import { analyze, ended, enrolled, expected, judged, logFile, logText, sample } from './rows.js'

const read = (content) => analyzeShadow({ log: logFile(content) })
const cohort = readFileSync(sample('table-cohort-v4'), 'utf8')
const utf16 = (text) => Buffer.from(text, 'utf16le')

test.each([
  ['a BOM and CRLF', `\uFEFF${cohort.replaceAll('\n', '\r\n\r\n')}`],
  ['no last newline', cohort.trimEnd()],
  ['lines that span chunks', cohort.replaceAll('"stream"', `"pad":"${'é'.repeat(1500)}","stream"`)],
  ['gzip', gzipSync(cohort)],
  ['two gzip members', Buffer.concat([gzipSync(cohort.slice(0, 999)), gzipSync(cohort.slice(999))])],
  ['UTF-16', utf16(`\uFEFF${cohort}`)],
  ['gzipped big-endian UTF-16', gzipSync(utf16(`\uFEFF${cohort}`).swap16())],
])('%s changes nothing', async (_name, content) => {
  expect(await read(content)).toMatchObject(expected('table-cohort-v4'))
})

test('unreadable lines are located, and never quoted', async () => {
  const analysis = await analyzeShadow({ log: sample('junk-lines') })
  expect(analysis.unreadableAt.map(({ line }) => line)).toEqual([7, 8, 9, 10, 11, 12, 13])
  expect(JSON.stringify(analysis)).not.toContain('<<<')
  expect((await read('{"timestamp":"2026-')).unreadableAt).toMatchObject([
    { line: 1, reason: 'not JSON (a torn last line)' },
  ])
})

test.each([
  ['UTF-16 without a BOM', utf16(cohort), 'not-a-review-log'],
  ['prose', 'hello\nworld\n', 'not-a-review-log'],
  ['other events', '{"event":"click","requestId":"1"}\n', 'not-a-review-log'],
  ['the debug log', '{"stream":"debug","event":"config.resolved"}\n', 'not-a-review-log'],
  ['a log with CR line ends', cohort.replaceAll('\n', '\r'), 'file-encoding'],
  ['a log without line ends', cohort.replaceAll('\n', ' '), 'not-a-review-log'],
  ['one huge line', `[${'{},'.repeat(2e6)}{}]`, 'not-a-review-log'],
  ['a gzip that is cut short', gzipSync(cohort).subarray(0, 3000), 'file-damaged'],
])('%s is refused', (_name, content, code) => expect(read(content)).rejects.toMatchObject({ code }))

test('a row with a huge command still counts, and one of huge structure is unreadable', async () => {
  const command = 'echo "é"\n'.repeat(600_000)
  const story = [enrolled(), judged('allow'), { command, ...ended('denied') }]
  const analysis = await analyze([story, [enrolled({ pad: Array(3e6).fill(0) })]], { showCommands: true })
  expect(analysis).toMatchObject({ enrollments: 1, falseAllows: 1, unreadableAt: [{ line: 4 }] })
  expect(analysis.falseAllowRequests).toEqual([{ requestId: 'r0', command: `${command.slice(0, 2000)}…` }])
})

test('a shortened line parses exactly when the whole one does', () => {
  const parsedEnd = (text) => {
    try {
      return JSON.parse(text).end
    } catch {
      return 'unreadable'
    }
  }
  const piece = fc.constantFrom(
    'a',
    'é',
    '\\n',
    '\\"',
    '\\\\',
    '\\u00e9',
    '\\u00e',
    '\\x',
    '\t',
    '"',
    '","b":"',
    '\\',
  )
  const property = fc.property(
    fc.integer({ min: 16_370, max: 16_390 }),
    fc.array(piece, { maxLength: 5 }),
    (lead, pieces) => {
      const text = `{"a":"${'x'.repeat(lead)}${pieces.join('')}","end":1}`
      const line = new LongLine()
      line.add(Buffer.from(text))
      expect(parsedEnd(line.text())).toBe(parsedEnd(text))
    },
  )
  fc.assert(property, { seed: 5, numRuns: 300 })
})

test('more requests than one page of a column holds', async () => {
  const stories = Array.from({ length: 17_000 }, (_, n) => [
    enrolled(),
    judged('allow', { evidenceQuality: null, judgeLatencyMs: n + 1 }),
    ended(n === 16_500 ? 'denied' : 'approved'),
  ])
  expect(await read(logText(stories))).toMatchObject({
    joined: 17_000,
    falseAllowRequests: [{ requestId: 'r16500' }],
    latency: { judge: { p50: 8500, p95: 16_150, max: 17_000, missing: 0 } },
  })
})
