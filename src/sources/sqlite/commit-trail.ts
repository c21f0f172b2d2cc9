import type { MirrorFile } from './mirror-file.js'
import type { PageSet } from './page-set.js'

const MAX_BYTES = 32 * 1024 * 1024

export interface WalCommit {
  /** The log's generation, and the number of its commit frame. */
  readonly id: string
  readonly pages: ReadonlyMap<number, Buffer>
  readonly pageCount: number
}

/** The commits that follow a known state, in order, up to the first one that is lost or does not fit in memory. */
export class CommitTrail {
  commits: WalCommit[] = []
  /** No commit is missing after the last. */
  isWhole = true
  #open = new Map<number, Buffer>()
  #bytes = 0

  restart(): void {
    this.commits = []
    this.isWhole = true
    this.#bytes = 0
    this.dropUncommitted()
  }

  addPage(page: number, bytes: Buffer): void {
    this.#bytes += bytes.length
    this.isWhole &&= this.#bytes <= MAX_BYTES
    if (this.isWhole) this.#open.set(page, Buffer.from(bytes))
  }

  commit(id: string, pageCount: number): void {
    if (this.isWhole) this.commits.push({ id, pages: this.#open, pageCount })
    this.dropUncommitted()
  }

  dropUncommitted(): void {
    this.#open = new Map()
  }

  /**
   * A new log starts from the main file. Unless the commits so far lead to exactly that file, some were overwritten
   * before we read them, and their rows would pass for those of the next commit that wrote the same page.
   */
  requireLeadsTo(file: MirrorFile, { pages, pageCount }: { pages: PageSet; pageCount: number }): void {
    const written = new Map(this.commits.flatMap((commit) => [...commit.pages]))
    const count = this.commits.at(-1)?.pageCount ?? file.pageCount
    const [ours, theirs] = [Buffer.allocUnsafe(file.pageSize), Buffer.allocUnsafe(file.pageSize)]
    const isAlike = (page: number): boolean =>
      page > count ||
      (written.get(page) ?? file.read(page, ours)).equals(pages.get(page, theirs) ?? file.read(page, theirs))
    this.isWhole &&= count <= pageCount && [...written.keys(), ...pages.numbers].every(isAlike)
  }
}
