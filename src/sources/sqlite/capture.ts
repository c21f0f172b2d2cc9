import { UnreadableError } from '../../model/errors.js'
import type { Period } from '../../model/observation.js'
import { Mutex } from '../../model/mutex.js'
import { asGap } from '../scan/keyed-read.js'
import { asUnreadable, Spill } from '../scan/spill.js'
import type { Capture, Watch, WatchOptions } from '../source.js'
import { canHaveTransactions, withTransactions } from '../transactions/with-transactions.js'
import { CommitTrail } from './commit-trail.js'
import { compareVersions } from './compare-versions.js'
import { isWalMode } from './file-header.js'
import { VISIBLE_LOCKS } from './findings.js'
import type { Version } from './mirror.js'
import { readByKey } from './mirror-snapshot.js'
import { replayCommits } from './replay-commits.js'
import { takeVersion } from './take-version.js'
import { openWriters } from './writer-lock.js'

/** A watch's latest snapshot. */
interface Place {
  readonly version: Version
  readonly takenAt: number
  readonly tables: Period['tables']
  readonly hasLog: boolean
}

interface Window {
  place: Place
  readonly skip: ReadonlySet<string>
}

/** Watches a database through a mirror that all watches share, and that lasts until `close`. */
export class MirrorCapture implements Capture {
  readonly #path: string
  readonly #windows = new Set<Window>()
  readonly #mutex = new Mutex()
  #latest: Version | undefined
  #spill: Spill | undefined
  #isClosed = false

  constructor(path: string) {
    this.#path = path
  }

  async watch({ skipTables }: WatchOptions): Promise<Watch> {
    const window = await this.#exclusively(async () => {
      if (this.#isClosed) throw new UnreadableError('the connection is closed')
      const takenAt = Date.now()
      const version = await this.#take(this.#latest)
      await version.mirror.moveTo(version)
      // Mapping is paid now, before the write, and not while someone waits for its verdict.
      await version.mirror.map()
      const opened = { place: placeAt(version, takenAt), skip: new Set(skipTables) }
      version.mirror.hold(version)
      this.#windows.add(opened)
      return opened
    })
    return {
      openedAt: window.place.takenAt,
      get capabilities() {
        return { incremental: true, transactions: window.place.hasLog }
      },
      get tables() {
        return window.place.tables
      },
      next: () => this.#exclusively(() => this.#next(window)),
      read: (read) =>
        this.#exclusively(async () => {
          const { version } = this.#placeOf(window)
          await version.mirror.moveTo(version)
          return readByKey(version.mirror.layout, read, (this.#spill ??= new Spill()), window.skip)
        }).catch(asGap),
      openWriters: (moment) => openWriters(this.#path, moment),
      close: () => this.#exclusively(async () => this.#leave(window)),
    }
  }

  close(): Promise<void> {
    return this.#exclusively(async () => {
      this.#isClosed = true
      for (const window of this.#windows) this.#leave(window)
      this.#latest?.mirror.release(this.#latest)
      this.#latest = undefined
      this.#dropSpill()
    })
  }

  async #next(window: Window): Promise<Period> {
    const before = this.#placeOf(window)
    const takenAt = Date.now()
    const trail = new CommitTrail()
    const version = await this.#take(before.version, trail)
    const closedAt = Date.now()
    this.#spill ??= new Spill()
    const { method, ...moves } = await compareVersions(before.version, version, this.#spill, window.skip)
    const after = placeAt(version, takenAt)
    // A spill file never shrinks, so it is dropped after a large comparison.
    if (method.name === 'scan' || moves.overflow.length > 0) this.#dropSpill()
    const assumes = before.hasLog && after.hasLog ? [] : [VISIBLE_LOCKS]
    const period = {
      openedAt: before.takenAt,
      closedAt,
      method: { ...method, assumes },
      tables: after.tables,
      ...moves,
    }
    const isReplayable = method.name !== 'scan' && canHaveTransactions(period)
    const logged = isReplayable
      ? await replayCommits([before.version, version], trail, period, window.skip)
      : undefined
    window.place = after
    version.mirror.hold(version)
    before.version.mirror.release(before.version)
    return after.hasLog ? withTransactions(period, logged, window.skip) : period
  }

  /** The result is held as the latest, so that the next watch has little to catch up on. */
  async #take(known: Version | undefined, trail?: CommitTrail): Promise<Version> {
    const version = await takeVersion(this.#path, known, trail)
    this.#latest?.mirror.release(this.#latest)
    this.#latest = version
    return version
  }

  #placeOf(window: Window): Place {
    if (!this.#windows.has(window)) throw new UnreadableError('the window is closed')
    return window.place
  }

  #leave(window: Window): void {
    if (this.#windows.delete(window)) window.place.version.mirror.release(window.place.version)
  }

  #dropSpill(): void {
    this.#spill?.close()
    this.#spill = undefined
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#mutex.take(() =>
      work().catch((error: unknown) => {
        // The spill may hold half a snapshot, and has no journal to undo a failed write.
        this.#dropSpill()
        throw asUnreadable(error)
      }),
    )
  }
}

/** The mirror must be in this state. */
function placeAt(version: Version, takenAt: number): Place {
  const { mirror } = version
  const { tables } = mirror.layout.catalog
  return { version, takenAt, tables, hasLog: isWalMode(mirror.file.read(1)) }
}
