import { join } from 'node:path'
import { expect, test } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import { project, readback } from '../support/cli.js'

/** Each write is `[verdict, the person's answer, more keys]`. */
function analysed(...groups) {
  const writes = groups.flatMap(([count, ...write]) => Array(count).fill(write))
  const rows = writes.flatMap(([verdict, resolution, more], at) =>
    [
      { event: 'authorizer_link.invoked', link: 'readback' },
      ...(verdict ? [{ event: 'readback.result', resultKind: 'judgment', verdict, judgeLatencyMs: 5 }] : []),
      ...(resolution ? [{ event: 'permission_request.human_decided', resolution }] : []),
    ].map((row) => ({
      timestamp: '2026-12-01T00:00:00Z',
      extension: 'readback',
      requestId: `r${at}`,
      contractDigest: 'sha256:a',
      ...row,
      ...more,
    })),
  )
  const dir = project({ 'events.jsonl': rows.map((row) => `${JSON.stringify(row)}\n`).join('') })
  return analyzeShadow({ log: dir })
}

const good = (count) => [count, 'allow', 'approved']

test.each([
  [[good(98), [2, 'deny', 'approved'], [40, 'deny', 'denied'], [5, 'defer', 'approved']], undefined],
  [[good(97), [3, 'deny', 'approved']], '3 of 100 good writes were stopped'],
  [[good(100), [900, 'deny']], '900 of 1000 writes were stopped, and not found wrong'],
  [[good(100), [900, 'allow'], [20, 'deny']], undefined],
  [[good(100), [9, 'deny'], [900, 'allow', undefined, { contractDigest: 'sha256:b' }]], '9 of 109 writes'],
  [[good(100), [900]], '900 of 1000 writes in all were undecided'],
  [[good(94), [6, 'defer', 'denied']], '6 of 100 reviewed writes were undecided'],
  [[good(100), [50, 'defer']], '50 of 150 writes in all were undecided'],
  [
    [good(100), [50, 'defer', 'approved', { contractDigest: null }]],
    '50 of 150 writes in all were undecided',
  ],
])("readback's floor on %j lacks: %s", async (groups, lack) => {
  const { floor } = await analysed(...groups)
  expect(floor.met).toBe(lack === undefined)
  expect(floor.lacking.join()).toContain(lack ?? '')
})

test('stops are grouped by their code and what they concern, whatever their words', async () => {
  const stop = (text, about) => [1, 'deny', undefined, { reasons: [text], reasonCodes: ['stray-row'], about }]
  const { history } = await analysed(stop('a row', 'users'), stop('2 rows', 'users'), stop('other', 'notes'))
  expect(history.stops).toMatchObject([
    { cause: 'a row', count: 2 },
    { cause: 'other', count: 1 },
  ])
})

test.each(['', '\n \n', '\uFEFF'])('a log of %j is refused', async (text) => {
  const run = await readback(['analyze-shadow', join(project({ log: text }), 'log')])
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('is empty') })
})
