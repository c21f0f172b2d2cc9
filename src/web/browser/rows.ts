import type { CellView, RowView, WriteView } from '../../evidence/views.js'
import { type Child, h } from './dom.js'
import { counted, icon, section, type Tone, table } from './parts.js'

const TONES: Readonly<Record<NonNullable<RowView['status']>, Tone>> = {
  wrong: 'bad',
  missing: 'bad',
  stray: 'bad',
  unowned: 'warn',
  untested: 'warn',
  expected: 'good',
  allowed: 'plain',
}
/** With no finding to say which rows matter, the first few are open. */
const OPEN_ROWS = 8

export function requestSection({ requests, sent }: WriteView): HTMLElement {
  const lines = requests.map(({ line, answer }) =>
    h('p.request', {}, h('code', {}, line), h('span.chip', { title: "The app's answer" }, answer)),
  )
  const values = sent.map(({ name, value }) =>
    h('tr', {}, h('th', { scope: 'row' }, name), valueCell('', value)),
  )
  return section(
    'What was sent',
    '',
    h('div.card', {}, lines, values.length > 0 && table(['Field', 'Value'], values)),
  )
}

export function rowsSection({ rows, notes }: WriteView): HTMLElement {
  const none = rows.length + notes.length === 0 && h('p.soft', {}, 'No row moved.')
  return section('What moved in the database', notes.join(' '), rows.map(rowCard), none)
}

function rowCard(row: RowView, at: number): HTMLElement {
  const { status, change, key, finding, rule } = row
  const tone = status && TONES[status]
  const isOpen = tone ? tone === 'bad' || tone === 'warn' : at < OPEN_ROWS
  const isMarked = ({ mark }: CellView): number => Number(mark === 'wrong' || mark === 'unexplained')
  const cells = row.cells.filter(({ isStill }) => !isStill).sort((a, b) => isMarked(b) - isMarked(a))
  const still = row.cells.filter(({ isStill }) => isStill)
  return h(
    `details.card.row.${tone ?? ''}`,
    { open: isOpen },
    h(
      'summary',
      {},
      tone && icon(tone),
      h('span.title', {}, h('b', {}, row.table), ' ', h('code.soft', {}, key)),
      h('span.chip', {}, status === 'missing' ? `not ${change}` : change),
      finding && h('span.finding', {}, finding),
    ),
    cells.length > 0 && cellTable(cells),
    still.length > 0 &&
      h(
        'details.more',
        {},
        h('summary', {}, `${counted(still.length, 'column')} that did not move`),
        cellTable(still),
      ),
    rule && h('p.rule', {}, `Rule ${rule.name}, at `, h('code', {}, rule.place)),
  )
}

function cellTable(cells: readonly CellView[]): HTMLElement {
  const has = {
    Before: cells.some(({ before }) => before !== undefined),
    Expected: cells.some(({ source }) => source !== undefined),
    Stored: cells.some(({ stored }) => stored !== undefined),
  }
  const rows = cells.map(({ column, before, stored, expected, source, mark }) => {
    const isWrong = mark === 'wrong' || mark === 'unexplained'
    const origin = mark === 'unexplained' ? 'no rule sets this column' : source !== expected && source
    return h(
      `tr.${isWrong ? 'wrong' : ''}`,
      {},
      h(
        'th',
        { scope: 'row' },
        isWrong && icon('bad', mark === 'wrong' ? 'Not as expected' : 'Unexplained'),
        column,
      ),
      has.Before && valueCell('Before', before),
      has.Expected && valueCell('Expected', expected, isWrong ? stored : undefined, origin),
      has.Stored && valueCell('Stored', stored, isWrong ? (expected ?? before) : undefined),
    )
  })
  const headings = Object.entries(has).flatMap(([name, isShown]) => (isShown ? name : []))
  return table(['Column', ...headings], rows)
}

function valueCell(label: string, value: string | undefined, other?: string, note?: Child): HTMLElement {
  const shown =
    value !== undefined && h(`code.value${value === 'NULL' ? '.soft' : ''}`, {}, differing(value, other))
  return h('td', { 'data-label': label }, shown, note && h('span.note', {}, note))
}

/** Marks the stretch in which a text differs from another. */
function differing(text: string, other: string | undefined): Child {
  if (other === undefined) return text
  if (!text.startsWith('"') || !other.startsWith('"')) return h('mark', {}, text)
  const [own, theirs] = [Array.from(text), Array.from(other)]
  const shortest = Math.min(own.length, theirs.length)
  let [start, end] = [0, 0]
  while (start < shortest && own[start] === theirs[start]) start++
  while (start + end < shortest && own.at(-1 - end) === theirs.at(-1 - end)) end++
  const part = (from: number, to?: number): string => own.slice(from, to).join('')
  return [part(0, start), h('mark', {}, part(start, own.length - end)), part(own.length - end)]
}
