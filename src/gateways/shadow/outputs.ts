import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import { removeEarlier } from '../../files/keep-earlier.js'
import { keepOutOfGit } from '../../files/keep-out-of-git.js'
import { InputError, messageOf } from '../../model/errors.js'
import { SHADOW_REPORT_VERSION, type ShadowItem, type ShadowSummary } from './shadow-report.js'
import { ShadowTally } from './shadow-tally.js'
import { REPORT_FILES, ReportFiles } from './report-files.js'
import { appendEvents } from './review-events.js'
import { settlesWithin } from '../../model/settles-within.js'

export interface Progress {
  readonly firstWriteAt: number | undefined
  readonly writesSeen: number
  readonly pending: number
  readonly rechecksPending: number
}

export interface OutputsOptions {
  readonly folder: string
  readonly maxMb: number | undefined
  readonly upstream: string
  readonly progress: () => Progress
  readonly onError: (problem: string) => void
}

const EVENTS_FILE = 'events.jsonl'
const SHARES = 8
const MAX_ERRORS = 50
const RETRY_MS = 1000
const REST_MS = 200
/** Long reports are written whole too, so they get only this share of the time. */
const REPORTS_SHARE = 0.05

/** The output folder. A verdict is announced once the journal holds it, so that none that was seen is lost to a crash. */
export class Outputs {
  readonly files: ReportFiles
  readonly #options: OutputsOptions
  readonly #tally = new ShadowTally(Date.now())
  readonly #errors = new Set<string>()
  readonly #events: string[] = []
  readonly #items: { item: ShadowItem; unchecked: readonly string[] }[] = []
  readonly #announcements: (() => void)[] = []
  #flushing: Promise<void> | undefined
  #hurry: (() => void) | undefined
  #isEnding = false
  /** The last attempt to write failed, so that the reports may lack verdicts. */
  #isBehind = false
  /** The journal holds verdicts that the reports lack, and they are not written again before `#reportsDueAt`. */
  #areReportsOld = false
  #reportsDueAt = 0

  constructor(options: OutputsOptions) {
    this.#options = options
    this.files = new ReportFiles(options.folder)
  }

  /** Throws `InputError` if the folder cannot be written. */
  async begin(): Promise<void> {
    const begun = this.files
      .begin()
      .then(() => keepOutOfGit(this.#options.folder, [EVENTS_FILE]))
      .then(() => this.#saveOrRefuse(false))
    this.#flushing = begun.then(
      () => this.#flush(),
      () => undefined,
    )
    await begun
  }

  event(line: string): void {
    this.#events.push(line)
    this.#flushing ??= this.#flush()
  }

  item(item: ShadowItem, unchecked: readonly string[], announce: () => void): void {
    this.#items.push({ item, unchecked })
    this.#announcements.push(announce)
    this.#flushing ??= this.#flush()
  }

  error(problem: string): void {
    if (this.#errors.has(problem) || this.#errors.size >= MAX_ERRORS) return
    this.#errors.add(problem)
    this.#options.onError(problem)
  }

  /** Resolves when every verdict has been announced. */
  async flushed(): Promise<void> {
    this.#isEnding = true
    this.#hurry?.()
    await this.#flushing
  }

  /** Throws `InputError` if the reports cannot be written. */
  async end(): Promise<ShadowSummary> {
    await this.#saveOrRefuse(true)
    return this.#summary(true)
  }

  /** A folder that failed is tried until the end, which has a try of its own. */
  get #hasWork(): boolean {
    if (this.#announcements.length > 0) return true
    return this.#isBehind || this.#areReportsOld ? !this.#isEnding : this.#events.length > 0
  }

  async #flush(): Promise<void> {
    // The checks of one poll go out together.
    await new Promise(setImmediate)
    while (this.#hasWork) {
      const announcements = this.#announcements.splice(0)
      try {
        await this.#save(announcements.length > 0 || this.#isBehind || this.#areReportsOld, false)
        this.#isBehind = false
      } catch (error) {
        this.#isBehind = true
        this.error(`the output folder could not be written: ${causeOf(error)}`)
      }
      for (const announce of announcements) announce()
      const hurried = new Promise<void>((resolve) => (this.#hurry = resolve))
      if (!this.#isEnding) await settlesWithin(hurried, this.#isBehind ? RETRY_MS : REST_MS)
    }
    this.#flushing = undefined
  }

  /** What fails to be written stays queued for the next time. */
  async #save(withReports: boolean, finished: boolean): Promise<void> {
    const [items, events] = [[...this.#items], [...this.#events]]
    if (withReports && items.length > 0) await this.#makeRoom()
    await appendEvents(join(this.#options.folder, EVENTS_FILE), events)
    this.#events.splice(0, events.length)
    if (!withReports) return
    await this.files.append(items.map(({ item }) => item))
    for (const { item, unchecked } of this.#items.splice(0, items.length)) this.#tally.add(item, unchecked)
    this.#areReportsOld = true
    if (finished || !this.files.isLong || performance.now() >= this.#reportsDueAt)
      await this.#writeReports(finished)
  }

  async #writeReports(finished: boolean): Promise<void> {
    const startedAt = performance.now()
    await this.files.write(this.#summary(finished), this.#tally)
    this.#areReportsOld = false
    this.#reportsDueAt = startedAt + (performance.now() - startedAt) / REPORTS_SHARE
  }

  /** Files that have their share of `maxMb` become earlier copies, and the next items start new ones. */
  async #makeRoom(): Promise<void> {
    const { folder, maxMb } = this.#options
    if (maxMb === undefined) return
    const names = [...REPORT_FILES, EVENTS_FILE]
    const share = (maxMb * 1e6) / SHARES
    const sizes = await Promise.all(
      names.map((name) =>
        stat(join(folder, name)).then(
          ({ size }) => size,
          () => 0,
        ),
      ),
    )
    if (sizes.reduce((sum, size) => sum + size) < share) return
    if (this.#areReportsOld) await this.#writeReports(false)
    await this.files.begin([EVENTS_FILE])
    await removeEarlier(folder, names, maxMb * 1e6 - share)
  }

  async #saveOrRefuse(finished: boolean): Promise<void> {
    await this.#save(true, finished).catch((error: unknown) => {
      const hint = 'Give --out a folder that can be written, or free some space.'
      throw new InputError('file-unwritable', `cannot write the report: ${causeOf(error)}`, hint, {
        file: this.#options.folder,
      })
    })
  }

  #summary(finished: boolean): ShadowSummary {
    const { counts, late, byKind, startedAt, overheadMs, unchecked } = this.#tally
    const { firstWriteAt, writesSeen, pending, rechecksPending } = this.#options.progress()
    const refuted = [...byKind].flatMap(([kind, { REFUTED }]) =>
      REFUTED > 0 ? [[kind, REFUTED] as const] : [],
    )
    return {
      schema: SHADOW_REPORT_VERSION,
      mode: 'sql',
      upstream: this.#options.upstream,
      started: new Date(startedAt).toISOString(),
      finished,
      first_write_after_s: firstWriteAt === undefined ? null : (firstWriteAt - startedAt) / 1000,
      writes_seen: writesSeen,
      checks: counts.CONFIRMED + counts.REFUTED + counts.UNCERTAIN,
      counts: { ...counts, PENDING: pending + this.#items.length },
      late_refuted: late.REFUTED,
      late_uncertain: late.UNCERTAIN,
      rechecks_pending: rechecksPending,
      refuted_by_kind: Object.fromEntries(refuted),
      overhead_ms: overheadMs,
      unchecked: Object.fromEntries([...unchecked].map(([kind, texts]) => [kind, [...texts]])),
      errors: [...this.#errors],
    }
  }
}

/** A draft's random name would make each failure a new one. */
export function causeOf(error: unknown): string {
  return /\bE[A-Z]+: [^,]*/.exec(messageOf(error))?.[0] ?? messageOf(error)
}
