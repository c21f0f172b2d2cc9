// A retry that comes at once joins its first try, and the two are judged as one write. Any other is judged alone, as
// if it were new. Here that verdict is corrected by what became of the tries before it.
import type { Contract, Rule } from '../../contract/contract.js'
import { rulesOf, termsOf } from '../../contract/inputs.js'
import type { CheckedRoute } from '../../contract/route.js'
import type { RequestIdentity } from '../../contract/route-identity.js'
import { doubted } from '../../judge/doubted.js'
import { deferred } from '../../model/deferred.js'
import { sha256 } from '../../model/digest.js'
import type { Judgment } from '../../model/judgment.js'
import { because, listed, type Reason, type ReasonCode } from '../../model/reason.js'
import { nothingLanded, type ShadowConclusion } from './conclusion.js'
import { type Earlier, type Landing, Landings } from './landings.js'
import { isUnanswered, type ShadowWrite } from './shadow-write.js'

/** How a request is tied to an earlier one that asked for the same. */
const TIES = {
  key: 'it has the idempotency key of an equal write that may have landed, so the app may rightly store nothing, and must not store it again',
  id: 'it has the nonce or request id of an equal write that may have landed, so it may be a retry',
  twin: 'an equal write was sent just before it and may have landed, so it may be a retry or a write of its own',
  unanswered: 'an equal write got no good answer and may have landed, so this may be a retry of it',
}
type Tie = keyof typeof TIES

const DUPLICATE = because(
  'record-conflict',
  'it has the idempotency key of an equal write that landed, and the app stored it again',
)
const OVERTAKEN = because('may-repeat', 'it was sent again, and the later try may have been given its rows')
/** These are wrong whether a request is a retry or not. */
const COLLATERAL: readonly ReasonCode[] = ['stray-row', 'stray-column', 'structure-changed', 'too-many-rows']
/** In an actor's place. It is no text, so that no actor has this name. */
const ANYONE = 0

export class LateRetries {
  readonly #byKey = new Landings()
  /** The writes whose client does not know that they landed. */
  readonly #unanswered = new Landings()
  /** The latest of each set of identical writes, until it has its verdict. */
  readonly #open = new Map<string, { readonly own: Earlier; readonly requestId: string | undefined }>()
  #hasRecalled = false

  /** Notes a write that gets no verdict here, and so may have landed. Its actor is not known. */
  recall(route: CheckedRoute, identity: RequestIdentity, isKnownToClient: Promise<boolean>): void {
    const { byKey, byContent } = namesOf(route, ANYONE, identity)
    const landing = isKnownToClient.then((isKnown) => (isKnown ? 'no' : 'perhaps'))
    this.#hasRecalled = true
    if (byKey) void this.#byKey.set(byKey, { landing: 'perhaps' })
    if (byContent) void this.#unanswered.set(byContent, { landing })
  }

  /** Call it in the order of the writes. `judge` must not reject. */
  async conclude(write: ShadowWrite, judge: () => Promise<ShadowConclusion>): Promise<ShadowConclusion> {
    const { route, actor, digest, identity } = write.intent ?? {}
    if (!route || !identity) return judge()
    const { key, requestId } = identity
    const { contract } = route
    const { byKey, byContent, nameOf } = namesOf(route, actor, identity)
    const byDigest = nameOf(digest)
    const recalled = this.#hasRecalled ? namesOf(route, ANYONE, identity) : undefined
    const sameId = this.#byKey.get(byKey) ?? this.#byKey.get(recalled?.byKey)
    const twin = this.#open.get(byDigest)
    const ties: [Tie, Earlier | undefined][] = [[key ? 'key' : 'id', sameId]]
    if (!key) {
      ties.push(['unanswered', this.#unanswered.get(byContent)])
      ties.push(['unanswered', this.#unanswered.get(recalled?.byContent)])
      // This write now stands for the recalled one, or every equal write after it would be doubted too.
      if (recalled?.byContent) void this.#unanswered.set(recalled.byContent, { landing: 'no' })
    }
    // To set a value, set another and set the first again is no retry, though each adds to a history.
    if (!key && (inserts(contract) || steps(contract.effects))) ties.push(['twin', twin?.own])
    if (sameId) sameId.isRepeated = true
    if (twin && twin.requestId !== requestId) twin.own.isRepeated = true
    write.mayRepeat = ties.some(([, earlier]) => earlier !== undefined)

    const landing = deferred<Landing>()
    const own: Earlier = { landing: landing.promise }
    this.#open.set(byDigest, { own, requestId })
    if (byKey) void this.#byKey.set(byKey, own)
    const untold = landing.promise.then((one) => (write.isKnownToClient ? 'no' : one))
    if (byContent) void this.#unanswered.set(byContent, { landing: untold })

    const found = await judge()
    if (this.#open.get(byDigest)?.own === own) this.#open.delete(byDigest)
    const ownLanding = landingOf(write, found)
    for (const [tie, earlier] of ties) {
      const before = (await earlier?.landing) ?? 'no'
      if (before === 'no') continue
      landing.resolve(ownLanding === 'yes' ? 'yes' : before)
      const isDuplicate = tie === 'key' && before === 'yes' && ownLanding === 'yes' && inserts(route.contract)
      return corrected(write, found, isDuplicate ? DUPLICATE : because('may-repeat', TIES[tie]))
    }
    landing.resolve(ownLanding)
    const isOvertaken = own.isRepeated && ownLanding === 'no' && found.verdict === 'REFUTED'
    return isOvertaken ? corrected(write, found, OVERTAKEN) : found
  }
}

/** The names under which a write is remembered. Each is unset where no repeat could be told by it. */
function namesOf(
  { name, contract }: CheckedRoute,
  actor: string | undefined | typeof ANYONE,
  { content, key, nonce, requestId }: RequestIdentity,
): { byKey: string | undefined; byContent: string | undefined; nameOf: (id?: string) => string } {
  const nameOf = (id?: string): string => sha256(JSON.stringify([name, contract.digest, actor, content, id]))
  // A write that only sets values does no harm when it is made again, so only a key can speak against it.
  const accumulates =
    inserts(contract) || steps(rulesOf(contract)) || contract.related.some(({ change }) => change === 'added')
  const id = key ?? (accumulates ? (nonce ?? requestId) : undefined)
  return { byKey: id && nameOf(id), byContent: accumulates ? nameOf() : undefined, nameOf }
}

function landingOf(write: ShadowWrite, { verdict, causes, judgment }: ShadowConclusion): Landing {
  if (verdict === 'CONFIRMED') return 'yes'
  // A try that timed out may still be running.
  if (write.attempts.some(isUnanswered)) return 'perhaps'
  const isNone = causes[0]?.code === 'app-refused' || (judgment && nothingLanded(write, judgment))
  return isNone ? 'no' : 'perhaps'
}

/** Whether each such write that holds has added a record. */
function inserts({ effects }: Contract): boolean {
  return effects.some((effect) =>
    effect.kind === 'exact_new_set'
      ? effect.newRecords.length > 0
      : effect.kind === 'record_written' && effect.newOnly && !effect.replaces,
  )
}

function steps(rules: readonly Rule[]): boolean {
  return rules.flatMap(termsOf).some(({ is }) => is === 'step')
}

function corrected(write: ShadowWrite, found: ShadowConclusion, reason: Reason): ShadowConclusion {
  const { judgment, verdict, causes } = found
  if (!judgment || (verdict === 'REFUTED' && causes.some(({ code }) => COLLATERAL.includes(code))))
    return found
  write.heldAtFirst = undefined
  const changed: Judgment = {
    ...doubted(judgment, reason),
    ...(reason === DUPLICATE && { verdict: 'REFUTED' }),
  }
  const final = reason === DUPLICATE ? 'REFUTED' : 'UNCERTAIN'
  return { ...found, verdict: final, ...listed(changed.causes), judgment: changed }
}
