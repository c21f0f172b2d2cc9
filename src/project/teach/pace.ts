import type { Call } from './purpose.js'

interface Sightings {
  times: number
  /** How many of them moved nothing. */
  quiet: number
  lateS: number
}

const MARGIN_S = 0.5

/** How long the next write must wait for an earlier one's late rows: in full at first, and then only where there were any. */
export class Pace {
  readonly settleS: number
  readonly #seen = new Map<string, Sightings>()
  #hasLateRows = false

  constructor(settleS: number) {
    this.settleS = settleS
  }

  waitS(call: Call): number {
    const { times = 0, lateS = 0 } = this.#seen.get(call.shape) ?? {}
    if (call.soundsLikeSignIn) return 0
    if (lateS > this.settleS) return lateS + 3 * MARGIN_S
    // Where some writes have late rows, one sighting is too little: a notification may need a second user.
    if (times < (this.#hasLateRows ? 2 : 1)) return this.settleS
    return lateS > 0 ? Math.min(this.settleS, 2 * lateS + MARGIN_S) : 0
  }

  /** How often such a request has been seen, if it never moved anything. */
  quietTimes({ shape }: Call): number {
    const { times = 0, quiet = 0 } = this.#seen.get(shape) ?? {}
    return quiet === times ? quiet : 0
  }

  note({ shape }: Call, hasMoved: boolean, lateS: number): void {
    const seen = this.#seen.get(shape) ?? { times: 0, quiet: 0, lateS: 0 }
    this.#seen.set(shape, {
      times: seen.times + 1,
      quiet: seen.quiet + Number(!hasMoved),
      lateS: Math.max(seen.lateS, lateS),
    })
    this.#hasLateRows ||= lateS > 0
  }
}
