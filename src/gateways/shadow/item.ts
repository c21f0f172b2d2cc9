import type { Route } from '../../contract/route.js'
import { maskedPath } from '../../contract/route-mask.js'
import { nextStep } from '../../render/next-step.js'
import type { ShadowItem, ShadowRequest } from './shadow-report.js'
import type { ShadowConclusion } from './conclusion.js'
import type { Attempt, ShadowWrite } from './shadow-write.js'

export function kindOf({ intent }: ShadowWrite): string {
  return intent?.route?.name ?? 'unrouted'
}

/** A finished check as the report lists it. */
export function itemOf(
  id: string,
  shadowed: ShadowWrite,
  conclusion: ShadowConclusion,
  routes: readonly Route[],
  hasEvidence = false,
): ShadowItem {
  const { route, write } = shadowed.intent ?? {}
  const { verdict: final, judgment, reasons, causes, overlapped } = conclusion
  const verdict = shadowed.heldAtFirst ? 'CONFIRMED' : final
  const writes = shadowed.attempts.map((one) =>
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
    kind: kindOf(shadowed),
    name: route?.name ?? `${shadowed.first.method} ${writes[0]?.path}`,
    at: new Date(shadowed.arrivedAt).toISOString(),
    verdict,
    final,
    late: verdict !== final,
    overlapped,
    reasons,
    reason_codes: causes.map(({ code }) => code),
    ...(causes[0]?.about !== undefined && { about: causes[0].about }),
    ...(final !== 'CONFIRMED' && {
      next_step: nextStep(causes[0]?.code),
      ...(hasEvidence && { explain: `readback explain ${id}` }),
    }),
    sent: { params: Object.keys(write?.params ?? {}), values: write?.sent?.length ?? 0 },
    records: [...effects, ...related],
    evidence:
      judgment && write
        ? {
            contract_digest: write.contract.digest,
            outcome: judgment.outcome,
            frame: judgment.frame.status,
            moves: judgment.frame.moves,
            set_aside: judgment.frame.setAside,
          }
        : null,
    writes,
  }
}

export function requestOf(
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
