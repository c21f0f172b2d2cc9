import type { Table } from '../../model/schema.js'

/** How many rows the link must find before the write. */
export interface Condition {
  readonly table: Table
  readonly link: Readonly<Record<string, unknown>>
  readonly columns?: Readonly<Record<string, unknown>>
  readonly count: number | 'all' | { readonly min?: number; readonly max: number } | { readonly each: string }
  /** The rule for each of whose rows the count holds. */
  readonly each?: string
  /** The rule among whose rows the link selects, in place of the older ones. */
  readonly among?: string
  /** Given where a later condition builds on this one. */
  readonly name?: string
  /** What to call it in a result that it leaves undecided. */
  readonly title?: string
  readonly comment: string
}
