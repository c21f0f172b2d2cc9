import type { Cause } from '../../model/gap.js'
import type { Period } from '../../model/observation.js'
import { compareImages, FILE_REPLACED } from '../scan/compare-images.js'
import { dropImage, type ScannedSnapshot } from '../scan/image.js'
import type { Spill } from '../scan/spill.js'
import { METHOD } from './findings.js'
import { BROKEN, type Candidates, SCHEMA_CHANGED, type Unvouched } from './layout.js'
import type { Version } from './mirror.js'
import { candidateImage, wholeImage } from './mirror-image.js'

export type Moves = Pick<Period, 'changes' | 'overflow' | 'structure' | 'counters' | 'gaps'> & {
  readonly method: Omit<Period['method'], 'assumes'>
}

/** What moved between two states. It leaves the mirror in the second. Throws `UnreadableError`. */
export async function compareVersions(
  before: Version,
  after: Version,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<Moves> {
  const blindness = whyBlind(before, after)
  if (blindness !== undefined) {
    await after.mirror.moveTo(after)
    const gaps = [{ table: '*', ...blindness }]
    return { method: { name: METHOD }, changes: [], overflow: [], structure: [], counters: [], gaps }
  }
  const { old, now, method } = await imagesOf(before, after, spill, skip)
  const moves = await compareImages(old, now, spill, skip)
  for (const image of [old, now]) await dropImage(image, spill)
  return { ...moves, method }
}

async function imagesOf(
  before: Version,
  after: Version,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<{ old: ScannedSnapshot; now: ScannedSnapshot; method: Moves['method'] }> {
  await before.mirror.moveTo(before)
  const { layout } = before.mirror
  const { catalog } = layout
  let plan: Candidates | Unvouched = SCHEMA_CHANGED
  let old: ScannedSnapshot | undefined
  if (before.mirror === after.mirror) {
    const isMapped = await before.mirror.map()
    await after.mirror.moveTo(after, async (moves) => {
      plan = isMapped ? moves : BROKEN
      old = await ('why' in plan
        ? wholeImage(layout, spill, skip)
        : candidateImage(layout, catalog, plan, 'before', spill, skip))
    })
  } else await after.mirror.moveTo(after)
  old ??= await wholeImage(layout, spill, skip)
  const now = await imageAfter(after, plan, spill, skip)
  return { old, now, method: 'why' in plan ? { name: 'scan', whyNotFaster: plan.why } : { name: METHOD } }
}

function imageAfter(
  { mirror: { layout } }: Version,
  plan: Candidates | Unvouched,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<ScannedSnapshot> {
  if ('why' in plan) return wholeImage(layout, spill, skip)
  return candidateImage(layout, layout.catalog, plan, 'after', spill, skip)
}

function whyBlind({ mirror: before }: Version, { mirror: after }: Version): Cause | undefined {
  if (before.inode !== after.inode) return FILE_REPLACED
  if (!before.isLost) return undefined
  return {
    code: 'snapshot-lost',
    reason: 'the private copy of the database could not be written; check TMPDIR',
  }
}
