import type { Route } from '../../contract/route.js'
import { maskedPath } from '../../contract/route-mask.js'
import type { ShadowItem, ShadowRequest } from './shadow-report.js'
import type { Conclusion } from './conclusion.js'
import type { Attempt, OpenWrite } from './episode.js'

export function kindOf({ intent }: OpenWrite): string {
  return intent?.route?.name ?? 'unrouted'
}

/** A finished check as the report lists it. */
export function itemOf(
  id: string,
  episode: OpenWrite,
  conclusion: Conclusion,
  routes: readonly Route[],
): ShadowItem {
  const { route, write } = episode.intent ?? {}
  const { verdict: final, judgment, reasons, causes, overlapped } = conclusion
  const verdict = episode.firstLook === 'held' ? 'CONFIRMED' : final
  const writes = episode.attempts.map((one) =>
    requestOf(one, maskedPath(routes, route, one.method, one.path)),
  )
  const effects = (judgment?.effects ?? []).map(({ name, place, observed, observedCount }) => ({
    name,
    place,
    observed,
    count: observedCount,
  }))
  const related = (judgment?.frame.related ?? []).map(({ name, table, rows }) => ({
    name,
    place: table,
    observed: rows > 0 ? ('present' as const) : ('absent' as const),
    count: rows,
  }))
  return {
    id,
    kind: kindOf(episode),
    name: route?.name ?? `${episode.first.method} ${writes[0]?.path}`,
    at: new Date(episode.arrivedAt).toISOString(),
    verdict,
    final,
    late: verdict !== final,
    overlapped,
    reasons,
    reason_codes: causes.map(({ code }) => code),
    ...(causes[0]?.about !== undefined && { about: causes[0].about }),
    sent: { params: Object.keys(write?.params ?? {}), values: write?.sent?.length ?? 0 },
    records: [...effects, ...related],
    evidence:
      judgment && write
        ? {
            contract_digest: write.contract.digest,
            outcome: judgment.outcome,
            frame: judgment.frame.status,
            moves: judgment.frame.moves,
          }
        : null,
    writes,
  }
}

function requestOf(
  { seq, method, status, error, arrivedAt, releasedAt, endedAt }: Attempt,
  path: string,
): ShadowRequest {
  const since = (time = arrivedAt): number => Math.round(10 * (time - arrivedAt)) / 10
  return {
    seq,
    method,
    path,
    status: status ?? null,
    held_ms: since(releasedAt),
    proxy_ms: since(endedAt),
    error: error ?? null,
  }
}
