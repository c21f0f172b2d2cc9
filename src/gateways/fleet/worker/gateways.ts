import { TIMING } from '../fleet.js'
import type { Beat } from '../messages.js'

interface Known {
  /** The number of its latest message. */
  n: number
  heardAt: number
}

interface RollCall {
  /** By gateway, how many of its beats are still awaited. */
  readonly awaited: Map<string, number>
  readonly end: (isWhole: boolean) => void
}

/** The gateways that write to one topic, and whether they have told of every write. */
export class Gateways {
  readonly #known = new Map<string, Known>()
  readonly #calls = new Set<RollCall>()

  /** Says whether the message is new. */
  heard(gateway: string, n: number): boolean {
    if (n <= (this.#known.get(gateway)?.n ?? 0)) return false
    this.#known.set(gateway, { n, heardAt: performance.now() })
    return true
  }

  beat(gateway: string, { hasMissed, isLast }: Beat): void {
    if (isLast) this.#known.delete(gateway)
    for (const call of this.#calls) {
      const left = isLast ? 0 : (call.awaited.get(gateway) ?? 0) - 1
      if (left > 0) call.awaited.set(gateway, left)
      else call.awaited.delete(gateway)
      if (hasMissed || call.awaited.size === 0) this.#end(call, !hasMissed)
    }
  }

  /**
   * Resolves to whether every write that went to the app before this worker's latest snapshot was in the topic first.
   * A gateway's next beat may be older than that snapshot, but the one after it cannot be.
   */
  rollCall(): Promise<boolean> {
    const awaited = new Map([...this.#known.keys()].map((gateway) => [gateway, 2]))
    return awaited.size === 0
      ? Promise.resolve(true)
      : new Promise((end) => this.#calls.add({ awaited, end }))
  }

  /** The worker could not listen for a while, which is no silence of theirs. */
  excuse(): void {
    for (const known of this.#known.values()) known.heardAt = performance.now()
  }

  /** Forgets the gateways that had been silent for too long by that time, and names them. */
  takeLost(at: number): string[] {
    const lost = [...this.#known].flatMap(([id, { heardAt }]) => (at - heardAt > TIMING.silenceMs ? id : []))
    for (const id of lost) this.#known.delete(id)
    for (const call of this.#calls) if (lost.some((id) => call.awaited.has(id))) this.#end(call, false)
    return lost
  }

  #end(call: RollCall, isWhole: boolean): void {
    this.#calls.delete(call)
    call.end(isWhole)
  }
}
