import { type Colours, counted, paintVerdict, printable, section } from '../render/terminal.js'
import type { CellView, Explanation, RowView } from './views.js'

const MARKS = {
  wrong: '✗',
  missing: '✗',
  stray: '✗',
  unowned: '?',
  untested: '?',
  expected: '✓',
  allowed: '✓',
} as const

export function explanationText(explanation: Explanation, paint: Colours): string {
  const { id, at, kind = 'a write with no check', actor, verdict, requests, sent, rows, notes } = explanation
  const width = Math.min(30, Math.max(0, ...sent.slice(0, 1000).map(({ name }) => name.length)))
  const lines = [
    `${paintVerdict(verdict, paint)}  ${printable(kind)}  ${paint.dim(id)}`,
    `  ${at}${actor === undefined ? '' : `, by ${printable(actor)}`}`,
    ...requests.map(({ line, answer }) => `  ${printable(line)} (${answer})`),
    ...(explanation.checkFile ? [`  Check: ${printable(explanation.checkFile)}`] : []),
    ...section(explanation.cause ?? '', explanation.reasons.map(printable), paint),
    ...section(
      'What was sent',
      sent.map(({ name, value }) => `${printable(name).padEnd(width)}  ${value}`),
      paint,
    ),
    ...section(
      'Rows',
      [
        ...rows.flatMap((row) => rowLines(row, paint)),
        ...(rows.length + notes.length > 0 ? notes : ['No row moved.']),
      ],
      paint,
    ),
    ...section('What to do next', explanation.nextStep ? [explanation.nextStep] : [], paint),
  ]
  return `${lines.join('\n')}\n`
}

function rowLines({ table, key, change, status, finding, rule, cells }: RowView, paint: Colours): string[] {
  const isFine = status === 'expected' || status === 'allowed'
  const mark =
    status && (isFine ? paint.green : MARKS[status] === '?' ? paint.yellow : paint.red)(MARKS[status])
  const title = printable(`${table}${key && ` (${key})`}: ${status === 'missing' ? 'not ' : ''}${change}`)
  const shown = isFine ? [] : cells.filter(({ isStill }) => !isStill)
  const width = Math.max(0, ...shown.map(({ column }) => column.length))
  const hidden = isFine ? 0 : cells.length - shown.length
  return [
    `${mark ?? '-'} ${paint.bold(title)}`,
    ...(finding
      ? [`    ${printable(finding)}${rule ? paint.dim(printable(` Rule ${rule.name}, ${rule.place}`)) : ''}`]
      : []),
    ...shown.flatMap((one) => cellLines(one, width, paint)),
    ...(hidden > 0 ? [paint.dim(`      and ${counted(hidden, 'column')} that did not move`)] : []),
  ]
}

function cellLines(
  { column, before, stored, expected, source, mark, line }: CellView,
  width: number,
  paint: Colours,
): string[] {
  const name = printable(column).padEnd(width)
  const value = [before, stored].filter((one) => one !== undefined).join(' → ')
  const origin = paint.dim(
    printable(
      ` (${[expected && source !== expected && source, line && `line ${line}`].filter(Boolean).join(', ')})`,
    ).replace(' ()', ''),
  )
  const wanted = `expected ${expected ?? printable(source ?? '')}${origin}`
  if (value === '') return [`      ${name}  ${wanted}`]
  if (mark === 'unexplained') return [`    ${paint.red('✗')} ${name}  ${value}`]
  if (mark !== 'wrong') return [`      ${name}  ${value}`]
  const indent = `      ${' '.repeat(width)}  `
  return [
    `    ${paint.red('✗')} ${name}  ${wanted}`,
    `${indent}stored   ${stored ?? 'nothing'}`,
    ...(before === undefined ? [] : [`${indent}was      ${before}`]),
  ]
}
