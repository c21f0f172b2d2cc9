import { isAbsolute, relative } from 'node:path'
import { cell, isBytes, isList, isNumber, type Param, type Row, textOf, type Value } from '../model/value.js'
import { causeText, causeTitle } from '../render/cause-title.js'
import { nextStep } from '../render/next-step.js'
import { counted, printable } from '../render/terminal.js'
import { BRIEF, paramsWithin, rowsWithin } from './bounds.js'
import { cut } from './mask-evidence.js'
import type { CellView, Explanation, RowView, WriteView } from './views.js'
import type { ColumnTest, MissingRow, MovedRow, RulePlace, WriteEvidence } from './write-evidence.js'

const MAX_ROWS = 200
const MAX_CHARS = BRIEF.valueChars
/** How much of two long values is shown before the place where they differ. */
const LEAD_CHARS = 60
const ORDER: readonly RowView['status'][] = [
  'wrong',
  'missing',
  'stray',
  'unowned',
  'untested',
  'expected',
  'allowed',
]

const UNCOMPARED =
  'So many writes were stopped at once that these rows were kept without the expected values.'

const COVERAGE: Readonly<Record<WriteEvidence['coverage'], readonly string[]>> = {
  own: [],
  shared: ['Other writes ran at the same time, and some of these rows may be theirs.'],
  partial: ['Part of the database could not be read, so more rows may have moved.'],
  none: ['No rows were read for this write.'],
}

/** One verdict in full, with the rows that the check objects to first. */
export function explain(evidence: WriteEvidence): Explanation {
  const { verdict, causes, checkFile, rows, stop } = evidence
  const all = [...rows.map(movedView), ...(stop?.missing ?? []).map(missingView)].sort(
    (a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status),
  )
  const view = writeView(evidence, all.slice(0, MAX_ROWS), Math.max(0, all.length - MAX_ROWS))
  return {
    ...view,
    notes: [...view.notes, ...(stop?.isUncompared ? [UNCOMPARED] : [])],
    verdict,
    cause: stop && causeTitle(causes[0]?.code),
    reasons: causes.map(causeText),
    checkFile: checkFile && shortPath(checkFile),
    nextStep: stop && nextStep(causes[0]?.code),
  }
}

/** What a blind reviewer sees: the same of every write, whatever its verdict. */
export function withoutVerdict(evidence: WriteEvidence): WriteView {
  const brief = (row: Row | undefined): Row | undefined =>
    row && Object.fromEntries(Object.entries(row).map(([column, value]) => [column, cut(value, MAX_CHARS)]))
  const rows = rowsWithin(
    evidence.rows.slice(0, BRIEF.rows).map(({ table, change, key, columns, before, after }) => ({
      table,
      change,
      key,
      columns,
      before: brief(before),
      after: brief(after),
    })),
    BRIEF,
  )
  const sent = paramsWithin(evidence.sent, BRIEF)
  return writeView({ ...evidence, sent }, rows.map(movedView), evidence.rows.length - rows.length)
}

function writeView(evidence: WriteEvidence, rows: readonly RowView[], unshown: number): WriteView {
  const { id, at, kind, actor, requests, sent, coverage } = evidence
  const more = evidence.rowsLeftOut + unshown
  return {
    id,
    at,
    kind,
    actor,
    rows,
    requests: requests.map(({ method, path, status }) => ({
      line: `${method} ${path}`,
      answer: String(status ?? 'no answer'),
    })),
    sent: Object.entries(sent).map(([name, param]) => ({ name, value: paramText(param) })),
    notes: [
      ...COVERAGE[coverage],
      ...(more > 0 ? [`${counted(more, 'more row')} moved, and not all are listed.`] : []),
    ],
  }
}

function movedView(row: MovedRow): RowView {
  const { table, change, key, before, after, finding } = row
  const status =
    row.isUnowned && finding?.status !== 'expected' && finding?.status !== 'allowed'
      ? 'unowned'
      : finding?.status
  const columns = new Set([
    ...Object.keys({ ...before, ...after }),
    ...(finding?.tests ?? []).map((one) => one.column),
  ])
  const cells = [...columns].map((column): CellView => {
    const hasMoved = change === 'removed' || row.uncompared || row.columns.includes(column)
    const test = finding?.tests.find((one) => one.column === column)
    const view = cellView(column, hasMoved ? cell(before, column) : undefined, cell(after, column), test)
    if (!hasMoved && view.mark !== 'wrong' && change === 'changed') return { ...view, isStill: true }
    return finding?.unexplained.includes(column) ? { ...view, mark: 'unexplained' } : view
  })
  return {
    table: table || 'the read',
    key: keyText(key, after ?? before),
    change,
    status,
    finding: status && findingText(status, cells, finding?.rule !== undefined),
    rule: finding?.rule && ruleView(finding.rule),
    cells,
  }
}

function missingView({ table, change, rule, tests, stored }: MissingRow): RowView {
  const should = {
    added: 'A row like this should have been added',
    changed: 'This row should have changed',
    removed: 'This row should have been removed',
  }
  return {
    table: table || 'the read',
    key: stored ? keyText(stored.key, stored.row) : '',
    change,
    status: 'missing',
    finding:
      stored || change === 'added' ? `${should[change]}.` : `A row like this should have been ${change}.`,
    rule: ruleView(rule),
    cells: tests.map((test) => cellView(test.column, undefined, cell(stored?.row, test.column), test)),
  }
}

function findingText(
  status: NonNullable<MovedRow['finding']>['status'] | 'unowned',
  cells: readonly CellView[],
  hasRule: boolean,
): string {
  const marked = (mark: CellView['mark']): string =>
    cells.flatMap((one) => (one.mark === mark ? one.column : [])).join(', ')
  const [wrong, unexplained] = [marked('wrong'), marked('unexplained')]
  switch (status) {
    case 'wrong':
      return (
        [wrong && `Not as expected: ${wrong}.`, unexplained && `Nothing explains ${unexplained}.`]
          .filter(Boolean)
          .join(' ') || 'It is not as the check expects.'
      )
    case 'stray':
      if (!hasRule) return 'Nothing in the check explains this row.'
      return wrong
        ? `It is not the row that the check expects. It differs in ${wrong}.`
        : 'It fits the rule, but the number of such rows does not.'
    case 'unowned':
      return 'It was committed apart from the write, and nothing shows whose it is.'
    case 'untested':
      return 'Its rule could not be decided, so it may be right or wrong.'
    case 'expected':
      return 'As the check expects.'
    case 'allowed':
      return 'The check lets this row move.'
  }
}

function cellView(
  column: string,
  before: Value | undefined,
  stored: Value | undefined,
  test?: ColumnTest,
): CellView {
  const [first] = test?.expected ?? []
  // A form sends every number as text, which is no difference.
  const likeStored = (value: Value): Value =>
    isNumber(stored) && typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value) ? { num: value } : value
  const from = test?.holds === false ? firstDifference(first, stored) - LEAD_CHARS : 0
  const text = (value: Value | undefined): string | undefined =>
    value === undefined ? undefined : valueText(value, from)
  return {
    column,
    before: text(before),
    stored: text(stored),
    expected: test?.expected?.length ? test.expected.map(likeStored).map(text).join(' or ') : undefined,
    // A constant's words only repeat it.
    source:
      first !== undefined && test?.source === `"${textOf(first ?? '')}"` ? 'a fixed value' : test?.source,
    mark: test?.holds === undefined ? undefined : test.holds ? 'holds' : 'wrong',
    line: test?.line,
  }
}

function firstDifference(a: Value | undefined, b: Value | undefined): number {
  const [one, other] = [textOf(a ?? ''), textOf(b ?? '')]
  if (Math.max(one.length, other.length) <= MAX_CHARS) return 0
  let at = 0
  while (at < one.length && one[at] === other[at]) at++
  return at
}

/** Text stands in quotes, with nothing invisible in it, so that `"1"`, `1`, `""` and `NULL` can be told apart. */
export function valueText(value: Value, from = 0): string {
  if (value === null) return 'NULL'
  const whole = isBytes(value)
    ? `0x${value.hex}`
    : textOf(value).replace(/<(secret|session):[^<>]*>/g, '<secret>')
  const shown = printable(textOf(cut(from > 0 ? `…${whole.slice(from)}` : whole, MAX_CHARS) ?? ''))
  return typeof value === 'string' && shown !== '<secret>' ? `"${shown}"` : shown
}

function paramText(param: Param): string {
  return isList(param) ? `[${param.map((item) => valueText(item)).join(', ')}]` : valueText(param)
}

function keyText(key: Row, row: Row | undefined): string {
  const columns = Object.entries(key)
  const isWholeRow = columns.length > 2 && columns.length === Object.keys(row ?? {}).length
  return isWholeRow
    ? ''
    : columns.map(([column, value]) => `${column} = ${valueText(cut(value, 80))}`).join(', ')
}

function ruleView({ name, file, line }: RulePlace): RowView['rule'] {
  return { name, place: `${shortPath(file)}${line === undefined ? '' : `:${line}`}` }
}

function shortPath(file: string): string {
  const short = isAbsolute(file) ? relative('.', file) : file
  return short.startsWith('..') ? file : short
}
