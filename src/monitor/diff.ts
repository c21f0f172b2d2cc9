import { rowMasker } from '../masking/row-masker.js'
import { Secrets } from '../masking/secrets.js'
import { toPlain } from '../model/json.js'
import { mapValues } from '../model/collections.js'
import type { ChangeKind, Gap, Overflow, Period, RowChange } from '../model/observation.js'
import { cell, type Row } from '../model/value.js'

export type PlainRow = Readonly<Record<string, null | boolean | string | number>>

export interface DiffChange {
  readonly table: string
  readonly change: ChangeKind
  readonly key: PlainRow
  readonly columns: readonly string[]
  readonly before: PlainRow | null
  readonly after: PlainRow | null
}

/** What `diff --json` prints. With no gaps, `changes` is every row that moved. Credentials are masked. */
export interface Diff extends Pick<Period, 'gaps' | 'structure' | 'counters' | 'overflow'> {
  readonly method: string
  readonly method_details: { readonly why_not_faster?: string; readonly assumes: readonly string[] }
  readonly changes: readonly DiffChange[]
  /** No "before" could be read, so that the write was not run. */
  readonly write_skipped?: true
}

export function diffOf(period: Period): Diff {
  const { method, structure, counters, overflow } = period
  const mask = rowMasker(period.tables, {}, period.changes, new Secrets())
  return {
    method: method.name,
    method_details: { why_not_faster: method.whyNotFaster, assumes: method.assumes },
    changes: period.changes.map((change) => plainChange(change, (row) => mask(change.table, row))),
    gaps: [...period.gaps, ...overflow.map(unlisted)],
    structure,
    counters,
    overflow,
  }
}

function unlisted({ table, added, changed, removed }: Overflow): Gap {
  const counts = `${added} added, ${changed} changed, ${removed} removed`
  return { table, code: 'too-many-rows', reason: `more rows moved than can be listed (left out: ${counts})` }
}

function plainChange(
  { table, change, key, columns, before, after }: RowChange,
  mask: (row: Row) => Row,
): DiffChange {
  const [old, now] = [before, after].map((row) => row && mask(row))
  return {
    table,
    change,
    key: mapValues(mask(key), (value, column) => toPlain(cell(now ?? old, column) ?? value)),
    columns,
    before: old ? mapValues(old, toPlain) : null,
    after: now ? mapValues(now, toPlain) : null,
  }
}
