import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { pick, type Row, sameValue } from '../../model/value.js'
import type { ChangeList } from '../scan/change-list.js'
import { commonColumns, compareValues, wholeRow } from '../scan/compare-values.js'
import { type UnpairedRow, pairRows } from '../scan/pair-rows.js'
import { columnNames, hasUsableKey, lineReader, sameNames, textOfColumns } from '../scan/row-line.js'
import { BATCH_ROWS } from './limits.js'

/** Candidate rows from one snapshot. Each stored row comes at most once. */
export interface Side {
  readonly table: Table
  readonly rows: AsyncIterable<readonly Row[]> | Iterable<readonly Row[]>
}

/** Beyond either of these limits, rows are paired on disk instead of in memory. */
const MEMORY_CHARS = 2 * 1024 * 1024
const MEMORY_ROWS = 2000

/**
 * Lists what a scan would, given every row that moved and any number that did not, on both sides or
 * neither. It reads `before` to its end, then `after`, and lists nothing if either throws.
 */
export async function diffRows(before: Side, after: Side, list: ChangeList): Promise<void> {
  const [gone, come] = [linesOf(before), linesOf(after)]
  const old = await takeSome(gone)
  const now = old.all ? await takeSome(come) : { lines: [], all: false }
  if (now.all) return pairInMemory(before.table, after.table, old.lines, now.lines, list)

  const { Spill, asUnreadable } = await import('../scan/spill.js')
  let spill: InstanceType<typeof Spill> | undefined
  try {
    spill = new Spill()
    const comparison = compareValues(before, after, spill)
    const pairs = pairRows(
      spill,
      candidates(old.lines, gone, (line) => comparison.before(line)),
      candidates(now.lines, come, (line) => comparison.after(line)),
    )
    for await (const pair of pairs) list.addPair(after.table.name, pair, comparison)
  } catch (error) {
    throw asUnreadable(error)
  } finally {
    spill?.close()
    await Promise.all([gone.return(undefined), come.return(undefined)])
  }
}

async function* linesOf({ table, rows }: Side): AsyncGenerator<string[]> {
  const columns = columnNames(table)
  for await (const batch of rows) yield batch.map((row) => textOfColumns(row, columns))
}

async function takeSome(batches: AsyncGenerator<string[]>): Promise<{ lines: string[]; all: boolean }> {
  const lines: string[] = []
  for (let chars = 0; chars < MEMORY_CHARS && lines.length <= MEMORY_ROWS; ) {
    const batch = await batches.next()
    if (batch.done) return { lines, all: true }
    for (const line of batch.value) {
      lines.push(line)
      chars += line.length + 64
    }
  }
  return { lines, all: false }
}

/** Empties `first` as it goes, so that each line can be freed once it has been used. */
async function* candidates(
  first: string[],
  rest: AsyncIterable<string[]>,
  toCandidate: (line: string) => UnpairedRow,
): AsyncGenerator<UnpairedRow[]> {
  while (first.length > 0) yield first.splice(0, BATCH_ROWS).map(toCandidate)
  for await (const lines of rest) yield lines.map(toCandidate)
}

interface Held {
  readonly row: Row
  readonly content: string
  readonly chars: number
}

function pairInMemory(old: Table, now: Table, gone: string[], come: string[], list: ChangeList): void {
  const common = commonColumns(old, now)
  const key = sameNames(old.key, now.key) ? now.key : []
  const byIdentity = new Map<string, [before: Held[], after: Held[]]>()
  const hold = (table: Table, lines: readonly string[], side: 0 | 1): void => {
    const toRow = lineReader(table)
    for (const line of lines) {
      const row = toRow(line)
      const content = textOfColumns(row, common)
      const identity = hasUsableKey(row, key) ? textOfColumns(row, key) : `=${content}`
      const sides = byIdentity.get(identity) ?? [[], []]
      byIdentity.set(identity, sides)
      const others = sides[side === 0 ? 1 : 0]
      const twin = others.findLastIndex((other) => other.content === content)
      if (twin >= 0) others.splice(twin, 1)
      else sides[side].push({ row, content, chars: line.length })
    }
  }
  hold(old, gone, 0)
  hold(now, come, 1)
  const changed = (before: Row, after: Row): RowChange => {
    const columns = common.filter((column) => !sameValue(before[column], after[column]))
    return { table: now.name, change: 'changed', key: pick(after, key), columns, before, after }
  }
  for (const identity of [...byIdentity.keys()].sort()) {
    const [befores, afters] = byIdentity.get(identity) ?? [[], []]
    for (const before of befores) {
      const after = afters.pop()
      if (after) list.add(changed(before.row, after.row), before.chars + after.chars)
      else list.add(wholeRow(now.name, key, 'removed', before.row), before.chars)
    }
    for (const { row, chars } of afters) list.add(wholeRow(now.name, key, 'added', row), chars)
  }
}
