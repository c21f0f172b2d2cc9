import type { Call } from './purpose.js'

interface Sightings {
  times: number
  /** How many of them moved nothing. */
  quiet: number
  lateS: number
  lateTables: readonly string[]
}

const UNSEEN: Sightings = { times: 0, quiet: 0, lateS: 0, lateTables: [] }
const MARGIN_S = 0.5

/** How long the next write must wait for an earlier one's late rows: in full at first, and then only where there were any. */
export class Pace {
  readonly #settleS: number
  readonly #seen = new Map<string, Sightings>()
  #hasLateRows = false

  constructor(settleS: number) {
    this.#settleS = settleS
  }

  /** `moved` are the tables in which this write has had late rows so far. */
  waitS({ shape }: Call, moved: readonly string[]): number {
    const { times, lateS, lateTables } = this.#seen.get(shape) ?? UNSEEN
    const inFull = Math.max(this.#settleS, lateS > this.#settleS ? lateS + 3 * MARGIN_S : 0)
    // Where some writes have late rows, one sighting is too little: a notification may need a second user.
    if (times < (this.#hasLateRows ? 2 : 1)) return inFull
    if (lateS === 0) return 0
    // A queue that works in batches may take longer than it ever did, so only the rows themselves end the wait early.
    const areIn = lateTables.length > 0 && lateTables.every((table) => moved.includes(table))
    return areIn ? Math.min(inFull, lateS + MARGIN_S) : inFull
  }

  /** How often such a request has been seen, if it never moved anything. */
  quietTimes({ shape }: Call): number {
    const { times, quiet } = this.#seen.get(shape) ?? UNSEEN
    return quiet === times ? quiet : 0
  }

  note({ shape }: Call, hasMoved: boolean, late: Pick<Sightings, 'lateS' | 'lateTables'>): void {
    const { times, quiet, lateS, lateTables } = this.#seen.get(shape) ?? UNSEEN
    this.#seen.set(shape, {
      times: times + 1,
      quiet: quiet + Number(!hasMoved),
      lateS: Math.max(lateS, late.lateS),
      lateTables: [...new Set([...lateTables, ...late.lateTables])],
    })
    this.#hasLateRows ||= late.lateS > 0
  }
}
