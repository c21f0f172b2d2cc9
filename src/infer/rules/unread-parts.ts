// A rule may read only the date of a sent time. The rest of it may then be stored too, where it looks like the present
// time or like a constant, so the check covers only times whose rest is as recorded.
import { clockOf } from '../../judge/values/time.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { spellClock } from './explain-motion.js'
import { plain } from './indexed-save.js'
import { paramNames } from './param-sources.js'

type Read = Readonly<Record<string, unknown>>

/** Adds the pins to the evidence's demands. */
export function pinUnreadTimes(evidence: KindEvidence, rules: readonly DraftRule[]): void {
  const { saves } = evidence
  const reads = rules.flatMap(({ keys }) => readsIn(keys))
  for (const param of paramNames(saves)) {
    const own = reads.filter((read) => read.param === param)
    if (own.length === 0 || !own.every(readsDate)) continue
    const sent = saves.map((save) => plain(cell(save.params, param) as string))
    const clocks = saves.map(({ database, index }) => clockOf(sent[index], database.period))
    const [rest, other] = new Set(sent.map((text) => /^\d{4}-\d\d-\d\d([T ].+)$/.exec(text)?.[1]))
    if (rest === undefined) continue
    const pin = clocks.every(Boolean)
      ? spellClock(clocks[0]!)
      : other === undefined && { template: [{ param, transform: { date: 'date' } }, rest] }
    if (pin) evidence.demand(param, pin)
  }
}

function readsIn(data: unknown): Read[] {
  if (isJsonObject(data) && 'param' in data) return [data]
  return isJsonObject(data) || Array.isArray(data) ? Object.values(data).flatMap(readsIn) : []
}

function readsDate({ transform }: Read): boolean {
  if (!isJsonObject(transform)) return false
  return (
    transform.time === 'YYYY-MM-DD' ||
    ['date', 'year', 'month', 'week', 'day'].includes(String(transform.date))
  )
}
