import { createReadStream } from 'node:fs'
import { appendFile, truncate } from 'node:fs/promises'
import { join } from 'node:path'
import { keepEarlier } from '../../files/keep-earlier.js'
import { writeAtomic } from '../../files/write-atomic.js'
import { SHADOW_HTML_END, shadowHtmlRow, shadowHtmlStart } from './shadow-html.js'
import { SHADOW_REPORT_VERSION, type ShadowItem, type ShadowSummary } from './shadow-report.js'
import type { ShadowTally } from './shadow-tally.js'

const FILES = { journal: 'checks.jsonl', json: 'report.json', html: 'report.html' }
export const REPORT_FILES = Object.values(FILES)
const HEADER = `${JSON.stringify({ schema: SHADOW_REPORT_VERSION })}\n`
const LONG_BYTES = 500_000

/** `checks.jsonl`, which holds this run's items, and the two reports that are streamed from it. */
export class ReportFiles {
  readonly #folder: string
  readonly #journal: string
  #size = HEADER.length

  constructor(folder: string) {
    this.#folder = folder
    this.#journal = join(folder, FILES.journal)
  }

  /** The reports take long enough to write that a verdict should not wait for them. */
  get isLong(): boolean {
    return this.#size > LONG_BYTES
  }

  /** Starts with no items. The files that are there, and the `others` with them, are kept as earlier copies. */
  async begin(others: readonly string[] = []): Promise<void> {
    await keepEarlier(this.#folder, [...REPORT_FILES, ...others])
    this.#size = HEADER.length
    await writeAtomic(this.#journal, HEADER)
  }

  /** After a failure, the same items may be appended again. */
  async append(items: readonly ShadowItem[]): Promise<void> {
    const text = items.map((item) => `${JSON.stringify(item)}\n`).join('')
    await truncate(this.#journal, this.#size)
    await appendFile(this.#journal, text).catch(async (error: unknown) => {
      await truncate(this.#journal, this.#size)
      throw error
    })
    this.#size += Buffer.byteLength(text)
  }

  async write(summary: ShadowSummary, tally: ShadowTally): Promise<void> {
    const htmlStart = shadowHtmlStart(summary, tally)
    await writeAtomic(join(this.#folder, FILES.json), this.#json(summary))
    await writeAtomic(join(this.#folder, FILES.html), this.#html(htmlStart))
  }

  async items(): Promise<ShadowItem[]> {
    const items: ShadowItem[] = []
    for await (const lines of this.#batches()) items.push(...lines.map(parseItem))
    return items
  }

  async *#json(summary: ShadowSummary): AsyncGenerator<string> {
    yield `${JSON.stringify(summary, null, 2).slice(0, -2)},\n  "items": [`
    let separator = '\n    '
    for await (const lines of this.#batches()) {
      yield separator + lines.join(',\n    ')
      separator = ',\n    '
    }
    yield '\n  ]\n}\n'
  }

  async *#html(start: string): AsyncGenerator<string> {
    yield start
    for await (const lines of this.#batches()) yield lines.map(parseItem).map(shadowHtmlRow).join('')
    yield SHADOW_HTML_END
  }

  async *#batches(): AsyncGenerator<string[]> {
    if (this.#size === HEADER.length) return
    let rest = ''
    const range = { start: HEADER.length, end: this.#size - 1 }
    for await (const chunk of createReadStream(this.#journal, { encoding: 'utf8', ...range })) {
      const lines = (rest + String(chunk)).split('\n')
      rest = lines.pop() ?? ''
      if (lines.length > 0) yield lines
    }
  }
}

function parseItem(line: string): ShadowItem {
  return JSON.parse(line) as ShadowItem
}
