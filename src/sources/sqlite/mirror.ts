import type { BigIntStats } from 'node:fs'
import { join } from 'node:path'
import { UnreadableError } from '../../model/errors.js'
import { type PrivateDir, privateDir } from '../../files/private-dir.js'
import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import { pagesInUse, reservedBytes, sameFormat } from './file-header.js'
import { BROKEN, type Candidates, Layout, SCHEMA_CHANGED, type NoCandidates } from './layout.js'
import { MirrorFile } from './mirror-file.js'
import { PageSet } from './page-set.js'
import { copyBytes } from './private-copy.js'
import type { AppFile } from './steady-read.js'
import type { WalCursor } from './wal.js'
import type { Pages } from './walk-tree.js'

/** One state of the database. */
export interface Version {
  readonly mirror: Mirror
  /** Where it differs from the state that the mirror's file is in now. */
  readonly pages: PageSet
  pageCount: number
  /** How far the log was read. */
  cursor?: WalCursor
  /** Without a log: the app's file, at a time when any later write would have to change this. */
  stamp?: BigIntStats
  /** With a log: the app's file, before it was last compared. */
  besideLog?: BigIntStats
}

/**
 * A private copy of a database that can be put in any state that someone holds. Going to one costs as
 * much as the pages that differ. It is removed when the last state is released. One call at a time.
 */
export class Mirror {
  readonly inode: bigint
  readonly file: MirrorFile
  readonly #dir: PrivateDir
  readonly #holders = new Map<Version, number>()
  #layout: Layout | undefined
  #versions = 0
  #isLost = false

  private constructor(dir: PrivateDir, file: MirrorFile, inode: bigint) {
    this.#dir = dir
    this.file = file
    this.inode = inode
  }

  /** Copies the file while it may be written to, so the result may be torn and serves only as a base to compare with. */
  static async roughCopy(app: AppFile, pageSize: number): Promise<Version> {
    const dir = privateDir()
    let file: MirrorFile | undefined
    try {
      const path = join(dir.path, 'mirror.db')
      await copyBytes(app.descriptor, path)
      file = new MirrorFile(path, pageSize)
      file.seal(file.pageCount)
      return new Mirror(dir, file, app.stats.ino).newVersion()
    } catch (error) {
      file?.close()
      dir.remove()
      throw error
    }
  }

  /** A write to it failed, so that it is in no known state. */
  get isLost(): boolean {
    return this.#isLost
  }

  get scratch(): string {
    return join(this.#dir.path, 'clock')
  }

  /** Of the state that the file is in. Throws `UnreadableError`. */
  get layout(): Layout {
    this.#layout ??= new Layout(this.file.path)
    return this.#layout
  }

  /** Starts as the state that the file is in, held once. */
  newVersion(): Version {
    const pages = new PageSet(join(this.#dir.path, `pages-${++this.#versions}`), this.file.pageSize)
    return this.hold({ mirror: this, pages, pageCount: this.file.pageCount })
  }

  hold(version: Version): Version {
    this.#holders.set(version, (this.#holders.get(version) ?? 0) + 1)
    return version
  }

  release(version: Version): void {
    const left = (this.#holders.get(version) ?? 0) - 1
    if (left > 0) return void this.#holders.set(version, left)
    version.pages.clear()
    if (!this.#holders.delete(version) || this.#holders.size > 0) return
    this.#layout?.close()
    this.file.close()
    this.#dir.remove()
  }

  /** Maps the file's pages, if that is still to do. False if they cannot be. Throws `UnreadableError`. */
  map(): Promise<boolean> {
    return this.layout.map(this.#pagesOf(undefined))
  }

  /** `onLeaving` runs while the file is still in its old state, and is told what the move will change. */
  async moveTo(
    version: Version,
    onLeaving?: (moves: Candidates | NoCandidates) => Promise<void>,
  ): Promise<void> {
    if (this.#isLost) throw new UnreadableError('the private copy of the database could not be written')
    const written = version.pages.numbers.filter((page) => page <= version.pageCount)
    if (written.length === 0 && version.pageCount === this.file.pageCount) return onLeaving?.(new Map())
    let layoutHolds = false
    try {
      const moves = await this.#foresee(version, written)
      await onLeaving?.(moves)
      await this.#write(version, written)
      layoutHolds = !('why' in moves)
    } finally {
      if (!layoutHolds) {
        this.#layout?.close()
        this.#layout = undefined
      }
    }
  }

  async #foresee(version: Version, written: readonly number[]): Promise<Candidates | NoCandidates> {
    const [before, after] = [this.#pagesOf(undefined), this.#pagesOf(version)]
    if (!sameFormat(before.header, after.header)) return SCHEMA_CHANGED
    if (!this.#layout || after.count > version.pageCount) return BROKEN
    const changed = new Set(written)
    for (let page = after.count + 1; page <= before.count; page++) changed.add(page)
    return this.#layout.advance(before, after, changed)
  }

  async #write(version: Version, written: readonly number[]): Promise<void> {
    const others = [...this.#holders.keys()].filter((other) => other !== version)
    const spare = Buffer.allocUnsafe(this.file.pageSize)
    const preserve = (page: number): void => {
      const owed = others.filter(({ pages, pageCount }) => page <= pageCount && !pages.has(page))
      if (owed.length === 0) return
      const bytes = this.file.read(page, spare)
      for (const { pages } of owed) pages.set(page, bytes)
    }
    this.#isLost = true
    for (const page of written) {
      preserve(page)
      this.file.write(page, version.pages.get(page, spare) ?? this.file.read(page, spare))
      await yieldToEventLoop()
    }
    for (let page = version.pageCount + 1; page <= this.file.pageCount; page++) {
      preserve(page)
      await yieldToEventLoop()
    }
    this.file.seal(version.pageCount)
    version.pages.clear()
    this.#isLost = false
  }

  #pagesOf(version: Version | undefined): Pages & { readonly header: Buffer } {
    const read = (page: number, spare: Buffer): Buffer =>
      version?.pages.get(page, spare) ?? this.file.read(page, spare)
    const size = this.file.pageSize
    const stored = (version ?? this.file).pageCount
    const header = stored > 0 ? read(1, Buffer.allocUnsafe(size)) : Buffer.alloc(size)
    return {
      header,
      read,
      count: pagesInUse(header, stored),
      size,
      usable: size - reservedBytes(header),
    }
  }
}
