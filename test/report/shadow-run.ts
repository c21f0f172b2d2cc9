import { join } from 'node:path'
import { ShadowTally } from '../../src/gateways/shadow/shadow-tally.js'
import { ReportFiles } from '../../src/gateways/shadow/report-files.js'

const STARTED = '2026-09-14T09:00:00.000Z'
const ROUTES = [
  [
    'comment',
    '/api/v1/repos/{owner}/{repo}/issues/{index}/comments',
    'comment.content_version may take any value',
  ],
  ['issue', '/api/v1/repos/{owner}/{repo}/issues', 'session is not read: it changes on every request'],
]
export const ABSENT = 'comment: comment has 0 new matching rows, not 1'
export const COLLATERAL =
  "the write's own row of repository also changed in num_closed_action_runs, updated_unix"
export const LATE = 'the write was let through before its baseline was ready'

/** Of every ten checks, seven are confirmed, two refuted and one uncertain. */
function itemAt(at, everyS, changes) {
  const [kind, path, unchecked] = ROUTES[at % 2]
  const [final, ...reasons] = {
    2: ['REFUTED', ABSENT],
    5: ['REFUTED', COLLATERAL, 'a row was added to notification'],
    7: ['UNCERTAIN', LATE],
  }[at % 10] ?? ['CONFIRMED']
  const item = {
    kind,
    at: new Date(Date.parse(STARTED) + 1000 * everyS * at).toISOString(),
    final,
    late: false,
    reasons,
    reason_codes:
      { 2: ['record-missing'], 5: ['stray-column', 'stray-row'], 7: ['no-baseline'] }[at % 10] ?? [],
    records: [
      { name: kind, place: kind, count: 1 },
      { name: 'action', place: 'action', count: 2 },
    ],
    writes: [{ seq: at + 1, method: 'POST', path, status: 201, held_ms: 2.4, error: null }],
    ...changes,
  }
  return { item, unchecked: [unchecked] }
}

/** Writes the reports of a run with that many checks, one every `everyS` seconds, and gives the page's path. */
export async function shadowReport(folder, count, everyS = 3, changes = {}) {
  const checks = Array.from({ length: count }, (_, at) => itemAt(at, everyS, changes))
  const tally = new ShadowTally(Date.parse(STARTED))
  for (const { item, unchecked } of checks) tally.add(item, unchecked)
  const files = new ReportFiles(folder)
  await files.begin()
  await files.append(checks.map(({ item }) => item))
  const summary = {
    upstream: 'http://127.0.0.1:3000',
    started: STARTED,
    finished: true,
    writes_seen: count,
    checks: count,
    counts: { ...tally.counts, PENDING: 0 },
    overhead_ms: tally.overheadMs,
    unchecked: Object.fromEntries([...tally.unchecked].map(([kind, texts]) => [kind, [...texts]])),
    errors: [],
  }
  await files.write(summary, tally)
  return join(folder, 'report.html')
}
