import { NumberColumn, Interned } from './columns.js'
import { type JoinOutcome, outcomeOf, SEEN } from './outcome.js'
import { Results } from './results.js'
import {
  decidedByOther,
  type LogRow,
  NATIVE_DECISION,
  NATIVE_ENROLLMENT,
  OWN_LINK,
  OWN_RESULT,
  type Role,
} from './vocabulary.js'
import { isOutside, type TimeRange } from './time-range.js'

/**
 * Folds rows, in file order, into a few numbers for each request. No request is closed early, because a row at the
 * very end of the log may still put it in doubt. Requests are indexed in the order in which they first appear.
 */
export class Join {
  readonly ids = new Interned<string>()
  readonly results = new Results()
  /** Whose enrollments and results the log holds. */
  readonly judges = { own: false, pi: false }
  readonly #seen = new NumberColumn(Uint32Array)
  readonly #resolution = new NumberColumn(Uint32Array)
  readonly #resolutions = new Interned<string>()
  readonly #window: TimeRange | undefined

  constructor(window?: TimeRange) {
    this.#window = window
    this.#resolutions.number('')
  }

  add(row: LogRow, requestId: string, role: Role | undefined): void {
    if (!role && !this.#window) return
    const index = this.ids.number(requestId)
    let seen = this.#seen.get(index)
    // A request is in or out as a whole: by its first enrollment, or failing that its first row.
    if (this.#window && (seen === 0 || (role === 'enrollment' && !(seen & SEEN.enrollment)))) {
      seen = isOutside(this.#window, row.timestamp) ? seen | SEEN.outsideWindow : seen & ~SEEN.outsideWindow
    }
    if (role === 'enrollment') seen |= this.#enrollment(row, seen)
    else if (role === 'result') seen |= this.#result(row, seen, index)
    else if (role === 'decision') seen |= this.#decision(row, seen, index)
    else if (role === 'marker') seen |= row.event === 'inner_cmd.allow' ? SEEN.allowMarker : SEEN.denyMarker
    this.#seen.set(index, seen | SEEN.anyRow)
  }

  seen(index: number): number {
    return this.#seen.get(index)
  }

  /** That of the first decision; empty if there is none. */
  resolution(index: number): string {
    return this.#resolutions.at(this.#resolution.get(index))
  }

  outcome(index: number): JoinOutcome {
    const seen = this.seen(index)
    return seen & SEEN.outsideWindow ? 'ignored' : outcomeOf(seen, this.resolution(index))
  }

  #enrollment(row: LogRow, seen: number): number {
    const native = row.event === NATIVE_ENROLLMENT
    this.judges[native && row.link === OWN_LINK ? 'own' : 'pi'] = true
    const late = seen & SEEN.result && !(seen & SEEN.enrollment)
    return SEEN.enrollment | (native ? SEEN.nativeEnrollment : 0) | (late ? SEEN.resultBeforeEnrollment : 0)
  }

  #result(row: LogRow, seen: number, index: number): number {
    this.judges[row.event === OWN_RESULT ? 'own' : 'pi'] = true
    if (seen & SEEN.result) return SEEN.secondResult
    this.results.set(index, row)
    const granted = row.effectiveVerdict === 'allow' ? SEEN.allowMarker : 0
    return SEEN.result | granted | (seen & SEEN.decision ? SEEN.decisionBeforeResult : 0)
  }

  #decision(row: LogRow, seen: number, index: number): number {
    const resolution = this.#resolutions.number(typeof row.resolution === 'string' ? row.resolution : '')
    if (!(seen & SEEN.decision)) this.#resolution.set(index, resolution)
    return (
      SEEN.decision |
      (resolution === this.#resolution.get(index) ? 0 : SEEN.otherResolution) |
      (row.event === NATIVE_DECISION ? SEEN.nativeDecision : 0) |
      (decidedByOther(row) ? SEEN.otherDecider : 0)
    )
  }
}
