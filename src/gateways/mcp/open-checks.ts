import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import type { Write } from '../../judge/judge.js'
import { InputError, messageOf } from '../../model/errors.js'
import { because } from '../../model/reason.js'
import { type Check, holdCheck } from '../../monitor/check.js'
import { writeReceipt } from '../../monitor/receipt.js'
import { type Result, type RunOptions, undecidedResult } from '../../monitor/result.js'

export interface OpenChecksOptions {
  /** Each check's receipt goes into a folder of its own under this one. */
  readonly out?: string
  readonly maxOpen: number
  readonly expireS: number
  readonly onProblem: (problem: string) => void
}

interface Entry {
  readonly id: string
  readonly write: Write
  readonly run: RunOptions
  readonly check: Promise<Check>
  timer?: NodeJS.Timeout
  verdict?: Promise<Result>
}

export interface CheckAnswer {
  readonly result: Result
  /** An earlier call was answered with it too. */
  readonly repeated: boolean
}

/**
 * The checks that an agent has opened. Each is judged once. A client may time out and never say so, as the
 * Python SDK does, so a verdict can be asked for again until its contract's next check opens, or it expires.
 */
export class OpenChecks {
  readonly #options: OpenChecksOptions
  readonly #entries = new Map<string, Entry>()
  readonly #answered = new Map<Contract, { id: string; result: Result; until: number }>()
  readonly #expiring = new Set<Promise<void>>()

  constructor(options: OpenChecksOptions) {
    this.#options = options
  }

  async open(write: Write): Promise<{ readonly id: string; readonly expiresInS: number }> {
    this.#requireRoom(write)
    this.#answered.delete(write.contract)
    const id = randomUUID()
    const run: RunOptions = { provenance: { executorKind: 'agent', executionId: id } }
    // The place is taken before anything is awaited, since calls may come at once.
    const entry: Entry = { id, write, run, check: holdCheck(write, run) }
    this.#entries.set(id, entry)
    try {
      const check = await entry.check
      if (!check.ready) {
        const { reasons } = await this.#keep(id, await check.finish())
        const hint = 'Do not make the write: it could not be checked.'
        throw new InputError('check-not-opened', reasons.join('; '), hint)
      }
    } catch (error) {
      this.#entries.delete(id)
      throw error
    }
    const expiresInS = Math.min(this.#options.expireS, write.contract.maxExecutionWindowS)
    entry.timer = setTimeout(() => this.#expire(entry, expiresInS), 1000 * expiresInS).unref()
    return { id, expiresInS }
  }

  /** If the caller says that it has stopped waiting, the check stays open for its next call. */
  async verdict(id: string, caller: AbortSignal): Promise<CheckAnswer> {
    const entry = this.#entries.get(id)
    if (!entry) return { result: this.#earlierVerdict(id), repeated: true }
    entry.verdict ??= entry.check.then((check) => check.finish()).then((result) => this.#keep(id, result))
    try {
      const result = await entry.verdict
      const until = performance.now() + 1000 * this.#options.expireS
      this.#answered.set(entry.write.contract, { id, result, until })
      return { result, repeated: false }
    } finally {
      if (!caller.aborted) this.#forget(entry)
    }
  }

  async close(): Promise<void> {
    const reason = 'the server stopped before the check had a verdict'
    const stopping = [...this.#entries.values()].map((entry) => this.#abandon(entry, reason))
    await Promise.all([...stopping, ...this.#expiring])
  }

  #earlierVerdict(id: string): Result {
    const earlier = [...this.#answered.values()].find((one) => one.id === id)
    if (earlier && performance.now() < earlier.until) return earlier.result
    const problem = 'no check with this id is open: a later one took its place, it expired, or it never was'
    throw new InputError('check-not-open', problem, 'Open a new check before each write.')
  }

  #requireRoom({ contract }: Write): void {
    // With two, one write could earn two receipts, or be tried against two sets of params.
    const twin = [...this.#entries.values()].find(({ write }) => write.contract === contract)
    if (twin) {
      const problem = `this contract already has an open check, ${twin.id}`
      throw new InputError('check-already-open', problem, 'Get its verdict first.')
    }
    if (this.#entries.size < this.#options.maxOpen) return
    const problem = `no more than ${this.#options.maxOpen} checks can be open`
    throw new InputError('too-many-checks', problem, 'Get the verdict of one of them first.')
  }

  #expire(entry: Entry, afterS: number): void {
    const forget = (): void => this.#forget(entry)
    if (entry.verdict) return void entry.verdict.then(forget, forget)
    const expiring = this.#abandon(entry, `the check expired: no verdict was asked for within ${afterS} s`)
    this.#expiring.add(expiring)
    void expiring.then(() => this.#expiring.delete(expiring))
  }

  /** It leaves a receipt too, so that a write cannot be hidden by never asking for its verdict. */
  async #abandon(entry: Entry, reason: string): Promise<void> {
    this.#forget(entry)
    const check = await entry.check.catch(() => undefined)
    if (!check?.ready) return
    await check.close().catch((error: unknown) => this.#options.onProblem(messageOf(error)))
    if (await entry.verdict?.catch(() => undefined)) return
    await this.#keep(entry.id, undecidedResult(entry.write, because('no-baseline', reason), entry.run))
  }

  #forget({ id, timer }: Entry): void {
    clearTimeout(timer)
    this.#entries.delete(id)
  }

  /** The write has been made: its verdict must not be lost with the receipt. */
  async #keep(id: string, result: Result): Promise<Result> {
    const { out, onProblem } = this.#options
    if (out) await writeReceipt(join(out, id), result).catch((error: unknown) => onProblem(messageOf(error)))
    return result
  }
}
