import { randomBytes } from 'node:crypto'
import { settlesWithin } from '../../../model/settles-within.js'
import { type Shard, TIMING } from '../fleet.js'
import { Outbox } from '../kafka/outbox.js'
import { type Call, SCHEMAS, type WorkerNews } from '../messages.js'
import { KEY_VARIABLE, type Sealed } from '../seal.js'
import { GuardSession, type SessionParts } from './guard-session.js'
import type { Judged } from './remote-intake.js'

/** The sessions of the guards that use one database's topics. Each guard has at most one. */
export class Sessions {
  readonly #parts: SessionParts
  readonly #orders: Outbox<WorkerNews>
  readonly #byGuard = new Map<string, { readonly id: string; readonly session: GuardSession }>()
  readonly #ending = new Set<Promise<void>>()
  #beating: NodeJS.Timeout | undefined

  constructor(parts: SessionParts, shard: Shard) {
    this.#parts = parts
    this.#orders = new Outbox({
      kafka: parts.fleet.kafka,
      topic: shard.orders,
      schema: SCHEMAS.orders,
      from: randomBytes(6).toString('hex'),
      onProblem: (problem) => parts.run.failed(problem),
    })
  }

  /** Until then the worker is reading what was meant for its predecessor. */
  open(): void {
    this.#beating = setInterval(() => {
      if (this.#orders.bytes === 0) for (const { session } of this.#byGuard.values()) session.beat()
    }, TIMING.beatMs)
  }

  join(to: string, sealed: Sealed<string>): void {
    if (!this.#beating) return
    const { seal } = this.#parts.fleet
    const [id, proof] = [randomBytes(8).toString('hex'), seal.open(sealed)]
    if (proof === undefined)
      return void this.#orders.send({
        is: 'dropped',
        to,
        session: '',
        problem: `its worker has another ${KEY_VARIABLE}`,
      })
    this.drop(to)
    const session = new GuardSession(this.#parts, {
      guard: to,
      order: (order) => void this.#orders.send({ is: 'order', to, session: id, order: seal.close(order) }),
      refuse: (problem) => this.#byGuard.get(to)?.id === id && this.drop(to, problem),
    })
    this.#byGuard.set(to, { id, session })
    void this.#orders.send({ is: 'joined', to, session: id, proof })
  }

  call(from: string, id: string, sealed: Sealed<Call>): void {
    const known = this.#byGuard.get(from)
    const call = known?.id === id ? this.#parts.fleet.seal.open(sealed) : undefined
    if (call) known!.session.hear(call)
    else if (this.#beating) void this.#orders.send({ is: 'dropped', to: from, session: id })
  }

  async verdictOf(write: string): Promise<Judged | undefined> {
    return [...this.#byGuard.values()]
      .map(({ session }) => session.verdictOf(write))
      .find((one) => one !== undefined)
  }

  drop(guard: string, problem?: string): void {
    const known = this.#byGuard.get(guard)
    if (!known) return
    this.#byGuard.delete(guard)
    const told = this.#orders.send({ is: 'dropped', to: guard, session: known.id, problem })
    const ending = Promise.all([settlesWithin(told, TIMING.beatMs), known.session.close()]).then(
      () => void this.#ending.delete(ending),
    )
    this.#ending.add(ending)
  }

  async close(): Promise<void> {
    clearInterval(this.#beating)
    this.#beating = undefined
    for (const guard of this.#byGuard.keys()) this.drop(guard)
    await settlesWithin(Promise.all(this.#ending), TIMING.silenceMs)
    await this.#orders.close()
  }
}
