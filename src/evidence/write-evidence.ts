import type { FilePlace } from '../model/errors.js'
import type { Verdict } from '../model/judgment.js'
import type { Period, RowChange } from '../model/observation.js'
import type { Reason } from '../model/reason.js'
import type { Params, Row, Value } from '../model/value.js'
import type { RecordedExchange } from '../recording/recording.js'

/** All that is kept of one live verdict. It holds record values, with credentials masked. */
export interface WriteEvidence {
  readonly id: string
  /** When its first request arrived, in ISO 8601. */
  readonly at: string
  /** Absent where no check covers the write. */
  readonly kind?: string | undefined
  readonly checkFile?: string | undefined
  readonly verdict: Verdict
  readonly causes: readonly Reason[]
  readonly actor?: string | undefined
  readonly requests: readonly { method: string; path: string; status: number | null }[]
  readonly sent: Params
  /** The net move of each row between the write's baseline and its verdict. */
  readonly rows: readonly MovedRow[]
  /** How many more rows moved than `rows` lists. */
  readonly rowsLeftOut: number
  /**
   * `own`: the rows are this write's, but for those marked `isUnowned`. `shared`: they could not be told from the rows of
   * other writers. `partial`: some table could not be read. `none`: the database was not read for this write.
   */
  readonly coverage: 'own' | 'shared' | 'partial' | 'none'
  /** Only a stop has these. */
  readonly stop?: StopEvidence
}

export interface MovedRow extends RowChange {
  /** It was committed apart from the write's own rows, and nothing shows whose it is. */
  readonly isUnowned?: true
  /** It is a record of a REST, FHIR or `sql` read, whose name is `table`. */
  readonly isSurface?: true
  /** The columns whose kept value is not the stored one: a credential that is masked, or a value that was cut short. */
  readonly inexact?: readonly string[]
  /** Only the rows of a stop have one. */
  readonly finding?: Finding
}

export interface StopEvidence {
  /** The rows that the check asks for, and that did not move. */
  readonly missing: readonly MissingRow[]
  /** The rest of its period. `tables` has only those in which rows moved. */
  readonly period?: Omit<Period, 'changes' | 'transactions'> | undefined
  /** It came amid a flood of stops, and so was kept as briefly as a confirmed write, with no findings. */
  readonly isUncompared?: true
  /** No log showed which rows were committed together, so a stray row may be anybody's. */
  readonly isUnlogged?: true
  /** As a recording holds them. */
  readonly exchanges: readonly RecordedExchange[]
}

/** What the check made of one row. */
export interface Finding {
  /** `wrong` is a row that a rule is about, with a column that is not as it says. `stray` is one that no rule takes. */
  readonly status: 'wrong' | 'stray' | 'untested' | 'expected' | 'allowed'
  readonly rule?: RulePlace | undefined
  readonly tests: readonly ColumnTest[]
  /** The columns that moved, and that nothing explains. */
  readonly unexplained: readonly string[]
}

export interface MissingRow {
  readonly table: string
  readonly change: RowChange['change']
  readonly rule: RulePlace
  readonly tests: readonly ColumnTest[]
  /** The row that should have changed or gone, where there is one. */
  readonly stored?: { readonly key: Row; readonly row: Row } | undefined
}

export interface RulePlace extends FilePlace {
  readonly name: string
}

export interface ColumnTest {
  readonly column: string
  /** The values that the rule allows. Absent where it tests the stored one, as for a time. */
  readonly expected?: readonly Value[] | undefined
  /** Where they come from, or what the test is, in words. */
  readonly source: string
  /** Absent where that cannot be told. */
  readonly holds?: boolean | undefined
  readonly line?: number | undefined
}
