import { setTimeout as sleep } from 'node:timers/promises'
import type { ShadowConfig } from '../../../contract/shadow-config.js'
import { doubted } from '../../../judge/doubted.js'
import type { PendingWrite } from '../../../monitor/pending-write.js'
import { conclusionOf, type ShadowConclusion, uncertain } from '../../shadow/conclusion.js'
import { failure, isRetry, UNJUDGED_S } from '../../shadow/intake.js'
import { intentOf } from '../../shadow/intent.js'
import { LateRetries } from '../../shadow/late-retries.js'
import type { Intent, ShadowWrite } from '../../shadow/shadow-write.js'
import type { Closed, Numbered, Opened, Reading } from '../messages.js'
import type { Seal } from '../seal.js'
import { DOUBTS } from './doubts.js'
import { checkedRouteFor, HeardWrite } from './heard-write.js'
import type { Watcher } from './watcher.js'

export interface Judged {
  readonly shown: ShadowWrite
  readonly conclusion: ShadowConclusion
}

export interface IntakeParts {
  readonly config: ShadowConfig
  readonly seal: Seal
  readonly watcher: Watcher
  /** What a guard's session makes of a write that it has had sent. Undefined if the session is gone. */
  readonly guarded: (id: string) => Promise<Judged | undefined>
  readonly rollCall: () => Promise<boolean>
  /** Resolves once these requests have a verdict in the topic. */
  readonly publish: (requests: readonly string[], judged: Judged) => Promise<void>
}

/** Turns the gateways' messages for one database into the monitor's `begin`, `describe` and `answered`. */
export class RemoteIntake {
  /** The requests that a successor would need to hear of, in the topic's order. */
  readonly open = new Map<string, HeardWrite>()
  readonly #parts: IntakeParts
  /** Each actor's latest write, while it is open. */
  readonly #latest = new Map<string | undefined, HeardWrite>()
  /** The writes with no baseline whose rows may still come. A retry cannot join one, and must not pass for the only attempt. */
  readonly #blind = new Set<HeardWrite>()
  readonly #lateRetries = new LateRetries()

  constructor(parts: IntakeParts) {
    this.#parts = parts
  }

  opened(opened: Numbered<Opened>, resumeAt: HeardWrite['resumeAt']): void {
    const { watcher } = this.#parts
    const write = new HeardWrite(opened, resumeAt, watcher.begin())
    if (watcher.doubt && opened.judge === 'monitor') write.doubts.add(watcher.doubt)
    this.open.set(opened.id, write)
    void this.#follow(write)
  }

  closed(closed: Closed): void {
    const write = this.open.get(closed.id)
    if (write && !write.isClosed) write.close(closed)
  }

  lost(gateway: string): void {
    for (const write of this.open.values())
      if (write.opened.from === gateway && !write.isClosed) write.close(undefined)
  }

  /** Some write went to the app that is not known here, or not from its start. */
  missed(): void {
    for (const write of this.open.values())
      if (write.opened.judge === 'monitor') write.doubts.add(DOUBTS.unheard)
  }

  /** The monitor has just opened. What was sent before may still move rows in the first windows. */
  watched(): void {
    const inFlight = [...this.open.values()].filter(({ isClosed }) => !isClosed)
    const entry = this.#parts.watcher.begin()!
    entry.describe(undefined)
    void this.#linger(entry, Promise.all(inFlight.map(({ closed }) => closed)))
  }

  /** Notes a write that is not judged here, so that a retry of it does not pass for a write of its own. */
  recall({ shown, closed }: HeardWrite, reading: Reading | undefined): void {
    const route = checkedRouteFor(this.#parts.config.routes, reading?.kind)
    const identity = reading?.values && this.#parts.seal.open(reading.values)?.binding?.identity
    if (!route || !identity) return
    shown.intent ??= { route }
    this.#lateRetries.recall(
      route,
      identity,
      closed.then(() => shown.isKnownToClient),
    )
  }

  async #follow(write: HeardWrite): Promise<void> {
    const { opened, entry, shown } = write
    const answered = write.closed.then(() => entry?.answered())
    const reading = opened.reading ?? (await write.closed)?.reading
    const intent: Intent = await this.#intentOf(write, reading).catch(failure)
    shown.intent = intent
    const isOwed = opened.judge !== 'none' && !reading?.isIgnored
    let judged: Judged | undefined
    if (entry && intent.write && opened.judge === 'monitor' && isOwed) {
      if (this.#joins(write, intent)) return
      const conclusion = await this.#lateRetries.conclude(shown, () => this.#judge(write, entry, intent))
      judged = { shown, conclusion }
    } else {
      this.recall(write, reading)
      if (entry) entry.isIgnored = reading?.isIgnored === true
      entry?.describe(intent.write, false)
      void this.#linger(entry, answered, write.doubts.size > 0 ? write : undefined)
      const wasSent = (await write.closed)?.wasUnsent !== true
      if (isOwed && wasSent) judged = await this.#unjudged(write, intent)
    }
    const ids = [write, ...write.retries].map((one) => one.opened.id)
    if (judged) await this.#parts.publish(ids, judged)
    for (const id of ids) this.open.delete(id)
  }

  async #intentOf(write: HeardWrite, reading: Reading | undefined): Promise<Intent> {
    const { config, seal, watcher } = this.#parts
    const { entry, shown, doubts } = write
    const route = checkedRouteFor(config.routes, reading?.kind)
    if (!reading?.values) return { route, problem: reading?.problem }
    const values = seal.open(reading.values)
    if (!values) return { route, problem: DOUBTS.otherKey }
    if (!route) return { problem: DOUBTS.otherCheck }
    Object.assign(shown.first, { path: values.path })
    write.digest = values.binding?.digest
    const isRepeat = doubts.size === 0 && [...this.#blind].some(({ digest }) => digest === write.digest)
    if (isRepeat && write.opened.judge === 'monitor') doubts.add(DOUBTS.repeatsUnjudged)
    if (!entry || !values.binding || doubts.size > 0) return { route, problem: reading.problem }
    const teller = { actor: config.actor, monitor: watcher.monitor!, entry, isSent: true }
    return intentOf({ route, binding: values.binding }, values.origins, teller)
  }

  /** A retry may come through any gateway. */
  #joins(write: HeardWrite, intent: Intent): boolean {
    const [original, entry] = [this.#latest.get(intent.actor), write.entry!]
    // Of two that came together, the later may have been read first.
    if (!original || !isRetry(original.shown, intent) || original.entry!.firstPeriod! > entry.firstPeriod!)
      return false
    original.retries.push(write)
    original.entry!.retried(intent.write)
    void write.closed.then(() => {
      original.shown.attempts.push(...write.shown.attempts)
      original.entry!.answered()
    })
    this.#parts.watcher.monitor!.withdraw(entry)
    return true
  }

  async #judge(write: HeardWrite, entry: PendingWrite, intent: Intent): Promise<ShadowConclusion> {
    const { shown } = write
    const { first, final } = entry
    this.#latest.set(intent.actor, write)
    entry.describe(intent.write)
    if (intent.write!.contract.database?.recheckAfterS)
      void first.then(({ judgment }) => (shown.heldAtFirst = judgment.verdict === 'CONFIRMED'))
    try {
      const found = await Promise.race([final, write.unplaced])
      if ('code' in found) {
        // Its record may lie before its window, and a write that lacks one may take a neighbour's stray row for it.
        entry.waiting = undefined
        entry.describe(undefined)
        void this.#linger(entry, Promise.all(write.retries.map(({ closed }) => closed)), write)
        return uncertain(shown, found, this.open.size > 1)
      }
      // A gateway that is cut off from Kafka lets its writes through, and their rows would look like this one's strays.
      if (found.judgment.verdict === 'REFUTED' && !(await this.#parts.rollCall()))
        write.doubts.add(DOUBTS.unheard)
      const doubts = [write, ...write.retries].flatMap((one) => [...one.doubts])
      if (doubts.length > 0) shown.heldAtFirst = undefined
      return conclusionOf(shown, { ...found, judgment: doubts.reduceRight(doubted, found.judgment) })
    } catch (error) {
      return uncertain(shown, failure(error).problem, false)
    } finally {
      if (this.#latest.get(intent.actor) === write) this.#latest.delete(intent.actor)
    }
  }

  async #unjudged({ opened, shown, doubts }: HeardWrite, intent: Intent): Promise<Judged> {
    const [doubt] = doubts
    const guarded = opened.judge === 'guard' && !doubt ? await this.#parts.guarded(opened.id) : undefined
    const reason = opened.judge === 'guard' ? (doubt ?? DOUBTS.lostSession) : (intent.problem ?? doubt!)
    return guarded ?? { shown, conclusion: uncertain(shown, reason, this.open.size > 1) }
  }

  async #linger(
    entry: PendingWrite | undefined,
    answered: Promise<unknown>,
    blind?: HeardWrite,
  ): Promise<void> {
    if (blind) this.#blind.add(blind)
    await answered
    await sleep(1000 * (this.#parts.config.quietS ?? UNJUDGED_S))
    if (blind) this.#blind.delete(blind)
    entry?.close()
  }
}
