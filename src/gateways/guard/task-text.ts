import type { TestCase, TestSuite } from '../../render/junit.js'
import { type Colours, counted, paintVerdict, printable } from '../../render/terminal.js'
import type { Refusal } from './refusal.js'
import type { TaskResult } from './task-result.js'

const STATUSES = { CONFIRMED: 'passed', REFUTED: 'failure', INDETERMINATE: 'error' } as const

export function refusalLine({ reason }: Refusal, request: string, paint: Colours): string {
  return `${paint.yellow('NOT SENT ')}  ${paint.dim(printable(request))}  ${printable(reason)}\n`
}

export function taskText({ verdict, reasons, writes, refused }: TaskResult, paint: Colours): string {
  const confirmed = writes.filter((one) => one.verdict === 'CONFIRMED').length
  const counts = `${confirmed} of ${counted(writes.length, 'write')} confirmed, ${counted(refused.length, 'request')} not sent`
  return [
    `\nThe task is ${paintVerdict(verdict, paint)}: ${counts}.`,
    ...reasons.map((one) => `  ${printable(one)}`),
    '',
  ].join('\n')
}

/** A case for each write and each missing entry, and one for the whole. */
export function taskSuite(name: string, { verdict, reasons, writes, missing }: TaskResult): TestSuite {
  const cases = [
    ...writes.map(
      (one): TestCase => ({
        name: one.entry === null ? `${one.kind} (${one.id})` : `entry ${one.entry}: ${one.kind} (${one.id})`,
        status: STATUSES[one.verdict],
        reasons: one.reasons,
      }),
    ),
    ...missing.map(
      ({ entry, kind }): TestCase => ({
        name: `entry ${entry}: ${kind}`,
        status: verdict === 'REFUTED' ? 'failure' : 'error',
        reasons: ['it was not done'],
      }),
    ),
  ]
  return {
    name,
    cases: [
      ...cases,
      { name: 'the task was done, and nothing else moved', status: STATUSES[verdict], reasons },
    ],
  }
}
