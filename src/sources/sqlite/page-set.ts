import { closeSync, openSync, rmSync, writeSync } from 'node:fs'
import { PRIVATE } from '../../files/write-atomic.js'
import { readInto } from './app-file.js'

const MAX_HELD_BYTES = 4 << 20

/** Pages by number. The first few are held in memory, and the rest in a file. */
export class PageSet {
  readonly #file: string
  readonly #pageSize: number
  /** A page's bytes, or their position in the file. */
  readonly #pages = new Map<number, Buffer | number>()
  #descriptor: number | undefined
  #end = 0

  constructor(file: string, pageSize: number) {
    this.#file = file
    this.#pageSize = pageSize
  }

  get numbers(): number[] {
    return [...this.#pages.keys()]
  }

  has(page: number): boolean {
    return this.#pages.has(page)
  }

  /** The result may be `spare`, filled. */
  get(page: number, spare: Buffer): Buffer | undefined {
    const found = this.#pages.get(page)
    if (typeof found !== 'number') return found
    return readInto(this.#open(), spare, found)
  }

  set(page: number, bytes: Buffer): void {
    if (this.#pages.size * this.#pageSize < MAX_HELD_BYTES) {
      this.#pages.set(page, Buffer.from(bytes))
      return
    }
    writeAll(this.#open(), bytes, this.#end)
    this.#pages.set(page, this.#end)
    this.#end += bytes.length
  }

  delete(page: number): void {
    this.#pages.delete(page)
  }

  clear(): void {
    this.#pages.clear()
    if (this.#descriptor === undefined) return
    closeSync(this.#descriptor)
    this.#descriptor = undefined
    this.#end = 0
    rmSync(this.#file, { force: true })
  }

  #open(): number {
    this.#descriptor ??= openSync(this.#file, 'w+', PRIVATE)
    return this.#descriptor
  }
}

/** On a full disk, a write is first cut short, and only the next one fails. */
export function writeAll(descriptor: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(descriptor, bytes, done, bytes.length - done, position + done)
  }
}
