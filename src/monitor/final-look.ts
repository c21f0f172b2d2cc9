import { setTimeout as sleep } from 'node:timers/promises'
import type { Contract, Effect } from '../contract/contract.js'
import { isLeftOut } from '../judge/left-out.js'
import { surfaceLabel } from '../judge/surface-store.js'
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
  if (isHopeless(look)) return look

  const dueAt = endedAt + 1000 * (contract.database?.recheckAfterS ?? 0)
  const settleMs = 1000 * settling(contract, 'settleS')
  // The last quiet interval ends when the recheck is due, and does not start then.
  if (dueAt - settleMs > performance.now()) look = await lookAt(dueAt - settleMs)
  let attempts = settling(contract, 'settleAttempts')
  while (!(look.quiet && look.at >= Math.max(dueAt, look.quietSince + settleMs))) {
    const { quietSince } = look
    look = await lookAt(Math.max(dueAt, quietSince + settleMs))
    // Late rows are expected until the recheck is due: only a later interval spends an attempt.
    if (look.quiet || quietSince < dueAt || --attempts > 0) continue
    // Movement elsewhere does not excuse an effect that is doubled, wrong or overdue.
    const refuted = look.judgment.effects.some(({ verdict }) => verdict === 'REFUTED')
    return look.failed || refuted ? look : observer.doubting(look, neverSettled(contract, look))
  }
  return look
}

/** The database and the reads are looked at together, so the most that any of them asks for holds. */
function settling({ database, surfaces }: Contract, key: 'settleS' | 'settleAttempts'): number {
  const asked = [database, ...Object.values(surfaces)].flatMap((part) => part?.[key] ?? [])
  return asked.length > 0 ? Math.max(...asked) : 1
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

function neverSettled(contract: Contract, { step, movedSurfaces }: Look): string {
  const differed = `two reads ${settling(contract, 'settleS')} s apart differed`
  const moving = [
    ...new Set(step.changes.filter((one) => !isLeftOut(contract, one)).map(({ table }) => table)),
  ]
  if (moving.length === 0 && movedSurfaces.length > 0) {
    return (
      `${movedSurfaces.map(surfaceLabel).join(' and ')} never settled: ${differed}; ` +
      "if the app writes late, raise the verifier's settle_attempts; if others write to this list, narrow the read"
    )
  }
  const isForeign = moving.length > 0 && !contract.mentions.some(({ table }) => moving.includes(table))
  const advice = isForeign
    ? 'the contract names no such table, so something else may be writing to the database: stop that writer, or leave its tables out with frame.database.allow_tables'
    : 'if the app writes late, set frame.database.recheck_after_s or raise settle_attempts'
  return `the database never settled: ${differed}${moving.length > 0 ? ` in ${moving.join(', ')}` : ''}; ${advice}`
}
