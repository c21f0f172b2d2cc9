// What `explain` prints and the page shows. It imports nothing, so that the browser's code can share it.

/** A write as it happened, with nothing of what the check made of it. Values are text, spelled as `valueText` does. */
export interface WriteView {
  readonly id: string
  readonly at: string
  readonly kind?: string | undefined
  readonly actor?: string | undefined
  readonly requests: readonly { readonly line: string; readonly answer: string }[]
  readonly sent: readonly { readonly name: string; readonly value: string }[]
  readonly rows: readonly RowView[]
  /** What the list of rows lacks, or may hold too much. */
  readonly notes: readonly string[]
}

export interface Explanation extends WriteView {
  readonly verdict: 'CONFIRMED' | 'REFUTED' | 'INDETERMINATE'
  /** The main cause of a stop, in a few words. */
  readonly cause?: string | undefined
  readonly reasons: readonly string[]
  readonly checkFile?: string | undefined
  readonly nextStep?: string | undefined
}

export interface RowView {
  readonly table: string
  /** Such as `id = 41`. It is empty where there is no row, or no key. */
  readonly key: string
  /** For a `missing` row, what should have happened to it. */
  readonly change: 'added' | 'changed' | 'removed'
  readonly status?:
    | 'wrong'
    | 'missing'
    | 'stray'
    | 'unowned'
    | 'untested'
    | 'expected'
    | 'allowed'
    | undefined
  /** The status, in a sentence. */
  readonly finding?: string | undefined
  /** `place` is `file:line`. */
  readonly rule?: { readonly name: string; readonly place: string } | undefined
  readonly cells: readonly CellView[]
}

export interface CellView {
  readonly column: string
  /** Only where the value moved or went. */
  readonly before?: string | undefined
  readonly stored?: string | undefined
  readonly expected?: string | undefined
  /** What the rule asks for, in words. */
  readonly source?: string | undefined
  readonly mark?: 'wrong' | 'unexplained' | 'holds' | undefined
  /** It is a column of a changed row that neither moved nor is objected to. */
  readonly isStill?: boolean
  /** Of the check's file. */
  readonly line?: number | undefined
}
