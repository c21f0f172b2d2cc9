import type { Rowid } from './btree-page.js'

const MAX_STEP = 255
const JUMP = 0

/** A compact list of rowids, in the order added. One that is slightly above the previous one takes a single byte. */
export class RowidList implements Iterable<Rowid> {
  #steps = new Uint8Array(16)
  readonly #jumps: Rowid[] = []
  #last: Rowid | undefined
  #length = 0

  get length(): number {
    return this.#length
  }

  push(rowid: Rowid): void {
    if (this.#length === this.#steps.length) {
      const steps = new Uint8Array(2 * this.#length)
      steps.set(this.#steps)
      this.#steps = steps
    }
    const gap = typeof rowid === 'number' && typeof this.#last === 'number' ? rowid - this.#last : JUMP
    const step = gap > 0 && gap <= MAX_STEP ? gap : JUMP
    if (step === JUMP) this.#jumps.push(rowid)
    this.#steps[this.#length++] = step
    this.#last = rowid
  }

  *[Symbol.iterator](): Generator<Rowid> {
    let rowid: Rowid = 0
    let jumps = 0
    for (const step of this.#steps.subarray(0, this.#length)) {
      rowid = step === JUMP ? (this.#jumps[jumps++] ?? 0) : Number(rowid) + step
      yield rowid
    }
  }
}
