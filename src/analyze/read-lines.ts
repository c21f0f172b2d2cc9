import { InputError } from '../model/errors.js'
import { LongLine } from './long-line.js'

const NEWLINE = 0x0a
const WHOLE_LINE_BYTES = 1024 * 1024
/** Lines have a limit, because a device or a gzip of zeros may never end its line. */
const ENDLESS_LINE_GIB = 1

/** `text` is undefined for a line that is too long to read. `ended` is false for a last one with no newline. */
export type LineVisitor = (text: string | undefined, ended: boolean) => void

/** Each line is decoded on its own, so that nothing which is kept of it can pin a whole chunk. */
export async function readLines(
  file: string,
  chunks: AsyncIterable<Buffer>,
  visit: LineVisitor,
): Promise<void> {
  let open = new OpenLine()
  for await (const chunk of chunks) {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (open.bytes === 0) visit(chunk.toString('utf8', start, end), true)
      else {
        open.add(chunk.subarray(start, end))
        visit(open.text(), true)
        open = new OpenLine()
      }
      start = end + 1
    }
    open.add(chunk.subarray(start))
    if (open.bytes > ENDLESS_LINE_GIB * 2 ** 30) {
      const problem = `a line is longer than the limit of ${ENDLESS_LINE_GIB} GiB`
      throw new InputError('file-too-large', problem, 'Check that it is the log, or remove the line.', {
        file,
      })
    }
  }
  if (open.bytes > 0) visit(open.text(), false)
}

/** A line that spans chunks. */
class OpenLine {
  bytes = 0
  readonly #parts: Buffer[] = []
  #long: LongLine | undefined

  add(part: Buffer): void {
    if (part.length === 0) return
    this.#parts.push(part)
    this.bytes += part.length
    if (this.bytes <= WHOLE_LINE_BYTES) return
    this.#long ??= new LongLine()
    for (const held of this.#parts.splice(0)) this.#long.add(held)
  }

  text(): string | undefined {
    return this.#long ? this.#long.text() : Buffer.concat(this.#parts).toString()
  }
}
