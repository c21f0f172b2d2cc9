import type { Route } from '../../contract/route.js'
import type { Verdict } from '../../model/judgment.js'
import type { ReasonCode } from '../../model/reason.js'
import type { RefusedRequest } from './refusal.js'
import type { Task } from './task.js'
import type { Finding, TaskState } from './task-state.js'

interface Judged {
  readonly verdict: Verdict
  readonly reasons: readonly string[]
  readonly reason_codes: readonly ReasonCode[]
}

/** The verdict on a whole task, as `--json` prints it. It holds no record value. Entries count from 1. */
export interface TaskResult {
  readonly schema_version: 'readback.task-result/v1'
  readonly task_id: string
  readonly verdict: Verdict
  /** Why it is not CONFIRMED, the gravest cause first. */
  readonly reasons: readonly string[]
  /** Each write that may have reached the app, but for those that the app refused. */
  readonly writes: readonly (Judged & {
    readonly id: string
    readonly kind: string
    readonly entry: number | null
  })[]
  /** The requests that the app never saw. */
  readonly refused: readonly RefusedRequest[]
  /** The entries for which no write was sent. */
  readonly missing: readonly { readonly entry: number; readonly kind: string }[]
  /** What moved outside the writes, or could not be seen there. */
  readonly between: readonly Judged[]
  readonly releases: TaskState['releases']
  /** What the checks of its writes would not have noticed. */
  readonly unchecked: readonly string[]
}

const NOTHING_SENT = 'no write passed the guard, and there is no task to say that none should'

const UNWATCHED = 'whatever moved between the writes in a system whose checks read no database'

/** Call it when every write has its verdict. */
export function taskResult(task: Task | undefined, state: TaskState, routes: readonly Route[]): TaskResult {
  const sent = [...state.writes.values()]
  const writes = sent.map(({ id, kind, entry, ending }) => ({
    id,
    kind,
    entry: entry === undefined ? null : entry + 1,
    ...judged(ending!),
  }))
  const between = state.findings.map(judged)
  const missing = (task?.entries ?? []).flatMap(({ kind, min }, at) =>
    state.timesSent(at) < min ? { entry: at + 1, kind } : [],
  )
  const ofWrites = (verdict: Verdict): string[] =>
    writes.flatMap((one) => (one.verdict === verdict ? `${one.kind} (${one.id}): ${one.reasons[0]}` : []))
  const ofBetween = (verdict: Verdict): string[] =>
    between.flatMap((one) => (one.verdict === verdict ? one.reasons[0]! : []))
  // What went past the guard may be why a write beside it was refuted.
  const damage = [...ofBetween('REFUTED'), ...ofWrites('REFUTED')]
  const doubts = [...ofWrites('INDETERMINATE'), ...ofBetween('INDETERMINATE')]
  if (state.stop && damage.length + doubts.length === 0) doubts.push(state.stop.reason)
  if (!task && writes.length === 0) doubts.push(NOTHING_SENT)
  // An entry may be missing only because a doubt kept the agent from it, which is no evidence against the agent.
  const isHindered = missing.length > 0 && state.refused.some(({ code }) => code === 'database-down')
  if (isHindered && doubts.length === 0)
    doubts.push('the database could not be read for a while, and no write passed then')
  let verdict: Verdict = missing.length > 0 ? 'REFUTED' : 'CONFIRMED'
  if (doubts.length > 0) verdict = 'INDETERMINATE'
  if (damage.length > 0) verdict = 'REFUTED'
  return {
    schema_version: 'readback.task-result/v1',
    task_id: state.taskId,
    verdict,
    reasons: [
      ...damage,
      ...doubts,
      ...missing.map(({ entry, kind }) => `entry ${entry} of the task (${kind}) was not done`),
    ],
    writes,
    refused: state.refused,
    missing,
    between,
    releases: state.releases,
    unchecked: [
      ...new Set([
        ...sent.flatMap(({ ending }) => ending!.unchecked),
        ...routes.flatMap((route) => ('contract' in route && !route.contract.database ? UNWATCHED : [])),
      ]),
    ],
  }
}

function judged({ verdict, causes }: Finding): Judged {
  return { verdict, reasons: causes.map(({ text }) => text), reason_codes: causes.map(({ code }) => code) }
}
