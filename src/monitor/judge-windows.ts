import { showsOthers } from '../judge/attribution/foreign.js'
import type { Write } from '../judge/judge.js'
import { covers, type Span } from '../judge/write.js'
import type { Judgment } from '../model/judgment.js'
import { mergeAll } from '../model/merge-periods.js'
import type { Period } from '../model/observation.js'
import { because } from '../model/reason.js'
import type { RowReader } from '../sources/source.js'
import { judgeWithReads } from './judge-with-reads.js'
import type { Assessment, PendingWrite } from './pending-write.js'
import { surfaceImages } from './read-surfaces.js'
import type { SharedWindow, Timeline } from './timeline.js'
import { undecided } from '../judge/undecided.js'
import { doubted } from '../judge/doubted.js'

/** A write, and the windows in which it was open. */
interface Member {
  readonly pending: PendingWrite
  readonly span: Span
}

const OVERLONG = because(
  'overlap',
  'writes overlapped without a pause for longer than max_group_s, and this database is read in a way that cannot tell their rows apart: `readback doctor` says how to read its log',
)
const UNJUDGED = because('overlap', 'a write that could not be judged was in flight together with this one')
export const ANYONES_ID = because(
  'overlap',
  'other writers are declared, and any of them may have used up that id',
)

/**
 * Judges the writes that are `due` by time, in one call with all that overlap them: a row may be any write's
 * that was open when it moved. `reader` shows the database after the period `last`.
 */
export async function judgeWindows(
  timeline: Timeline,
  due: readonly PendingWrite[],
  last: number,
  reader: RowReader,
): Promise<Map<PendingWrite, Assessment>> {
  const windows = timeline.windows().filter(({ firstPeriod }) => firstPeriod <= last)
  const everyone = membersOf(windows)
  const assessments = new Map<PendingWrite, Assessment>()
  const wanted = everyone.filter(({ pending, span }) => {
    if (!due.includes(pending)) return false
    if (!windows[span.first]!.isOverlong) return true
    const judgment = undecided(pending.write!.contract, OVERLONG)
    assessments.set(pending, { judgment, neighbours: [], overlapped: true })
    return false
  })
  if (wanted.length === 0) return assessments

  // A neighbour is judged with all of its own window, or it would find no step of its own in the counters that they share.
  const from = everyone.find((one) => wanted.some(({ span }) => overlap(span, one.span)))!.span.first
  const to = Math.max(...wanted.map(({ span }) => span.last))
  const near = everyone.filter(({ span }) => from <= span.first && span.first <= to)
  const shifted = ({ first, last }: Span): Span => ({ first: first - from, last: last - from })
  const judged = near.filter((one) => one.pending.write)
  const periods = windows.slice(from).map(({ firstPeriod }, at): Period => {
    const period = mergeAll(
      timeline.periods(firstPeriod, (windows[from + at + 1]?.firstPeriod ?? last + 1) - 1),
    )
    const open = near.filter(({ span }) => covers(span, from + at)).map((one) => one.pending.write)
    const lone = open.length === 1 ? open[0] : undefined
    const isShared =
      open.includes(undefined) || (lone && !period.transactions && showsOthers(lone, period.changes))
    return isShared ? { ...period, unjudgedWrites: true } : period
  })
  const { judgments, observation } = await judgeWithReads(
    judged.map(({ pending, span }) => ({ ...withDoubts(pending), periods: shifted(span) })),
    { periods, reads: {}, surfaces: judged.map(({ pending }) => surfaceImages(pending)) },
    reader,
  )
  for (const member of wanted) {
    const { pending, span } = member
    const neighbours = near
      .filter((one) => one !== member && overlap(span, one.span))
      .map((one) => one.pending)
    let judgment = judgments[judged.indexOf(member)]!
    const earlier = timeline.periods(windows[span.first]!.firstPeriod, pending.firstPeriod! - 1)
    if (earlier.some(({ changes }) => changes.length > 0))
      judgment = await sinceBaseline(pending, judgment, timeline.periods(pending.firstPeriod!, last), reader)
    if (
      judgment.verdict === 'REFUTED' &&
      neighbours.some((one) => !one.write && !one.isIgnored && flewTogether(one, pending))
    )
      judgment = doubted(judgment, UNJUDGED)
    if (onlySkipsIds(judgment) && isAmongOthers(pending.write!)) judgment = doubted(judgment, ANYONES_ID)
    const own = {
      ...observation,
      periods: periods.slice(span.first - from),
      surfaces: [surfaceImages(pending)],
    }
    assessments.set(pending, { judgment, observation: own, neighbours, overlapped: neighbours.length > 0 })
  }
  return assessments
}

function onlySkipsIds({ verdict, causes }: Judgment): boolean {
  return verdict === 'REFUTED' && causes.every(({ code }) => code === 'id-skipped')
}

function isAmongOthers({ contract: { others } }: Write): boolean {
  return others !== undefined && !others.isStrict
}

function membersOf(windows: readonly SharedWindow[]): Member[] {
  return windows.flatMap(({ writes }, first) =>
    writes.map((pending) => {
      let last = first
      while (last + 1 < windows.length && windows[last + 1]!.firstPeriod <= pending.lastPeriod) last++
      return { pending, span: { first, last } }
    }),
  )
}

/**
 * A shared window may have opened long before this write began. A record from that time is not this write's
 * doing, and neither is a stray row, so the write is also judged on what moved since its own baseline.
 */
async function sinceBaseline(
  pending: PendingWrite,
  shared: Judgment,
  periods: readonly Period[],
  reader: RowReader,
): Promise<Judgment> {
  if (shared.verdict === 'REFUTED' || shared.effects.some(({ verdict }) => verdict !== 'CONFIRMED'))
    return shared
  const observation = { periods: [mergeAll(periods)], reads: {}, surfaces: [surfaceImages(pending)] }
  const own = (await judgeWithReads([withDoubts(pending)], observation, reader)).judgments[0]!
  if (own.verdict === 'CONFIRMED') return own
  const isOlder = own.vacuous || own.effects.some(({ observed }) => observed === 'absent')
  return isOlder ? doubted(shared, because('overlap', 'its record was there before it began')) : shared
}

export function withDoubts({ write, doubts }: PendingWrite): Write {
  return { ...write!, doubts: [...(write?.doubts ?? []), ...doubts] }
}

function flewTogether(a: PendingWrite, b: PendingWrite): boolean {
  return a.firstPeriod! <= b.answerPeriod && b.firstPeriod! <= a.answerPeriod
}

function overlap(a: Span, b: Span): boolean {
  return a.first <= b.last && b.first <= a.last
}
