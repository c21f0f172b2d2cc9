import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, vi } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import { project, root } from '../support/cli.js'

// The developer's own pi config must not change a grade.
beforeEach(() => void vi.stubEnv('PI_CODING_AGENT_DIR', project()))

export const LOGS = join(root, 'test/analyze/logs')
export const sample = (name) => join(LOGS, `${name}.jsonl`)
export const expected = (name) => JSON.parse(readFileSync(join(LOGS, `${name}.expected.json`), 'utf8'))

export const QUALITY = {
  structuredFullInput: true,
  explicitUserText: true,
  latestUserPreserved: true,
  legacyMessage: false,
  truncated: false,
  requesterCwd: '/shop',
}

export const enrolled = (keys = {}) => ({
  event: 'authorizer_chain_resolved',
  links: ['ai-bash-judge'],
  ...keys,
})
export const invoked = (keys = {}) => ({ event: 'authorizer_link.invoked', link: 'ai-bash-judge', ...keys })
export const marked = (verdict) => ({ event: `inner_cmd.${verdict}` })
export const ended = (resolution, keys = {}) => ({
  event: 'permission_request.approved',
  resolution,
  ...keys,
})
export const decided = (resolution) => ({ event: 'permission_request.human_decided', resolution })
export const judged = (verdict, keys = {}) => ({
  event: 'ai_bash_judge.result',
  resultKind: 'judgment',
  verdict,
  origin: 'local',
  model: 'm1',
  evidenceQuality: QUALITY,
  ...keys,
})
export const native = (verdict, resolution, keys = {}) => [
  invoked(),
  judged(verdict, keys),
  decided(resolution),
]
export const ownWrite = (verdict, contractDigest = 'sha256:aa', path = '/orders') => [
  invoked({ link: 'readback', kind: 'order', actor: '7', method: 'POST', path, contractDigest }),
  { event: 'readback.result', resultKind: 'judgment', verdict, contractDigest },
]
export const times = (count, story) => Array.from({ length: count }, () => story)

/** A story is the rows of one request. They get the ids r0, r1 and so on. */
export const named = (stories) =>
  stories.map((rows, n) => rows.map((row) => ({ ...row, requestId: `r${n}` })))
export const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')
export const logText = (stories) => lines(named(stories).flat())
export const logFile = (content) => join(project({ 'log.jsonl': content }), 'log.jsonl')
export const analyze = (stories, options = {}) =>
  analyzeShadow({ log: logFile(logText(stories)), ...options })
