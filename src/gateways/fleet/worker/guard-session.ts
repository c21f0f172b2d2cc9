import type { ShadowConfig } from '../../../contract/shadow-config.js'
import { type Deferred, deferred } from '../../../model/deferred.js'
import { InputError } from '../../../model/errors.js'
import { problemOf } from '../../../monitor/problem-of.js'
import { NO_BODY } from '../../../proxy/body-copy.js'
import type { Delivery } from '../../guard/deliver.js'
import { Guard } from '../../guard/guard.js'
import type { GuardParts, HeldRequest } from '../../guard/held-request.js'
import type { AskedWrite } from '../../guard/read-write.js'
import { TaskState } from '../../guard/task-state.js'
import { closeMonitors, openGuardMonitors, type Watched } from '../../shadow/open-monitors.js'
import type { Run } from '../../shadow/run.js'
import { ShadowWrite } from '../../shadow/shadow-write.js'
import type { Fleet } from '../fleet.js'
import { type Call, KEPT_HEADER, type Order } from '../messages.js'
import { replyOutline, routeFor } from './heard-write.js'
import type { Judged } from './remote-intake.js'

export interface SessionParts {
  readonly fleet: Fleet
  readonly config: ShadowConfig
  readonly out: string
  readonly run: Pick<Run, 'failed'>
}

interface Line {
  /** The gateway's id. */
  readonly guard: string
  readonly order: (order: Order) => void
  /** Ends the session, for a cause that will not pass by itself. */
  readonly refuse: (problem: string) => unknown
}

const GONE: Delivery = { error: 'the guard and its worker lost each other', wasReached: true }

/**
 * Decides for one guard of a fleet, with the class and the monitors that a guard alone would have. The app, its answers
 * and the journal stay with the gateway, which sends a write when it is ordered to.
 */
export class GuardSession {
  readonly #parts: SessionParts
  readonly #line: Line
  readonly #state = TaskState.mirror((event) => this.#line.order({ is: 'record', event }))
  readonly #deliveries = new Map<string, Deferred<Delivery>>()
  readonly #verdicts = new Map<string, Deferred<Judged | undefined>>()
  #starting: Promise<void> | undefined
  #running: { guard: Guard; watched: readonly Watched[] } | undefined
  #isClosed = false

  constructor(parts: SessionParts, line: Line) {
    this.#parts = parts
    this.#line = line
  }

  beat(): void {
    this.#line.order({
      is: 'beat',
      isReadable: this.#running?.watched.every(({ monitor }) => monitor.isSound) ?? false,
    })
  }

  /** Undefined for a write that is not this session's. Ask once. */
  verdictOf(id: string): Promise<Judged | undefined> | undefined {
    return this.#verdicts.get(id)?.promise.finally(() => this.#verdicts.delete(id))
  }

  hear(call: Call): void {
    this.#obey(call).catch((error: unknown) =>
      this.#line.refuse(error instanceof InputError ? `${error.message}. ${error.hint}` : problemOf(error)),
    )
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const delivery of this.#deliveries.values()) delivery.resolve(GONE)
    await this.#starting?.catch(() => undefined)
    await this.#running?.guard.end().catch(() => undefined)
    for (const verdict of this.#verdicts.values()) verdict.resolve(undefined)
    await closeMonitors(this.#running?.watched ?? [])
  }

  async #obey(call: Call): Promise<void> {
    if (call.is === 'recall') return this.#state.recall(call.event)
    if (call.is === 'start') return (this.#starting = this.#start(call))
    const { guard } = this.#running!
    switch (call.is) {
      case 'ask': {
        const { body, ...head } = await guard.pass(this.#requestOf(call))
        return this.#line.order({ is: 'answer', id: call.id, answer: { ...head, body: body.toString() } })
      }
      case 'delivered': {
        const { id, outcome } = call
        if ('error' in outcome) return this.#deliveries.get(id)?.resolve(outcome)
        const answer = { status: outcome.status, headers: [KEPT_HEADER, id], body: NO_BODY.bytes }
        return this.#deliveries
          .get(id)
          ?.resolve({ reply: replyOutline(outcome.status, outcome.isRefusal), answer })
      }
      case 'end':
        await guard.end()
        return this.#line.order({ is: 'ended', stop: this.#state.stop })
    }
  }

  async #start({ task, kinds }: Call & { is: 'start' }): Promise<void> {
    const { config, out, run } = this.#parts
    const unknown = kinds.find((kind) => !routeFor(config.routes, kind))
    if (unknown)
      throw new InputError(
        'fleet-differs',
        `its worker has another version of the kind "${unknown.name}"`,
        'Give both the same checks.',
      )
    const watched = await openGuardMonitors(config, (problem) => run.failed(problem))
    const onRefused: GuardParts['onRefused'] = (refusal, request) =>
      this.#line.order({ is: 'refused', refusal, request })
    const guard = new Guard({
      config,
      task,
      state: this.#state,
      watched,
      out,
      run: this.#outlet(),
      onRefused,
    })
    this.#running = { guard, watched }
    guard.keepWatch()
    this.#line.order({ is: 'ready' })
  }

  #outlet(): GuardParts['run'] {
    const idOf = (seq: number): string => `${this.#line.guard}-${seq}`
    return {
      idOf: ({ first }) => idOf(first.seq),
      arrived() {},
      opened() {},
      failed: (problem) => this.#parts.run.failed(problem),
      concluded: ({ first, arrivedAt, entries, intent }, conclusion) => {
        const id = idOf(first.seq)
        const shown = Object.assign(
          new ShadowWrite({ ...first, id, exchange: undefined }, arrivedAt, entries),
          { intent },
        )
        this.#verdicts.get(id)?.resolve({ shown, conclusion })
      },
    }
  }

  #requestOf({ id, seq, at, method, path, origin, kind, asked }: Call & { is: 'ask' }): HeldRequest {
    const route = routeFor(this.#parts.config.routes, kind)!
    const [body, ended] = [Promise.resolve(NO_BODY), Promise.resolve({})]
    return {
      exchange: { seq, arrivedAt: at, method, url: path, ...origin, body, ended },
      raw: { url: path, rawHeaders: [], body: NO_BODY.bytes },
      arrivedAt: performance.now(),
      asked: 'ignore' in route ? route : ({ ...asked, route } as AskedWrite),
      deliver: async () => {
        if (this.#isClosed) return { ...GONE, wasReached: false }
        const delivery = deferred<Delivery>()
        this.#deliveries.set(id, delivery)
        if (asked) this.#verdicts.set(id, deferred())
        this.#line.order({ is: 'send', id })
        return delivery.promise.finally(() => this.#deliveries.delete(id))
      },
    }
  }
}
