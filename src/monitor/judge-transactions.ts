import { setImmediate } from 'node:timers/promises'
import { type Attributed, Attributor, hiddenInSum } from '../judge/attribution/attribute.js'
import type { Reading } from '../judge/attribution/history.js'
import { isAttributable } from '../judge/attribution/record-shape.js'
import { doubted } from '../judge/doubted.js'
import { emptyPeriod, type Rows, readId } from '../model/observation.js'
import { because, listed } from '../model/reason.js'
import type { RowReader } from '../sources/source.js'
import { ANYONES_ID, judgeWindows } from './judge-windows.js'
import { rowsFor } from './judge-with-reads.js'
import type { Assessment, PendingWrite } from './pending-write.js'
import type { Timeline } from './timeline.js'

const attributions = new WeakMap<Timeline, Attributor<PendingWrite>>()
const SLICE_MS = 10
const APART = because(
  'stray-row',
  "some of these rows were committed apart from the write's own: if another writer moved them, declare it under frame.others",
)

/** Judges each write on its own transactions. One that overlaps a check of a REST or FHIR read is judged by time. */
export async function judgeTransactions(
  timeline: Timeline,
  due: readonly PendingWrite[],
  last: number,
  reader: RowReader,
): Promise<Map<PendingWrite, Assessment>> {
  const opaque = timeline.writes.filter(({ write }) => write && !isAttributable(write.contract))
  const byTransaction = due.filter((write) => !opaque.some((one) => overlap(one, write)))
  const crowded = new Set(
    byTransaction.filter((write) => timeline.writes.findLast((one) => one !== write && overlap(one, write))),
  )
  // A write that is alone is judged on everything first, which also shows the ids that were skipped.
  const byTime = due.filter((write) => !crowded.has(write))
  const assessments =
    byTime.length > 0
      ? await judgeWindows(timeline, byTime, last, reader)
      : new Map<PendingWrite, Assessment>()
  const wanted = byTransaction.filter((write) => assessments.get(write)?.judgment.verdict !== 'CONFIRMED')
  for (const [write, whole] of assessments) {
    const transactions = whole.observation?.periods.flatMap((period) => period.transactions ?? []) ?? []
    const doubt = whole.judgment.verdict === 'CONFIRMED' && hiddenInSum(write.write!, transactions)
    if (doubt) assessments.set(write, { ...whole, judgment: doubted(whole.judgment, doubt) })
  }
  for (const [write, found] of await attribute(timeline, wanted, last, reader)) {
    const whole = assessments.get(write)
    const { judgment, observation, awaited, moved, unowned, isShared, transactions } = found
    // The log shows whether the write's own transaction used up the id.
    const isOwnSkip = judgment.verdict === 'REFUTED' && whole?.judgment.causes.includes(ANYONES_ID)
    if (whole && !isOwnSkip && !judgment.frame.setAside && !(unowned > 0 && isShared)) {
      const isApart = unowned > 0 && moved.length > 0 && whole.judgment.frame.moves.some(({ row }) => row)
      const causes = isApart && listed([...whole.judgment.causes, APART])
      assessments.set(write, { ...whole, transactions, judgment: { ...whole.judgment, ...causes } })
      continue
    }
    assessments.set(write, {
      judgment: write.doubts.reduceRight(doubted, judgment),
      observation,
      transactions,
      neighbours: awaited,
      overlapped: crowded.has(write),
      ownMoves: moved.flatMap(({ period, changes }) =>
        period > write.polledPeriod ? { ...emptyPeriod(0, 0), changes } : [],
      ),
    })
  }
  return assessments
}

async function attribute(
  timeline: Timeline,
  due: readonly PendingWrite[],
  last: number,
  reader: RowReader,
): Promise<Map<PendingWrite, Attributed<PendingWrite>>> {
  const found = new Map<PendingWrite, Attributed<PendingWrite>>()
  if (due.length === 0) return found
  const attribution = attributions.get(timeline) ?? new Attributor<PendingWrite>()
  attributions.set(timeline, attribution)
  const from = Math.max(attribution.nextPeriod, timeline.writes[0]!.firstPeriod!)
  const work = (function* (): Reading<void> {
    yield* attribution.advance(due, [...timeline.writes], from, timeline.periods(from, last))
    for (const write of due) if (!write.isClosed) found.set(write, yield* attribution.attribute(write))
  })()
  const answers = new Map<string, Rows>()
  let pausedAt = performance.now()
  for (let step = work.next(); !step.done; ) {
    // Polls must go on meanwhile, or a log may be overwritten before it is read.
    if (performance.now() - pausedAt > SLICE_MS) {
      await setImmediate()
      pausedAt = performance.now()
      // Nobody awaits this work any more. What it leaves half done cannot be built on.
      if (due.every(({ isGivenUp }) => isGivenUp) && attributions.delete(timeline)) break
    }
    const read = step.value
    if (read && !answers.has(readId(read))) answers.set(readId(read), await rowsFor(read, reader))
    step = work.next(read && answers.get(readId(read)))
  }
  return found
}

function overlap(a: PendingWrite, b: PendingWrite): boolean {
  return a.firstPeriod! <= b.lastPeriod && b.firstPeriod! <= a.lastPeriod
}
