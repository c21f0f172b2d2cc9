import { expect, test } from 'vitest'
import { emptyPeriod } from '../../src/model/observation.js'
import { demoSummary } from '../../src/prove/fixtures/demo-text.js'
import { diffOf } from '../../src/monitor/diff.js'
import { diffText } from '../../src/monitor/diff-text.js'
import { resultText } from '../../src/monitor/result-text.js'

const diff = (parts) => diffOf({ ...emptyPeriod(0, 0), ...parts })
const edit = (table, column, before, after) => ({
  table,
  change: 'changed',
  key: { id: { num: '1' } },
  columns: [column],
  before: { [column]: before },
  after: { [column]: after },
})

const refuted = {
  verdict: 'REFUTED',
  outcome: 'reconciliation_required',
  causes: [
    { text: 'visit: visit has 2 new rows, not 1', ofEffect: true },
    { text: 'a row was added to billing' },
  ],
  effects: [{ name: 'visit', verdict: 'REFUTED', reason: 'visit has 2 new rows, not 1' }],
  unchecked: ['visit.token may take any value'],
  method: { name: 'scan' },
  frame: { status: 'refuted', related: [], excusesUsed: [] },
}

test('a diff tells NULL from empty text', () => {
  expect(diffText(diff({ changes: [edit('patient', 'phone', null, '')] }))).toBe(
    '1 row moved in 1 table.\n\npatient\n  ~ changed  id=1\n      phone  NULL → ""\n',
  )
})

test('long texts are shown where they differ', () => {
  const start = 'x'.repeat(500)
  expect(diffText(diff({ changes: [edit('t', 'c', `${start}old`, `${start}new`)] }))).toMatch(
    /x+old" → …"x+new"/,
  )
})

test('rows beyond the listed ones are a gap, so that a short list is never taken for the whole', () => {
  const { gaps } = diff({ overflow: [{ table: 'log', added: 5, changed: 0, removed: 0 }] })
  expect(gaps).toEqual([
    { table: 'log', code: expect.any(String), reason: expect.stringContaining('5 added') },
  ])
})

test('names and values cannot move the cursor or forge a line', () => {
  const hostile = 'a\u001b[2J\u009b\u202e\nCONFIRMED'
  const texts = [
    diffText(
      diff({ changes: [edit(hostile, hostile, hostile, '')], gaps: [{ table: hostile, reason: hostile }] }),
    ),
    resultText({
      ...refuted,
      causes: [{ text: hostile }],
      unchecked: [hostile],
      writeError: new Error(hostile),
    }),
  ]
  for (const text of texts) {
    expect(text).toContain('a\\u001b[2J\\u009b\\u202e\\nCONFIRMED')
    for (const raw of ['\u001b', '\u009b', '\u202e', '\nCONFIRMED']) expect(text).not.toContain(raw)
  }
})

test('each reason is said once, under its heading', () => {
  expect(resultText(refuted)).toBe(`REFUTED  What landed is not what was intended.

What landed
  ✗ visit has 2 new rows, not 1

What else moved
  ✗ a row was added to billing

What was not checked
  visit.token may take any value

What to do next
  The write may have landed, so look in the app before you send it again.
`)
})

test('the demo owns up to a verdict that it did not expect', () => {
  expect(demoSummary([{ expected: 'CONFIRMED', result: refuted }])).toMatch(/1 verdict of 1 differed/)
})
