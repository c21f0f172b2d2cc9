import type { CheckSummary } from '../monitor/check-summary.js'
import type { TestCase, TestSuite } from '../render/junit.js'
import type { ShadowItem } from './shadow/shadow-report.js'

const STATUSES = {
  CONFIRMED: 'passed',
  REFUTED: 'failure',
  INDETERMINATE: 'error',
  UNCERTAIN: 'error',
} as const

/** One run is one case: no part of a contract passes by itself. */
export function runSuite(contractFile: string, { verdict, outcome, reasons }: CheckSummary): TestSuite {
  const status = verdict === 'CONFIRMED' && outcome !== 'verified' ? 'failure' : STATUSES[verdict]
  return { name: contractFile, cases: [{ name: 'the write is as intended', status, reasons }] }
}

export function shadowCase({ kind, final, reasons, writes: [first] }: ShadowItem): TestCase {
  return { name: `#${first?.seq} ${kind}: ${first?.method} ${first?.path}`, status: STATUSES[final], reasons }
}

/** A run that saw no write must not look like one in which all passed. */
export function shadowSuite(configFile: string, cases: readonly TestCase[]): TestSuite {
  const none: TestCase = { name: 'writes', status: 'error', reasons: ['no write came through the proxy'] }
  return { name: configFile, cases: cases.length > 0 ? cases : [none] }
}
