import { randomBytes } from 'node:crypto'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import type { EvidenceStore } from '../../evidence/evidence-store.js'
import type { Write } from '../../judge/write.js'
import { InputError, messageOf } from '../../model/errors.js'
import type { Period } from '../../model/observation.js'
import { problemOf } from '../../monitor/problem-of.js'
import type { ShadowItem, ShadowSummary } from './shadow-report.js'
import type { Checked } from './checked.js'
import type { ShadowConclusion } from './conclusion.js'
import type { ShadowWrite } from './shadow-write.js'
import type { IntakeEvents } from './intake.js'
import { itemOf, kindOf } from './item.js'
import { EvidenceKeeper } from './keep-evidence.js'
import { keepReceipt } from './keep-receipt.js'
import { causeOf, Outputs } from './outputs.js'
import { invokedEvent, resultEvent } from './review-events.js'

/** Is shown the rows behind the verdicts, and so record values. `episodeLearner` makes one. */
export interface Learner {
  checked(checked: Checked, write: Write | undefined, conclusion: ShadowConclusion): Promise<void>
  /** What moved while no write was open. */
  idle(period: Period): void
}

export interface ShadowOptions {
  readonly config: ShadowConfig
  /** The output folder. */
  readonly out: string
  /** The IP address to listen on; by default 127.0.0.1. Whoever can reach it reaches the app. */
  readonly bind?: string
  /** The most that the reports and logs in `out` may take, with their earlier copies. The oldest are removed. */
  readonly maxMb?: number | undefined
  /** Saves each refuted write as a recording, which holds record values. */
  readonly keepRecordings?: boolean
  /** Keeps each write's request and rows there, for `explain` and the page. The caller closes it. */
  readonly evidence?: EvidenceStore | undefined
  /** Called once for each final verdict, one at a time. One that throws stops nothing. */
  readonly onChecked?: (checked: Checked) => unknown
  readonly learner?: Learner | undefined
  /** A write held when its effects were judged, and awaits its recheck. */
  readonly onProvisional?: (write: { readonly seq: number; readonly name: string }) => unknown
  /** Called once for each distinct entry of the report's `errors`. */
  readonly onError?: (problem: string) => unknown
}

/** Follows each write from its arrival to the files and hooks that its verdict goes to. */
export class Run implements IntakeEvents {
  readonly outputs: Outputs
  readonly #options: ShadowOptions
  readonly #evidence: EvidenceKeeper | undefined
  readonly #id = randomBytes(6).toString('hex')
  /** The writes whose verdict is not yet with the outputs. */
  readonly #pending = new Set<ShadowWrite>()
  #whenNonePending: (() => void) | undefined
  /** The first of them is being filed. */
  readonly #concluded: [ShadowWrite, ShadowConclusion][] = []
  #hooks: Promise<unknown> = Promise.resolve()
  #writesSeen = 0
  #firstWriteAt: number | undefined
  #latestEndAt = -Infinity

  constructor(options: ShadowOptions) {
    this.#options = options
    this.#evidence =
      options.evidence &&
      new EvidenceKeeper(options.evidence, options.config.upstream, (error) =>
        this.failed(`evidence could not be kept: ${causeOf(error)}`),
      )
    this.outputs = new Outputs({
      folder: options.out,
      maxMb: options.maxMb,
      upstream: options.config.upstream,
      onError: (problem) => this.#call(() => options.onError?.(problem)),
      progress: () => ({
        firstWriteAt: this.#firstWriteAt,
        writesSeen: this.#writesSeen,
        pending: this.#pending.size,
        rechecksPending: [...this.#pending].filter(({ heldAtFirst }) => heldAtFirst !== undefined).length,
      }),
    })
  }

  get pendingCount(): number {
    return this.#pending.size
  }

  /** How long ago the latest write ended. It is 0 before the first, and while one is in flight. */
  get idleS(): number {
    const endedAt = [...this.#pending].reduce(
      (latest, one) => Math.max(latest, one.endedAt),
      this.#latestEndAt,
    )
    return Number.isFinite(endedAt) ? (performance.now() - endedAt) / 1000 : 0
  }

  arrived(write: ShadowWrite): void {
    this.#pending.add(write)
    this.#writesSeen++
    this.#firstWriteAt ??= write.arrivedAt
  }

  opened(write: ShadowWrite): void {
    this.outputs.event(invokedEvent(this.idOf(write), write, this.#options.config.routes))
  }

  withdrawn(write: ShadowWrite, asRetry: boolean): void {
    if (!asRetry) this.#writesSeen--
    this.#done(write)
  }

  provisional(write: ShadowWrite): void {
    this.#call(() => this.#options.onProvisional?.({ seq: write.first.seq, name: kindOf(write) }))
  }

  failed(problem: string): void {
    this.outputs.error(problem)
  }

  idle(period: Period): void {
    this.#call(() => this.#options.learner?.idle(period))
  }

  concluded(write: ShadowWrite, conclusion: ShadowConclusion): void {
    this.#latestEndAt = Math.max(this.#latestEndAt, write.endedAt)
    if (this.#concluded.push([write, conclusion]) === 1) void this.#fileAll()
  }

  /** Call it when no more writes can come. */
  async drain(): Promise<void> {
    if (this.#pending.size > 0) await new Promise<void>((resolve) => (this.#whenNonePending = resolve))
    // A learner may still read the database.
    await this.#hooks
  }

  async end(): Promise<ShadowSummary> {
    await this.outputs.flushed()
    await this.#hooks
    return this.outputs.end()
  }

  async #fileAll(): Promise<void> {
    for (; this.#concluded[0]; this.#concluded.shift()) await this.#file(...this.#concluded[0])
  }

  async #file(write: ShadowWrite, conclusion: ShadowConclusion): Promise<void> {
    const { config, out, keepRecordings, learner } = this.#options
    const id = this.idOf(write)
    const unkept =
      (what: string) =>
      (error: unknown): undefined => {
        const isKnown = error instanceof InputError || (error instanceof Error && 'syscall' in error)
        this.failed(isKnown ? `a ${what} could not be kept: ${causeOf(error)}` : problemOf(error))
      }
    const receipt = config.receipts
      ? await keepReceipt(out, id, write, conclusion).catch(unkept('receipt'))
      : undefined
    const recording = keepRecordings
      ? await import('./keep-recording.js')
          .then(({ keepRecording }) => keepRecording(out, id, write, conclusion, config.upstream))
          .catch(unkept('recording'))
      : undefined
    const isKept = await this.#evidence
      ?.keep(id, write, conclusion, this.#concluded.length)
      .then(() => true, unkept("write's evidence"))
    const bare = itemOf(id, write, conclusion, config.routes, isKept)
    const item = { ...bare, evidence: bare.evidence && { ...bare.evidence, receipt, recording } }
    const checked = checkedOf(item, write, conclusion)
    if (learner) this.#call(() => learner.checked(checked, write.intent?.write, conclusion))
    this.outputs.event(resultEvent(id, write, conclusion))
    this.outputs.item(item, conclusion.judgment?.unchecked ?? [], this.#announcement(checked))
    this.#done(write)
  }

  /** It may wait seconds for the reports. Made in `#file`, it would keep the write's rows and request in memory too. */
  #announcement(checked: Checked): () => void {
    return () => this.#call(() => this.#options.onChecked?.(checked))
  }

  #done(write: ShadowWrite): void {
    this.#pending.delete(write)
    if (this.#pending.size === 0) this.#whenNonePending?.()
  }

  #call(hook: () => unknown): void {
    this.#hooks = this.#hooks
      .then(hook)
      .catch((error: unknown) => this.failed(`a hook failed: ${messageOf(error)}`))
  }

  idOf({ first }: ShadowWrite): string {
    return first.id ?? `${this.#id}-${first.seq}`
  }
}

function checkedOf(item: ShadowItem, { intent }: ShadowWrite, { judgment }: ShadowConclusion): Checked {
  const { id, name, final: verdict, reasons, writes, at, overlapped } = item
  const judged = { contract: intent?.route?.contract, actor: intent?.actor, judgment }
  return { id, name, verdict, reasons, writes: writes.length, at, overlapped, item, ...judged }
}
