import { groupBy } from '../model/collections.js'
import { cell } from '../model/value.js'
import type { Diff, DiffChange, PlainRow } from './diff.js'
import { type Colours, counted, PLAIN, printable, section } from '../render/terminal.js'

const MAX_ROWS = 200
const MAX_VALUE_LENGTH = 60

type PlainValue = PlainRow[string] | undefined

/** The moved rows, table by table, with their values. */
export function diffText(diff: Diff, paint: Colours = PLAIN): string {
  const byTable = groupBy(diff.changes.slice(0, MAX_ROWS), ({ table }) => table)
  const hidden = diff.changes.length - MAX_ROWS
  const structure = diff.structure.map(({ object, name, change }) => `${object} ${name} was ${change}`)
  const gaps = diff.gaps.map(({ table, reason }) => (table === '*' ? reason : `${table}: ${reason}`))
  const lines = [
    headline(diff),
    ...[...byTable].flatMap(([table, changes]) =>
      section(
        printable(table),
        changes.flatMap((change) => changeLines(change, paint)),
        paint,
      ),
    ),
    ...(hidden > 0 ? ['', `and ${counted(hidden, 'more row')}; --json lists them all`] : []),
    ...section('Definitions', structure.map(printable), paint),
    ...section('Id counters that moved with no row added', idleCounters(diff).map(printable), paint),
    ...section('What could not be seen', gaps.map(printable), paint),
  ]
  return `${lines.join('\n')}\n`
}

function headline({ changes, gaps, write_skipped: skipped }: Diff): string {
  if (skipped) return 'The command was not run, since the database could not be read.'
  const scope = gaps.length > 0 ? ', as far as could be seen' : ''
  if (changes.length === 0) return `No row moved${scope}.`
  const tables = new Set(changes.map(({ table }) => table)).size
  return `${counted(changes.length, 'row')} moved in ${counted(tables, 'table')}${scope}.`
}

function idleCounters({ counters, changes }: Diff): string[] {
  const grown = new Set(changes.filter(({ change }) => change === 'added').map(({ table }) => table))
  return counters
    .filter(({ table }) => !grown.has(table))
    .map(({ table, column, before, after }) => `${table}.${column}  ${before} → ${after}`)
}

function changeLines({ change, key, columns, before, after }: DiffChange, paint: Colours): string[] {
  const label = {
    added: paint.green('+ added'),
    changed: paint.yellow('~ changed'),
    removed: paint.red('- removed'),
  }
  const named = Object.entries(key).map(([column, value]) => `${printable(column)}=${valueText(value)}`)
  const shown = columns.filter((column) => change === 'changed' || cell(key, column) === undefined)
  const width = Math.max(0, ...shown.map((column) => printable(column).length))
  const cells = shown.map((column) => {
    const [old, now] = [cell(before ?? undefined, column), cell(after ?? undefined, column)]
    const text = change === 'changed' ? movedText(old, now) : valueText(after ? now : old)
    return `    ${paint.dim(printable(column).padEnd(width))}  ${text}`
  })
  return [`${label[change]}  ${named.join(', ')}`, ...cells]
}

/** Long texts are shown from just before their first difference, so that the two never look alike. */
function movedText(old: PlainValue, now: PlainValue): string {
  let shared = 0
  if (typeof old === 'string' && typeof now === 'string') {
    while (shared < old.length && old[shared] === now[shared]) shared++
  }
  const from = shared > MAX_VALUE_LENGTH - 10 ? shared - 10 : 0
  return `${valueText(old, from)} → ${valueText(now, from)}`
}

function valueText(value: PlainValue, from = 0): string {
  if (value === undefined) return '(no such column)'
  if (typeof value !== 'string') return value === null ? 'NULL' : String(value)
  const end = from + MAX_VALUE_LENGTH
  const quoted = printable(JSON.stringify(value.slice(from, end)))
  return `${from > 0 ? '…' : ''}${quoted}${value.length > end ? '…' : ''}`
}
