import { judgeInContext, staleness } from '../../judge/judge.js'
import { unknownValues } from '../../judge/sent/second-ledger.js'
import { Tables } from '../../judge/tables.js'
import { WriteContext } from '../../judge/write-context.js'
import type { Write } from '../../judge/write.js'
import { emptyPeriod } from '../../model/observation.js'
import type { Reason } from '../../model/reason.js'
import type { PinnedSnapshot } from '../../monitor/feed.js'
import { judgeWithReads } from '../../monitor/judge-with-reads.js'

/** The sent values for which the judge would call this write INDETERMINATE, whatever the app made of it. */
export async function unknownBeforeSending(write: Write, baseline: PinnedSnapshot): Promise<Reason[]> {
  const now = Date.now()
  const still = {
    periods: [{ ...emptyPeriod(now, now), tables: baseline.tables }],
    reads: {},
    surfaces: [{}],
  }
  const context = WriteContext.forAll([write], still, new Tables(still))[0]!
  const stale = staleness(context)
  if (stale) return [stale]
  // Only a pin can depend on the database, and only then are the judge's reads worth their time.
  if (Object.values(write.contract.accounts.pinned).every(({ is }) => is === 'literal'))
    return unknownValues(context)
  const result = judgeInContext([write], (await judgeWithReads([write], still, baseline)).observation)
  return 'contexts' in result ? unknownValues(result.contexts[0]!) : []
}
