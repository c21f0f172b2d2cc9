import { closeSync, fstatSync, ftruncateSync, openSync } from 'node:fs'
import { readInto } from './app-file.js'
import { HEADER_BYTES, mirrorHeader } from './file-header.js'
import { writeAll } from './page-set.js'

/** A copy of a database. SQLite sees it with a header of our making, and `read` with the app's. */
export class MirrorFile {
  readonly path: string
  readonly pageSize: number
  readonly #descriptor: number
  #header: Buffer
  #pageCount: number
  #revision = 0

  constructor(path: string, pageSize: number) {
    this.path = path
    this.pageSize = pageSize
    this.#descriptor = openSync(path, 'r+')
    this.#header = readInto(this.#descriptor, Buffer.alloc(HEADER_BYTES), 0)
    this.#pageCount = Math.ceil(fstatSync(this.#descriptor).size / pageSize)
  }

  get pageCount(): number {
    return this.#pageCount
  }

  /** Fills the buffer with pages, from this one on. */
  read(page: number, buffer: Buffer = Buffer.allocUnsafe(this.pageSize)): Buffer {
    readInto(this.#descriptor, buffer, (page - 1) * this.pageSize)
    if (page === 1) this.#header.copy(buffer)
    return buffer
  }

  write(page: number, bytes: Buffer): void {
    writeAll(this.#descriptor, bytes, (page - 1) * this.pageSize)
    if (page === 1) this.#header = Buffer.from(bytes.subarray(0, HEADER_BYTES))
  }

  /** Ends a run of writes, and readies the file for SQLite. */
  seal(pageCount: number): void {
    if (pageCount !== this.#pageCount) ftruncateSync(this.#descriptor, pageCount * this.pageSize)
    this.#pageCount = pageCount
    if (pageCount === 0) this.#header = Buffer.alloc(HEADER_BYTES)
    else writeAll(this.#descriptor, mirrorHeader(this.#header, ++this.#revision), 0)
  }

  close(): void {
    closeSync(this.#descriptor)
  }
}
