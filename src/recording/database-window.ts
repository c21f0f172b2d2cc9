import { setTimeout as sleep } from 'node:timers/promises'
import { isFileUrl, normaliseDatabaseUrl } from '../contract/database-url.js'
import { InputError, UnreadableError } from '../model/errors.js'
import { mergePeriods } from '../model/merge-periods.js'
import { emptyPeriod, type Gap, type Period } from '../model/observation.js'
import { Mutex } from '../model/mutex.js'
import { isNumber } from '../model/value.js'
import { openDatabase } from '../sources/open-database.js'
import type { Catalog, ChangeFeed, RowReader } from '../sources/source.js'
import { type CaptureOptions, captureDatabase } from './capture-database.js'
import type { RecordedDatabase } from './recording.js'

const DEFAULT_SETTLE_S = 3
const POLL_MS = 250

const unreadableGap = (reason: string): Gap => ({ table: '*', code: 'unreadable', reason })

/** Reads the database at once, so that nobody performs a save that cannot be watched. */
export async function openDatabaseWindow(db: string, settleS = DEFAULT_SETTLE_S): Promise<DatabaseWindow> {
  const url = normaliseDatabaseUrl(db)
  const database = await openDatabase({ url })
  try {
    // A file's path is made absolute, as the recording may be used from another folder.
    const address = isFileUrl(url) ? database.identity : url
    const watch = await database.watch()
    return new DatabaseWindow(watch, () => watch.close().then(() => database.close()), address, settleS)
  } catch (error) {
    await database.close()
    if (!(error instanceof UnreadableError)) throw error
    throw new InputError('database-unreadable', `cannot read the database: ${error.message}`, 'Check --db.')
  }
}

/** Watches a database from just before a recording's first write until its last one has settled. */
export class DatabaseWindow {
  readonly #source: ChangeFeed & RowReader & Catalog
  readonly #release: () => Promise<void>
  readonly #url: string
  readonly #settleMs: number
  #opening: Promise<void> | undefined
  #period: Period | undefined
  #leadUp: RecordedDatabase['leadUp']
  /** Why the latest poll failed. The next one that succeeds covers the lost time. */
  #whyUnread: string | undefined
  #writes = 0
  #unanswered = 0
  #late = { s: 0, tables: new Set<string>() }
  #work: Promise<unknown> = Promise.resolve()
  readonly #mutex = new Mutex()
  #failure: { readonly error: unknown } | undefined
  #closed = false

  constructor(
    source: ChangeFeed & RowReader & Catalog,
    release: () => Promise<void>,
    url: string,
    settleS: number,
  ) {
    this.#source = source
    this.#release = release
    this.#url = url
    this.#settleMs = settleS * 1000
  }

  /** Call it for each write, and hold the write until it resolves. `answered` settles when the app is done. */
  write(answered: Promise<unknown>): Promise<void> {
    this.#writes++
    this.#unanswered++
    this.#late = { s: 0, tables: new Set() }
    this.#opening ??= this.#guarded(() => this.#open())
    const earlier = this.#work
    this.#work = this.#guarded(async () => {
      await Promise.allSettled([answered, this.#opening])
      const [answeredAt, writes] = [Date.now(), this.#writes]
      const isLast = --this.#unanswered === 0
      if (isLast) await this.#settle(answeredAt, () => this.#writes === writes && !this.#closed)
      await earlier
    })
    return this.#opening
  }

  /** Waits for the last write to settle. Undefined if there was no write. */
  async capture(
    about: Pick<CaptureOptions, 'sent' | 'actor' | 'secrets'>,
  ): Promise<RecordedDatabase | undefined> {
    await this.#work
    if (this.#failure) throw this.#failure.error
    if (!this.#opening) return undefined
    const seen = this.#period ?? this.#emptyPeriod([])
    const gaps = this.#whyUnread === undefined ? seen.gaps : [...seen.gaps, unreadableGap(this.#whyUnread)]
    const database = await captureDatabase({
      ...about,
      watch: this.#source,
      url: this.#url,
      period: { ...seen, gaps },
      lateS: this.#late.s,
      lateTables: [...this.#late.tables].sort(),
    })
    return { ...database, leadUp: this.#leadUp }
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#release()
  }

  /** Polls once to exclude what moved before the first write. If the poll fails, those moves are a gap. */
  async #open(): Promise<void> {
    const earlier = await this.#next()
    if (earlier) {
      // A key that is text may be a session's secret.
      const edits = earlier.changes.filter(
        ({ change, key }) => change === 'changed' && Object.values(key).every(isNumber),
      )
      this.#leadUp = {
        since: earlier.openedAt,
        rows: edits.map(({ table, key, columns }) => ({ table, key, columns })),
      }
      return
    }
    this.#period = this.#emptyPeriod([
      unreadableGap(`it could not be read just before the save: ${this.#whyUnread}`),
    ])
  }

  #emptyPeriod(gaps: Gap[]): Period {
    return { ...emptyPeriod(this.#source.openedAt, Date.now(), gaps), tables: this.#source.tables }
  }

  async #settle(answeredAt: number, isLatest: () => boolean): Promise<void> {
    const end = answeredAt + this.#settleMs
    for (let polls = 0; isLatest(); polls++) {
      const startedAt = Date.now()
      const followsPoll = polls > 0 && this.#whyUnread === undefined
      const period = await this.#next()
      if (period) this.#period = this.#period ? mergePeriods(this.#period, period) : period
      if (period && followsPoll && isLatest()) this.#noteLate(period, answeredAt)
      if (startedAt >= end) return
      await sleep(Math.max(1, Math.min(startedAt + POLL_MS, end) - Date.now()))
    }
  }

  #noteLate({ changes, closedAt }: Period, answeredAt: number): void {
    if (changes.length > 0) this.#late.s = (closedAt - answeredAt) / 1000
    for (const { table } of changes) this.#late.tables.add(table)
  }

  /** A feed takes one call at a time, and a poll may still be running when the next write is answered. */
  #next(): Promise<Period | undefined> {
    return this.#mutex.take(async () => {
      try {
        const period = await this.#source.next()
        this.#whyUnread = undefined
        return period
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error
        this.#whyUnread = error.message
        return undefined
      }
    })
  }

  /** Nobody awaits this work until the end, and a rejection before then would end the process. */
  #guarded(work: () => Promise<void>): Promise<void> {
    return work().catch((error: unknown) => {
      this.#failure ??= { error }
    })
  }
}
