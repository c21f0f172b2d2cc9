import { printable } from './terminal.js'

export interface TestCase {
  readonly name: string
  /** `failure` is evidence against; `error` is no verdict either way. */
  readonly status: 'passed' | 'failure' | 'error' | 'skipped'
  /** The first is the message. */
  readonly reasons?: readonly string[]
  readonly seconds?: number
}

export interface TestSuite {
  readonly name: string
  readonly cases: readonly TestCase[]
}

/** Results as JUnit XML, which CI servers show. */
export function junitXml(name: string, suites: readonly TestSuite[]): string {
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals({ name, cases: suites.flatMap(({ cases }) => cases) })}>`,
    ...suites.flatMap((suite) => [
      `  <testsuite ${totals(suite)}>`,
      ...suite.cases.map((one) => `    ${caseXml(suite.name, one)}`),
      '  </testsuite>',
    ]),
    '</testsuites>',
  ]
  return `${lines.join('\n')}\n`
}

function totals({ name, cases }: TestSuite): string {
  const count = (wanted: TestCase['status']): number => cases.filter(({ status }) => status === wanted).length
  return `name="${escaped(name)}" tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}"`
}

function caseXml(suite: string, { name, status, reasons = [], seconds = 0 }: TestCase): string {
  const start = `<testcase classname="${escaped(suite)}" name="${escaped(name)}" time="${seconds.toFixed(3)}"`
  if (status === 'passed') return `${start}/>`
  return `${start}><${status} message="${escaped(reasons[0] ?? status)}">${reasons.map(escaped).join('&#10;')}</${status}></testcase>`
}

/** XML 1.0 cannot hold most control characters, even as references. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
}
