import { setImmediate } from 'node:timers/promises'
import { RuleCache } from '../../judge/related/rule-cache.js'
import { memoized } from '../../model/collections.js'
import type { Judgment } from '../../model/judgment.js'
import { mergePeriods } from '../../model/merge-periods.js'
import { type KeyedRead, type RowChange, type Rows, readId } from '../../model/observation.js'
import { cell } from '../../model/value.js'
import { collateralFaults } from './collateral-faults.js'
import {
  type BeforeSnapshot,
  type Fault,
  FAULT_CLASSES,
  type FaultClass,
  type FaultContext,
  LOOSENESS,
  type Looseness,
  type Subject,
  type SweepKind,
} from './fault.js'
import { liveSnapshot } from './live-snapshot.js'
import { movesOf } from './moves.js'
import { type Answered, judgeAnswered, observe } from './observe.js'
import { recordFaults } from './record-faults.js'
import { faultContextOf } from './fault-context.js'
import { sweepFaults } from './sweep.js'

export type { BeforeSnapshot, FaultClass, Subject, SweepKind } from './fault.js'
export { FAULT_CLASSES } from './fault.js'

/** It holds names, and no record value. */
export interface FaultResult {
  readonly fault: 'ok' | FaultClass
  readonly detail: string
  readonly correctSave: boolean
  readonly checkPassed: boolean
  readonly reasons: readonly string[]
  readonly result: 'clean pass' | 'false stop' | 'caught' | 'MISSED' | 'untestable'
}

export interface SweepResult {
  readonly fault: SweepKind
  readonly detail: string
  readonly reasons: readonly string[]
  /** `stopped` is INDETERMINATE. `unchecked` passes through a looseness that the contract declares. */
  readonly result: 'caught' | 'stopped' | 'unchecked' | 'MISSED' | 'untestable'
  /** For an `unchecked` fault, what in the contract lets it pass. */
  readonly looseness?: Looseness
}

export interface FaultReport {
  readonly clean: Judgment
  /** The clean write, then every class at least once. */
  readonly faults: readonly FaultResult[]
  readonly sweep: readonly SweepResult[]
}

type Tried = Pick<SweepResult, 'result' | 'reasons'> & { readonly passed: boolean }

export interface FaultOptions {
  /** With false, only the classes of fault are tried, and not each column and row. */
  readonly sweep?: boolean
  /** The sweeps of other writes under the same contract. A column that they showed to be checked is not altered again. */
  readonly earlier?: readonly SweepResult[]
}

/** Applies each fault to one correct write, and puts it to the judge. */
export function runFaults(given: Subject, options: FaultOptions = {}): FaultReport {
  const run = faultByFault(given, options)
  for (;;) {
    const next = run.next()
    if (next.done) return next.value
  }
}

/** As `runFaults`, but it lets the event loop run between faults, so that Ctrl-C is heard. */
export async function runFaultsUntil(
  signal: AbortSignal | undefined,
  given: Subject,
  options: FaultOptions = {},
): Promise<FaultReport> {
  const run = faultByFault(given, options)
  for (;;) {
    await setImmediate()
    signal?.throwIfAborted()
    const next = run.next()
    if (next.done) return next.value
  }
}

/** Whether the correct write is CONFIRMED. No fault is tried. */
export function passesClean(given: Subject): boolean {
  return judgeClean(given).clean.judgment.verdict === 'CONFIRMED'
}

function judgeClean(given: Subject) {
  const write = { ...given.write, periods: undefined }
  const observation = { ...given.observation, periods: [given.observation.periods.reduce(mergePeriods)] }
  const snapshot = given.image ?? liveSnapshot(observation)
  const changes = observation.periods[0]?.changes ?? []
  const start = { ...observation, reads: {} }
  const clean = judgeAnswered(
    write,
    start,
    (read) => cell(observation.reads, readId(read)) ?? snapshot.answer(read, changes),
  )
  return { write, snapshot, clean }
}

function* faultByFault(
  given: Subject,
  { sweep = true, earlier = [] }: FaultOptions,
): Generator<void, FaultReport> {
  const { write, snapshot, clean } = judgeClean(given)
  const { verdict, reasons } = clean.judgment
  const passed = verdict === 'CONFIRMED'
  const ok: FaultResult = {
    fault: 'ok',
    detail: 'the save as it was made',
    correctSave: true,
    checkPassed: passed,
    reasons,
    result: passed ? 'clean pass' : 'false stop',
  }
  if (!passed) {
    const faults = FAULT_CLASSES.map((fault) => untestable(fault, 'the correct save does not pass'))
    return { clean: clean.judgment, faults: [ok, ...faults], sweep: [] }
  }

  const context = faultContextOf({ ...given, write, observation: clean.observation }, snapshot)
  const attempt = attempter(context, clean)
  const classes = [...recordFaults(context), ...collateralFaults(context)]
  const faults: FaultResult[] = []
  for (const kind of FAULT_CLASSES) {
    const own = classes.filter(({ fault }) => fault === kind)
    if (own.length === 0) faults.push(untestable(kind, 'this write offers nothing to apply it to'))
    for (const fault of own) {
      yield
      faults.push(classResult(fault, attempt(fault)))
    }
  }
  const checked = new Set(earlier.filter(({ fault }) => fault === 'column').map(({ detail }) => detail))
  for (const { result, detail } of earlier) if (result !== 'caught') checked.delete(detail)
  const open = (sweep ? sweepFaults(context) : []).filter(({ detail }) => !checked.has(detail))
  const swept: SweepResult[] = []
  for (const fault of open) {
    yield
    const { result, reasons } = attempt(fault)
    swept.push({
      fault: fault.fault,
      detail: fault.detail,
      result,
      reasons,
      ...(result === 'unchecked' && { looseness: fault.looseness }),
    })
  }
  return { clean: clean.judgment, faults: [ok, ...faults], sweep: swept }
}

function untestable(fault: FaultClass, detail: string): FaultResult {
  return { fault, detail, correctSave: false, checkPassed: false, reasons: [], result: 'untestable' }
}

function classResult({ fault, detail }: Fault<FaultClass>, { result, reasons, passed }: Tried): FaultResult {
  const known = result === 'caught' || result === 'MISSED' ? result : 'untestable'
  return { fault, detail, correctSave: false, checkPassed: passed, reasons, result: known }
}

function attempter(context: FaultContext, clean: Answered): (fault: Fault) => Tried {
  const cleanChanges = clean.observation.periods[0]?.changes ?? []
  const answerer = cachedAnswers(context.snapshot, cleanChanges)
  const isPlain = clean.gap === undefined && Object.keys(context.write.contract.surfaces).length === 0
  const cache = isPlain ? new RuleCache() : undefined
  const put = (
    fault: Pick<Fault, 'moves' | 'invented' | 'asked'>,
    older: readonly RowChange[] = [],
  ): Answered => {
    const observation = observe(context, fault)
    const changes = [...(observation.periods[0]?.changes ?? []), ...older]
    const write = fault.asked ? { ...context.write, ...fault.asked } : context.write
    // With another request, or other rows beforehand, the same moves may have another outcome.
    const options = { cache: fault.asked || older.length > 0 ? undefined : cache, listsMoves: false }
    return judgeAnswered(write, observation, answerer(changes), clean.reads, options)
  }
  // The cache keeps the first outcome of each rule, which has to be that of the clean write.
  if (cache) put({ moves: context.moves })
  /** Whether the clean write still passes where the made-up row is among the older ones. Several faults use one row. */
  const passesBeside = memoized((invented: NonNullable<Fault['invented']>): boolean => {
    const { place, row } = invented
    const older = place.table ? movesOf(place, undefined, row).map(({ change }) => change) : []
    return put({ moves: context.moves, invented }, older).judgment.verdict === 'CONFIRMED'
  })
  return (fault) => {
    const { judgment, gap } = put(fault)
    const passed = judgment.verdict === 'CONFIRMED'
    if (fault.blindness) return { result: 'MISSED', reasons: [fault.blindness], passed }
    if (gap !== undefined) return { result: 'untestable', reasons: [gap], passed }
    if (fault.invented && !passesBeside(fault.invented))
      return { result: 'untestable', reasons: ['there is no other row, and none can be made up'], passed }
    if (passed && fault.looseness)
      return { result: 'unchecked', reasons: [LOOSENESS[fault.looseness]], passed }
    const result = ({ CONFIRMED: 'MISSED', REFUTED: 'caught', INDETERMINATE: 'stopped' } as const)[
      judgment.verdict
    ]
    return { result, reasons: judgment.reasons, passed }
  }
}

/** A fault touches few tables, and the answers of all others are those of the clean write. */
function cachedAnswers(snapshot: BeforeSnapshot, clean: readonly RowChange[]) {
  const answerOf = memoized((read: KeyedRead) => snapshot.answer(read, clean))
  const cleanSet = new Set(clean)
  return (changes: readonly RowChange[]) => {
    const kept = new Set(changes)
    const differing = [
      ...changes.filter((one) => !cleanSet.has(one)),
      ...clean.filter((one) => !kept.has(one)),
    ]
    const touched = new Set(differing.map(({ table }) => table))
    return (read: KeyedRead): Rows =>
      touched.has(read.table) ? snapshot.answer(read, changes) : answerOf(read)
  }
}
