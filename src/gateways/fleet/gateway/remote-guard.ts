import { type IgnoredRoute, pathOf } from '../../../contract/route.js'
import { type Deferred, deferred } from '../../../model/deferred.js'
import { messageOf } from '../../../model/errors.js'
import { because } from '../../../model/reason.js'
import { settlesWithin } from '../../../model/settles-within.js'
import { problemOf } from '../../../monitor/problem-of.js'
import type { Exchange } from '../../../proxy/exchange.js'
import type { Delivery } from '../../guard/deliver.js'
import { answerOf } from '../../guard/guard.js'
import type { GuardParts, HeldRequest } from '../../guard/held-request.js'
import { type AskedWrite, readWrite } from '../../guard/read-write.js'
import { type Answer, type Refusal, refusalAnswer, refusedRequest, stoppedBy } from '../../guard/refusal.js'
import { answerTo } from '../../guard/sender.js'
import type { GuardEvent } from '../../guard/task-state.js'
import type { Attempt } from '../../shadow/shadow-write.js'
import { type Shard, shardOf, TIMING } from '../fleet.js'
import type { Order, Reading } from '../messages.js'
import { outlineOf } from './forwarder.js'
import { KeptAnswers, outlined } from './kept-answers.js'
import type { Link } from './link.js'
import { kindOf, originOf, readingOf, TOO_LARGE, withoutActor } from './reading.js'
import { SessionLine } from './session-line.js'

const NO_WORKER: Refusal = {
  code: 'database-down',
  reason: 'Kafka or the worker that would judge it cannot be reached',
}
const CUT_SHORT = because(
  'not-watched',
  'the guard lost its worker before the verdict on this write',
  'guard',
)
const UNWATCHED = because(
  'not-watched',
  'the guard lost its worker for a while, and nothing saw what moved meanwhile',
  'guard',
)

interface Asking {
  readonly request: HeldRequest
  readonly asked: AskedWrite | IgnoredRoute
  readonly answer: Deferred<Answer>
  isOrdered?: true
  isSent?: true
}

/** A guard whose decisions a worker takes. It keeps the journal, and sends a write only on an order that the journal backs. */
export class RemoteGuard {
  /** The worker can read every database. */
  isReadable = false
  readonly #parts: Pick<GuardParts, 'config' | 'task' | 'state' | 'onRefused'>
  readonly #link: Link
  readonly #home: Shard
  readonly #line: SessionLine
  readonly #answers: KeptAnswers
  readonly #asking = new Map<string, Asking>()
  readonly #started = deferred<string | undefined>()
  readonly #ended = deferred<void>()
  /** How many of the journal's events the session was opened with. */
  #recalled = 0
  #isReady = false
  #isEnding = false

  constructor(parts: Pick<GuardParts, 'config' | 'task' | 'state' | 'onRefused'>, link: Link, home: Shard) {
    this.#parts = parts
    this.#link = link
    this.#home = home
    this.#answers = new KeptAnswers(parts.state)
    this.#line = new SessionLine(link, home, {
      joined: () => this.#recall(),
      ordered: (order) => this.#obey(order),
      lost: (problem) => this.#lose(problem),
    })
  }

  get isHolding(): boolean {
    return [...this.#asking.values()].some(({ isSent }) => isSent)
  }

  get hasWorker(): boolean {
    return this.#isReady && this.#link.answersWithin(TIMING.silenceMs)
  }

  /** Resolves once a worker watches the databases, or to why it will not. */
  async open(): Promise<string | undefined> {
    await this.#line.open()
    return this.#started.promise
  }

  /** Gives the agent's answer. It never rejects. */
  async pass(request: HeldRequest): Promise<Answer> {
    const { config, task, state } = this.#parts
    const { exchange } = request
    const refuse = (refusal: Refusal, kind?: string): Answer =>
      this.refuse(exchange, state.stop ? stoppedBy(state.stop.reason) : refusal, kind)
    try {
      const asked = await readWrite(exchange, request.raw, config.routes, task !== undefined)
      if ('code' in asked) return refuse(asked, asked.kind)
      if ('ignore' in asked && asked.ignore === 'reads') return answerOf(await request.deliver())
      const answer = await this.#ask(request, asked)
      return 'code' in answer ? refuse(answer, routeOf(asked).name) : answer
    } catch (error) {
      return refuse(stoppedBy(this.#stop(`readback failed: ${problemOf(error)}`)))
    }
  }

  refuse(exchange: Pick<Exchange, 'method' | 'url'>, refusal: Refusal, kind?: string): Answer {
    const refused = refusedRequest(this.#parts.config.routes, exchange, refusal, kind)
    this.#record({ is: 'refused', ...refused })
    this.#parts.onRefused?.(refusal, refused.request)
    return refusalAnswer(refusal)
  }

  /** The session was opened before the task started, and lacks the events of that. */
  keepWatch(): void {
    const { events } = this.#parts.state
    for (const event of events.slice(this.#recalled))
      if (event.is === 'judged' || event.is === 'found') this.share(event)
  }

  /** Has the session note an event that the journal holds already. */
  share(event: GuardEvent): void {
    this.#line.call({ is: 'recall', event: outlined(event) })
  }

  async end(): Promise<void> {
    this.#isEnding = true
    if (this.#isReady) {
      this.#line.call({ is: 'end' })
      await this.#ended.promise
    }
    this.close()
  }

  close(): void {
    this.#isReady = false
    this.#line.close()
  }

  async #ask(request: HeldRequest, asked: AskedWrite | IgnoredRoute): Promise<Answer | Refusal> {
    const { actor } = this.#parts.config
    const { seq, method, url, arrivedAt: at, headers } = request.exchange
    const [id, origin] = [`${this.#link.id}-${seq}`, await originOf(actor, headers)]
    if (this.#isEnding) return { code: 'stopped', reason: 'the task has ended' }
    if (!this.hasWorker) return NO_WORKER
    const own =
      'ignore' in asked
        ? undefined
        : { ...asked, route: undefined, binding: withoutActor(asked.binding, actor) }
    const call = {
      is: 'ask' as const,
      id,
      seq,
      at,
      method,
      path: pathOf(url),
      origin,
      kind: kindOf(routeOf(asked)),
      asked: own,
    }
    if (!this.#line.call(call, true)) return { code: 'unreadable-request', reason: TOO_LARGE.text }
    const answer = deferred<Answer>()
    this.#asking.set(id, { request, asked, answer })
    return answer.promise
  }

  #recall(): void {
    const { config, task, state } = this.#parts
    const { events } = state
    this.#recalled = events.length
    for (const event of events) if (event.is !== 'refused') this.share(event)
    this.#line.call({ is: 'start', task, kinds: config.routes.map(kindOf) })
  }

  #obey(order: Order): void {
    switch (order.is) {
      case 'ready':
        this.#isReady = this.isReadable = true
        return this.#started.resolve(undefined)
      case 'beat':
        return void (this.isReadable = order.isReadable)
      case 'record':
        return this.#record(this.#answers.filled(order.event))
      case 'send':
        return void this.#send(order.id).catch((error: unknown) =>
          this.#stop(`readback failed: ${problemOf(error)}`),
        )
      case 'refused':
        return this.#parts.onRefused?.(order.refusal, order.request)
      case 'answer':
        return this.#answer(order.id, this.#answers.fill(order.id, order.answer))
      case 'ended':
        this.#parts.state.stop ??= order.stop
        this.#isReady = false
        return this.#ended.resolve()
    }
  }

  async #send(id: string): Promise<void> {
    const asking = this.#asking.get(id)
    if (!asking || asking.isOrdered) return
    asking.isOrdered = true
    const { config, state } = this.#parts
    const { request, asked } = asking
    const { seq, method, url, arrivedAt: at } = request.exchange
    const attempt: Attempt = { seq, method, path: pathOf(url), arrivedAt: request.arrivedAt }
    const outline = (): ReturnType<typeof outlineOf> => outlineOf(attempt, routeOf(asked), config.routes)
    const isWrite = !('ignore' in asked)
    const { fleet } = this.#link
    // The workers' monitors must know of it too, since it moves rows in other gateways' windows.
    const shards = isWrite ? [...new Set([this.#home, shardOf(fleet, asked.route.contract)])] : fleet.shards
    const reading: Reading = isWrite
      ? await readingOf(asked, attempt.path, [request.exchange], { actor: config.actor, seal: fleet.seal })
      : { isIgnored: true }
    const head = { is: 'opened' as const, id, at, request: { seq, method, path: outline().path }, reading }
    const told = shards.map((shard) =>
      this.#link.tell(shard, { ...head, judge: isWrite && shard === this.#home ? 'guard' : 'none' }),
    )
    const isTold = await settlesWithin(Promise.all(told), TIMING.silenceMs)

    let delivery: Delivery = { error: state.stop?.reason ?? NO_WORKER.reason, wasReached: false }
    if (isTold && this.#asking.has(id) && !state.stop && (!isWrite || state.writes.has(id))) {
      asking.isSent = true
      attempt.releasedAt = performance.now()
      if (isWrite) this.#link.expect(at)
      delivery = await request.deliver()
    }
    const { reply, error } = { reply: undefined, error: undefined, ...delivery }
    Object.assign(attempt, { endedAt: performance.now(), status: reply?.status, reply, error })
    const wasUnsent = 'wasReached' in delivery && !delivery.wasReached
    if (wasUnsent && isWrite && asking.isSent) this.#link.withdraw()
    const requests = [outline()]
    for (const shard of shards)
      void this.#link.tell(shard, {
        is: 'closed',
        id,
        requests,
        wasUnheld: false,
        ...(wasUnsent && { wasUnsent }),
      })
    if (!this.#asking.has(id)) return
    if ('answer' in delivery) this.#answers.keep(id, delivery.answer)
    const outcome =
      'answer' in delivery ? { status: delivery.answer.status, isRefusal: requests[0]!.isRefusal } : delivery
    this.#line.call({ is: 'delivered', id, outcome })
  }

  /** What the session knew and the journal does not is gone, just as when a guard alone is killed. */
  #lose(problem: string | undefined): void {
    const { state } = this.#parts
    if (problem) this.#link.failed(problem)
    if (problem) this.#started.resolve(problem)
    if (!this.#isReady) return
    this.#isReady = false
    for (const [id, { isSent }] of this.#asking)
      if (!isSent && state.writes.has(id)) this.#record({ is: 'withdrawn', id })
    this.#journalled(() => state.interrupt(CUT_SHORT, UNWATCHED))
    for (const [id, { request, asked, isSent }] of this.#asking) {
      const sent = isSent && state.writes.get(id)
      const unknown = answerOf({ error: CUT_SHORT.text, wasReached: true })
      this.#answer(
        id,
        isSent
          ? (sent && answerTo(sent)) || unknown
          : this.refuse(request.exchange, NO_WORKER, routeOf(asked).name),
      )
    }
    if (this.#isEnding) this.#ended.resolve()
  }

  #answer(id: string, answer: Answer): void {
    this.#asking.get(id)?.answer.resolve(answer)
    this.#asking.delete(id)
    if (this.#asking.size === 0) this.#answers.clear()
  }

  #record(event: GuardEvent): void {
    this.#journalled(() => this.#parts.state.record(event))
  }

  #journalled(change: () => void): void {
    try {
      change()
    } catch (error) {
      this.#stop(`the journal could not be written: ${messageOf(error)}`)
    }
  }

  #stop(reason: string): string {
    this.#link.failed(reason)
    return (this.#parts.state.stop ??= { reason }).reason
  }
}

function routeOf(asked: AskedWrite | IgnoredRoute): AskedWrite['route'] | IgnoredRoute {
  return 'ignore' in asked ? asked : asked.route
}
