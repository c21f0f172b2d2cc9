import { Mutex } from '../../model/mutex.js'
import { because, type Reason } from '../../model/reason.js'
import { problemOf } from '../../monitor/problem-of.js'
import type { PendingWrite } from '../../monitor/pending-write.js'
import { hasSurfaces, readSurfaces } from '../../monitor/read-surfaces.js'
import type { Exchange } from '../../proxy/exchange.js'
import { intentOf } from '../shadow/intent.js'
import type { Watched } from '../shadow/open-monitors.js'
import { BetweenWrites } from './between-writes.js'
import type { Delivery } from './deliver.js'
import type { GuardParts, HeldRequest } from './held-request.js'
import { matchTask } from './match-task.js'
import { type AskedWrite, readWrite } from './read-write.js'
import { type Answer, jsonAnswer, type Refusal, refusalAnswer, refusedRequest, stoppedBy } from './refusal.js'
import { Repeats } from './repeats.js'
import { type Admitted, answerTo, Sender } from './sender.js'
import { unknownBeforeSending } from './unknown-values.js'

/** A busy log may be overwritten within a second. */
const LOG_POLL_MS = 250
const SCAN_POLL_MS = 10_000

/** Decides, for one write at a time, whether the app may see it. */
export class Guard {
  readonly #parts: GuardParts
  readonly #sender: Sender
  readonly #repeats: Repeats
  readonly #turns = new Mutex()
  readonly #between = new Map<Watched, BetweenWrites>()
  #timer: NodeJS.Timeout | undefined
  #isEnding = false

  constructor(parts: GuardParts) {
    this.#parts = parts
    this.#sender = new Sender(parts)
    this.#repeats = new Repeats(parts)
    for (const one of parts.watched.filter(({ database }) => database)) {
      const between = new BetweenWrites(one.monitor, one.contracts, (finding) =>
        this.#sender.record({ is: 'found', ...finding }),
      )
      const actor = parts.task?.actor ?? parts.config.actor
      if (typeof actor === 'string') between.meet(actor)
      this.#between.set(one, between)
    }
  }

  /** The agent is waiting for a verdict. */
  get isHolding(): boolean {
    return this.#sender.isHolding
  }

  /** Gives the agent's answer. It never rejects. */
  pass(request: HeldRequest): Promise<Answer> {
    return this.#route(request).catch((error: unknown) => {
      const reason = `readback failed: ${problemOf(error)}`
      this.#parts.run.failed(reason)
      this.#parts.state.stop ??= { reason }
      return jsonAnswer(409, { error: `${reason}. Do not retry. Tell your operator.`, code: 'stopped' })
    })
  }

  refuse(exchange: Pick<Exchange, 'method' | 'url'>, refusal: Refusal, kind?: string): Answer {
    const refused = refusedRequest(this.#parts.config.routes, exchange, refusal, kind)
    this.#sender.record({ is: 'refused', ...refused })
    this.#parts.onRefused?.(refusal, refused.request)
    return refusalAnswer(refusal)
  }

  /** Awaits every verdict, and then looks at the database for the last time. */
  end(): Promise<void> {
    this.#isEnding = true
    clearTimeout(this.#timer)
    return this.#turns.take(async () => {
      await this.#sender.settled()
      const problem = await this.#lookAround()
      const doubt = (cause: Reason): void =>
        this.#sender.record({ is: 'found', verdict: 'INDETERMINATE', causes: [cause] })
      if (problem !== undefined) doubt(because('unreadable', `at the end, ${problem}`))
      // A task that lacks a write fails in any case.
      const { task, state } = this.#parts
      const mayBeDone = (task?.entries ?? []).every(({ min }, at) => state.timesSent(at) >= min)
      for (const between of mayBeDone ? this.#between.values() : []) if (between.doubt) doubt(between.doubt)
    })
  }

  async #route(request: HeldRequest): Promise<Answer> {
    const { config, task } = this.#parts
    const asked =
      request.asked ?? (await readWrite(request.exchange, request.raw, config.routes, task !== undefined))
    if ('code' in asked) return this.refuse(request.exchange, this.#stopped() ?? asked, asked.kind)
    if (!('ignore' in asked)) return this.#turns.take(() => this.#pass(request, asked))
    if (asked.ignore === 'reads') return answerOf(await request.deliver())
    return this.#turns.take(() => this.#passUnjudged(request, asked.name))
  }

  async #pass(request: HeldRequest, asked: AskedWrite): Promise<Answer> {
    const { state } = this.#parts
    const stopped = this.#stopped()
    const cause = state.writes.get(state.stop?.writeId ?? '')
    if (cause?.digest === asked.digest) return answerTo(cause)!
    if (stopped) return this.refuse(request.exchange, stopped, asked.route.name)
    const home = this.#parts.watched.find(({ contracts }) => contracts.includes(asked.route.contract))!
    // Only a log tells one write's rows from those of the write before.
    if (!home.monitor.feed.capabilities.transactions || home.contracts.some(hasSurfaces))
      await this.#sender.settled()

    // `keepWatch` has just looked for what leaves no trace in the log, and any more of that shows in this write's window.
    const pending = home.monitor.begin('logged')
    let found: Admitted | Refusal | Answer | undefined
    try {
      found = await this.#admit(request, asked, home, pending)
    } finally {
      if (!found || !('pending' in found)) home.monitor.withdraw(pending)
    }
    if ('code' in found) return this.refuse(request.exchange, found, asked.route.name)
    if (!('pending' in found)) return found
    this.#repeats.sending(asked, found.actor)
    const sent = await this.#sender.send(request, found, this.#between.get(home))
    return 'code' in sent ? this.refuse(request.exchange, sent, asked.route.name) : sent
  }

  /** All that must be known before the write is sent. A repeat gets its first answer here. */
  async #admit(
    { exchange, arrivedAt }: HeldRequest,
    asked: AskedWrite,
    home: Watched,
    pending: PendingWrite,
  ): Promise<Admitted | Refusal | Answer> {
    const { config, task, state } = this.#parts
    await pending.ready
    if (pending.baselineError) return { code: 'database-down', reason: problemOf(pending.baselineError) }
    const intent = await intentOf(asked, [exchange], {
      actor: config.actor,
      monitor: home.monitor,
      entry: pending,
      isSent: false,
    })
    const { write, actor = '' } = intent
    if (!write) return { code: 'wrong-actor', reason: intent.problem!.text }
    if (task?.actor !== undefined && actor !== task.actor)
      return { code: 'wrong-actor', reason: "it comes from another account than the task's" }
    if (actor !== '') for (const between of this.#between.values()) between.meet(actor)
    await this.#between.get(home)?.catchUp(pending.firstPeriod! - 1)
    const stopped = this.#stopped()
    if (stopped) return stopped

    const twin = this.#sender.twinOf(`${actor} ${asked.digest}`, arrivedAt)
    if (twin?.refusal) return twin.refusal
    const entry = task && matchTask(task, asked, state)
    const repeat = this.#repeats.answer(asked, actor, typeof entry === 'number' && !twin ? entry : undefined)
    if (repeat) return repeat
    if (typeof entry === 'object') return entry
    const [unknown] = await unknownBeforeSending(write, pending.baseline!)
    if (unknown) return { code: 'unknown-value', reason: `its check does not know it: ${unknown.text}` }

    pending.surfacesBefore = await readSurfaces(write)
    const gap = Object.values(pending.surfacesBefore).find((rows) => 'gap' in rows)
    if (gap) return { code: 'database-down', reason: `the record could not be read: ${gap.gap}` }
    const { digest } = asked
    const hasSecrets = asked.secretsDigest !== undefined
    return (
      this.#stopped() ?? { pending, intent, write, actor, entry, digest, hasSecrets, monitor: home.monitor }
    )
  }

  /** A route with `ignore: true`, such as a sign-in, gets no verdict. It may move anything but a kind's records. */
  async #passUnjudged(request: HeldRequest, kind: string): Promise<Answer> {
    await this.#sender.settled()
    const problem = await this.#lookAround()
    const refusal =
      this.#stopped() ??
      (problem === undefined ? undefined : { code: 'database-down' as const, reason: problem })
    if (refusal) return this.refuse(request.exchange, refusal, kind)
    const delivery = await request.deliver()
    await this.#lookAround(true)
    return answerOf(delivery)
  }

  /** Judges all that has moved by now outside the writes. Says why, if a database could not be read. */
  async #lookAround(isSigningIn = false): Promise<string | undefined> {
    let problem: string | undefined
    for (const [{ monitor }, between] of this.#between) {
      await monitor.snapshot().catch((error: unknown) => (problem = problemOf(error)))
      await between.catchUp(monitor.lastPeriod, isSigningIn)
    }
    return problem
  }

  /** Looks at the database now and then, so that late damage stops the guard before the next write. */
  keepWatch(): void {
    const waits = [...this.#between.keys()].map(({ monitor }) =>
      monitor.feed.capabilities.transactions ? LOG_POLL_MS : Math.max(SCAN_POLL_MS, 10 * monitor.scanMs),
    )
    if (this.#isEnding || waits.length === 0) return
    this.#timer = setTimeout(
      () => {
        void this.#turns
          .take(() => this.#lookAround())
          .catch((error: unknown) => this.#parts.run.failed(problemOf(error)))
          .then(() => this.keepWatch())
      },
      Math.min(...waits),
    )
  }

  #stopped(): Refusal | undefined {
    const { stop } = this.#parts.state
    if (stop) return stoppedBy(stop.reason)
    return this.#isEnding ? { code: 'stopped', reason: 'the task has ended' } : undefined
  }
}

export function answerOf(delivery: Delivery): Answer {
  return 'answer' in delivery ? delivery.answer : jsonAnswer(502, { error: `readback: ${delivery.error}` })
}
