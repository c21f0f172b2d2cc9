import type { Cause } from '../../model/gap.js'
import type { Period } from '../../model/observation.js'
import { compareSnapshots, FILE_REPLACED, type Moves, unknownMoves } from '../scan/compare-snapshots.js'
import { dropSnapshot, type ScannedSnapshot } from '../scan/scanned-snapshot.js'
import type { Spill } from '../scan/spill.js'
import { METHOD } from './findings.js'
import { BROKEN, type Candidates, type Layout, SCHEMA_CHANGED, type NoCandidates } from './layout.js'
import type { Version } from './mirror.js'
import { candidateSnapshot, wholeSnapshot } from './mirror-snapshot.js'

type Method = Omit<Period['method'], 'assumes'>

/** What moved between two states. It leaves the mirror in the second. Throws `UnreadableError`. */
export async function compareVersions(
  before: Version,
  after: Version,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<Moves & { method: Method }> {
  const blindness = whyBlind(before, after)
  if (blindness !== undefined) {
    await after.mirror.moveTo(after)
    return { method: { name: METHOD }, ...unknownMoves(blindness) }
  }
  const { old, now, method } = await snapshotsOf(before, after, spill, skip)
  const moves = await compareSnapshots(old, now, spill, skip)
  for (const snapshot of [old, now]) await dropSnapshot(snapshot, spill)
  return { ...moves, method }
}

async function snapshotsOf(
  before: Version,
  after: Version,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<{ old: ScannedSnapshot; now: ScannedSnapshot; method: Method }> {
  await before.mirror.moveTo(before)
  const { layout } = before.mirror
  const { catalog } = layout
  let plan: Candidates | NoCandidates = SCHEMA_CHANGED
  let old: ScannedSnapshot | undefined
  const read = (
    from: Layout,
    tables: Layout['catalog'],
    side: 'before' | 'after',
  ): Promise<ScannedSnapshot> =>
    'why' in plan
      ? wholeSnapshot(from, spill, skip)
      : candidateSnapshot(from, tables, plan, side, spill, skip)
  if (before.mirror === after.mirror) {
    const isMapped = await before.mirror.map()
    await after.mirror.moveTo(after, async (moves) => {
      plan = isMapped ? moves : BROKEN
      old = await read(layout, catalog, 'before')
    })
  } else await after.mirror.moveTo(after)
  old ??= await wholeSnapshot(layout, spill, skip)
  const now = await read(after.mirror.layout, after.mirror.layout.catalog, 'after')
  return { old, now, method: 'why' in plan ? { name: 'scan', whyNotFaster: plan.why } : { name: METHOD } }
}

function whyBlind({ mirror: before }: Version, { mirror: after }: Version): Cause | undefined {
  if (before.inode !== after.inode) return FILE_REPLACED
  if (!before.isLost) return undefined
  return {
    code: 'snapshot-lost',
    reason: 'the private copy of the database could not be written; check TMPDIR',
  }
}
