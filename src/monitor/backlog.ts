import { because, type Reason } from '../model/reason.js'
import type { Clock } from './clock.js'
import type { PendingWrite } from './pending-write.js'
import type { Timeline } from './timeline.js'

/** Beyond this many writes without a verdict, judging has fallen behind the traffic. */
const MAX_WAITING = 5000
/** A write is judged beside all that overlap it, and so keeps them in memory. */
const MAX_OVERTAKEN = 10_000
/** Sharing out a crowd's transactions can cost the square of its size. One write's rows may take as long as they need. */
const CROWD = { writes: 500, seconds: 20 }

const TOO_MANY = behind(`more than ${MAX_WAITING} writes were awaiting a verdict`)
const TOO_SLOW = behind(`one round of judging took over ${CROWD.seconds} s in heavy traffic`)
const OVERTAKEN = because(
  'checker-failed',
  `${MAX_OVERTAKEN} later writes began before it had a verdict, so readback gave it up`,
)

/** The writes that await a verdict. It gives them up where they would let memory or delay grow with the traffic. */
export class Backlog {
  /** Those that are given up stay open in the monitor until the app has answered them. */
  readonly #writes = new Set<PendingWrite>()
  readonly #timeline: Timeline
  readonly #clock: Clock

  constructor(timeline: Timeline, clock: Clock) {
    this.#timeline = timeline
    this.#clock = clock
  }

  add(write: PendingWrite): void {
    if (this.#writes.size >= MAX_WAITING) this.#giveUpAll(TOO_MANY)
    this.#writes.add(write)
  }

  delete(write: PendingWrite): void {
    this.#writes.delete(write)
  }

  giveUpOvertaken(): void {
    for (const write of this.#timeline.writes.slice(0, -MAX_OVERTAKEN))
      if (this.#writes.delete(write)) write.giveUp(OVERTAKEN)
  }

  /** Awaits one round of judging, and gives the backlog up if a crowd makes that too long. */
  async during(judging: Promise<void>): Promise<void> {
    if (this.#timeline.writes.length < CROWD.writes) return judging
    await judging.finally(this.#clock.after(1000 * CROWD.seconds, () => this.#giveUpAll(TOO_SLOW)))
  }

  /** Those in flight go too: judging one of them would mean sharing out the transactions of all the rest. */
  #giveUpAll(reason: Reason): void {
    const writes = [...this.#writes]
    this.#writes.clear()
    for (const write of writes) write.giveUp(reason)
  }
}

function behind(sign: string): Reason {
  return because('checker-failed', `${sign}, so readback gave up all that were open`)
}
