import type { TestCase, TestSuite } from '../../render/junit.js'
import { markdownText } from '../../render/markdown.js'
import { type Colours, counted, paintVerdict, printable, section } from '../../render/terminal.js'
import { count, type Qualification, type Trial, type TriedFault } from './qualification.js'

const WRITERS = { dom: 'a bundle, in Chromium', requests: 'a bundle, by its requests', command: 'a command' }

export function trialLine({ trial, verdict, halted, faults }: Trial): string {
  const tally =
    verdict === 'CONFIRMED'
      ? `, ${counted(count(faults, 'caught'), 'fault')} caught, ${count(faults, 'MISSED')} missed`
      : ''
  return `Trial ${trial}: ${verdict ?? 'not run'}${tally}${halted === null ? '' : `; stopped: ${printable(halted)}`}\n`
}

export function qualificationText(result: Qualification, paint: Colours): string {
  const word = paintVerdict(
    result.status === 'pass' ? 'CONFIRMED' : 'REFUTED',
    paint,
    result.status.toUpperCase(),
  )
  const sections = listsOf(result).flatMap(([heading, items]) =>
    section(heading, items.map(printable), paint),
  )
  return `${['', `${word}  ${headline(result)}`, ...sections].join('\n')}\n`
}

export function qualificationMarkdown(result: Qualification): string {
  const { app, trials, fresh_params: fresh } = result
  const faults = trials.flatMap((trial) => trial.faults)
  const kinds = [...new Set(faults.map(({ fault }) => fault))]
  const list = (items: readonly string[]): string => items.map((item) => `- ${markdownText(item)}`).join('\n')
  const blocks = [
    `# Qualification: ${result.status.toUpperCase()}`,
    headline(result),
    list([
      ...(app ? [`App: ${app.name}, version ${app.version}`] : []),
      `Contract: ${result.contract_digest}`,
      `Saved by: ${WRITERS[result.writer]}`,
      ...(fresh.length > 0 ? [`New in each trial: ${fresh.join(', ')}`] : []),
      `Run at: ${result.created_at}`,
    ]),
    ...listsOf(result).flatMap(([heading, items]) =>
      items.length > 0 ? [`## ${heading}`, list(items)] : [],
    ),
    '## Trials',
    table(
      ['Trial', 'Verdict', 'Stopped', 'Caught', 'Missed'],
      trials.map((one) => [
        one.trial,
        one.verdict ?? 'not run',
        one.halted ?? 'no',
        count(one.faults, 'caught'),
        count(one.faults, 'MISSED'),
      ]),
    ),
    '## Faults',
    'Each fault is applied to what a trial observed, not to the app. It is caught only if it is REFUTED while that trial is CONFIRMED.',
    table(
      ['Fault', 'Caught', 'Missed', 'Not tested'],
      kinds.map((kind) => {
        const own = faults.filter(({ fault }) => fault === kind)
        return [kind, count(own, 'caught'), count(own, 'MISSED'), own.filter(isUntested).length]
      }),
    ),
  ]
  const untested = faults
    .filter(isUntested)
    .map(({ fault, detail, reasons }) => `${fault}: ${[detail, ...reasons].join('; ')}`)
  return `${[...blocks, ...(untested.length > 0 ? ['## Faults not tested', list([...new Set(untested)])] : [])].join('\n\n')}\n`
}

export function qualificationSuites({ trials }: Qualification): TestSuite[] {
  return trials.map((trial) => {
    const faults = trial.faults.map(({ fault, detail, result, reasons }): TestCase => {
      const status = result === 'caught' ? 'passed' : result === 'MISSED' ? 'failure' : 'skipped'
      return { name: `${fault}: ${detail}`, status, reasons: [result, ...reasons] }
    })
    return { name: `trial ${trial.trial}`, cases: [saveCase(trial), ...faults] }
  })
}

function saveCase({ verdict, halted, reasons, seconds, faults }: Trial): TestCase {
  const toothless = verdict === 'CONFIRMED' && count(faults, 'caught') === 0
  const causes = [
    ...(halted === null ? [] : [halted]),
    ...reasons,
    ...(toothless ? ['the check caught no fault'] : []),
  ]
  const status =
    verdict === 'REFUTED' ? 'failure' : verdict === 'CONFIRMED' && causes.length === 0 ? 'passed' : 'error'
  return { name: 'the save is CONFIRMED', status, reasons: causes, seconds }
}

function headline({ counts: { trials, confirmed, caught, missed, not_tested } }: Qualification): string {
  return `${confirmed} of ${counted(trials, 'trial')} CONFIRMED. ${counted(caught, 'fault')} caught, ${missed} missed, ${not_tested} not tested.`
}

function listsOf({ failures, unchecked, notes }: Qualification): [string, readonly string[]][] {
  return [
    ['Why it failed', failures],
    ['What the contract does not check', unchecked],
    ['Notes', notes],
  ]
}

const isUntested = ({ result }: TriedFault): boolean => result !== 'caught' && result !== 'MISSED'

function table(head: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((item) => markdownText(String(item))))
  return [head, head.map(() => '---'), ...cells].map((row) => `| ${row.join(' | ')} |`).join('\n')
}
