import { randomBytes } from 'node:crypto'
import { type Shard, TIMING } from '../fleet.js'
import {
  type Call,
  MAX_BYTES,
  type Order,
  parseMessage,
  SCHEMAS,
  type Numbered,
  type WorkerNews,
} from '../messages.js'
import type { Link } from './link.js'

/** A worker that is taking a database over does not answer a guard. */
const REJOIN_MS = 2000

export interface LineEvents {
  /** A worker has opened a session, which knows nothing yet. */
  joined(): void
  ordered(order: Order): void
  /** No further order of that session will be heard. A `problem` will not pass by itself. */
  lost(problem: string | undefined): void
}

/** A guard's line to one session on one worker at a time. It asks for another whenever it has none. */
export class SessionLine {
  readonly #link: Link
  readonly #shard: Shard
  readonly #events: LineEvents
  #session: string | undefined
  /** What the answer to the latest request for a session must repeat. */
  #proof = ''
  #heardAt = -Infinity
  /** The number of the session's latest order. */
  #n = 0
  #timer: NodeJS.Timeout | undefined

  constructor(link: Link, shard: Shard, events: LineEvents) {
    this.#link = link
    this.#shard = shard
    this.#events = events
  }

  async open(): Promise<void> {
    await this.#link.follow(this.#shard.orders, (value) => {
      const news = value.includes(this.#link.id)
        ? parseMessage<Numbered<WorkerNews>>(SCHEMAS.orders, value)
        : undefined
      if (news?.to === this.#link.id) this.#hear(news)
    })
    this.#timer = setInterval(() => this.#keepUp(), TIMING.retryMs)
    this.#keepUp()
  }

  /** Says whether it was small enough to send. */
  call(call: Call, isBounded = false): boolean {
    const sealed = this.#link.fleet.seal.close(call)
    if (isBounded && sealed.length > MAX_BYTES) return false
    if (this.#session) void this.#link.tell(this.#shard, { is: 'call', session: this.#session, call: sealed })
    return true
  }

  close(): void {
    clearInterval(this.#timer)
    this.#session = undefined
    this.#proof = ''
  }

  #keepUp(): void {
    const silentMs = performance.now() - this.#heardAt
    if (this.#session && silentMs > TIMING.silenceMs) this.#lose(undefined)
    if (this.#session || silentMs < REJOIN_MS || !this.#link.answersWithin(REJOIN_MS, [this.#shard])) return
    this.#heardAt = performance.now()
    this.#proof = randomBytes(8).toString('hex')
    void this.#link.tell(this.#shard, { is: 'join', proof: this.#link.fleet.seal.close(this.#proof) })
  }

  #hear(news: Numbered<WorkerNews>): void {
    if (news.is === 'joined' && !this.#session && news.proof === this.#proof) {
      ;[this.#session, this.#proof, this.#n, this.#heardAt] = [news.session, '', news.n, performance.now()]
      return this.#events.joined()
    }
    if (news.is === 'dropped' && news.session === (this.#session ?? '')) return this.#lose(news.problem)
    if (news.is !== 'order' || news.session !== this.#session || news.n <= this.#n) return
    ;[this.#n, this.#heardAt] = [news.n, performance.now()]
    const order = this.#link.fleet.seal.open(news.order)
    if (order) this.#events.ordered(order)
    else this.#lose('its worker seals with a key that it lacks')
  }

  #lose(problem: string | undefined): void {
    this.#session = undefined
    this.#events.lost(problem)
  }
}
