import { setTimeout as sleep } from 'node:timers/promises'
import type { Contract, DatabaseFrame, Effect } from '../contract/contract.js'
import { isLeftOut } from '../judge/left-out.js'
import type { Period } from '../model/observation.js'
import { cell } from '../model/value.js'
import type { Look, Observer } from './observer.js'

/** Polls, settles and rechecks a write that has just ended, and returns the look that decides. */
export async function finalLook(contract: Contract, observer: Observer, signal?: AbortSignal): Promise<Look> {
  const endedAt = performance.now()
  const lookAt = async (time: number): Promise<Look> => {
    signal?.throwIfAborted()
    // A timer may fire a little early.
    while (performance.now() < time) await sleep(Math.ceil(time - performance.now()), undefined, { signal })
    return observer.look()
  }

  let look = await lookAt(endedAt)
  for (;;) {
    const deadline = endedAt + 1000 * patienceS(contract, look)
    if (look.at >= deadline) break
    look = await lookAt(Math.min(deadline, performance.now() + 1000 * contract.pollIntervalS))
  }
  const frame = contract.database
  if (!frame || isHopeless(look)) return look

  const dueAt = endedAt + 1000 * (frame.recheckAfterS ?? 0)
  const settleMs = 1000 * frame.settleS
  // The last quiet interval ends when the recheck is due, and does not start then.
  if (dueAt - settleMs > performance.now()) look = await lookAt(dueAt - settleMs)
  let attempts = frame.settleAttempts
  while (!(look.quiet && look.at >= Math.max(dueAt, look.quietSince + settleMs))) {
    const { quietSince } = look
    look = await lookAt(Math.max(dueAt, quietSince + settleMs))
    // Late rows are expected until the recheck is due: only a later interval spends an attempt.
    if (look.quiet || quietSince < dueAt || --attempts > 0) continue
    // Movement elsewhere does not excuse an effect that is doubled, wrong or overdue.
    const refuted = look.judgment.effects.some(({ verdict }) => verdict === 'REFUTED')
    return look.failed || refuted ? look : observer.doubting(look, neverSettled(contract, frame, look.step))
  }
  return look
}

/** The longest timeout among the effects that do not hold, and still might. */
function patienceS(contract: Contract, look: Look): number {
  const awaited = contract.effects.filter((effect) => {
    const verdict = look.judgment.effects.find(({ name }) => name === effect.name)?.verdict
    return verdict === 'REFUTED' || (verdict === 'INDETERMINATE' && canBeSeen(contract, effect, look))
  })
  return Math.max(0, ...awaited.map(({ timeoutS }) => timeoutS))
}

function canBeSeen(contract: Contract, { place }: Effect, { blind }: Look): boolean {
  if (blind.includes('*')) return false
  if ('table' in place) return !blind.includes(place.table)
  if (place.surface === null || !cell(contract.surfaces, place.surface)) return false
  return !blind.includes(place.surface)
}

function isHopeless({ judgment, blind }: Look): boolean {
  return judgment.verdict === 'INDETERMINATE' && blind.length > 0
}

function neverSettled(contract: Contract, { settleS }: DatabaseFrame, step: Period): string {
  const moving = step.changes.filter((change) => !isLeftOut(contract, change)).map(({ table }) => table)
  const place = moving.length > 0 ? ` in ${[...new Set(moving)].join(', ')}` : ''
  return (
    `the database never settled: two reads ${settleS} s apart differed${place}; ` +
    'if the app writes late, set frame.database.recheck_after_s or raise settle_attempts'
  )
}
