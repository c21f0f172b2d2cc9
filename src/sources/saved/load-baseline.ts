import { InputError } from '../../model/errors.js'
import type { Rows } from '../../model/observation.js'
import type { Row } from '../../model/value.js'
import type { ScannedSnapshot, StoredTable } from '../scan/scanned-snapshot.js'
import { asUnreadable, Spill } from '../scan/spill.js'
import { damaged, type BaselineEntry, type Header, readBaselineFile } from './baseline-file.js'

export interface LoadedBaseline {
  readonly header: Header
  readonly binding: string
  readonly surfaces: Record<string, Rows>
  /** The caller closes the spill. */
  readonly first?: {
    readonly image: ScannedSnapshot
    readonly spill: Spill
    readonly writers: readonly string[]
  }
}

/** Streams the file's tables into a spill. Returns nothing of a file whose checksum fails. */
export async function loadBaseline(file: string): Promise<LoadedBaseline> {
  let loader: Loader | undefined
  try {
    for await (const item of readBaselineFile(file)) {
      if ('length' in item) for (const line of item) loader?.take(line)
      else loader = new Loader(item, file)
    }
    if (!loader) throw damaged(file)
    return loader.finish()
  } catch (error) {
    loader?.first?.spill.close()
    if (error instanceof InputError) throw error
    // The checksum comes last, so damage may first show as an entry that makes no sense.
    throw error instanceof SyntaxError || error instanceof TypeError ? damaged(file) : asUnreadable(error)
  }
}

class Loader {
  first: LoadedBaseline['first']
  readonly #header: Header
  readonly #file: string
  readonly #surfaces = new Map<string, Rows>()
  readonly #stored = new Map<string, StoredTable>()
  #binding = ''
  #part = 0
  #lines: string[] = []
  /** Stores the rows under the table or surface that the latest entry named. */
  #store: ((lines: string[]) => void) | undefined

  constructor(header: Header, file: string) {
    this.#header = header
    this.#file = file
  }

  take(line: string): void {
    if (line.startsWith('[')) {
      this.#lines.push(line)
      return
    }
    this.#flush()
    this.#begin(JSON.parse(line) as BaselineEntry)
  }

  finish(): LoadedBaseline {
    this.#flush()
    const surfaces = Object.fromEntries(this.#surfaces)
    return { header: this.#header, binding: this.#binding, surfaces, first: this.first }
  }

  #flush(): void {
    this.#store?.(this.#lines)
    this.#store = undefined
    this.#lines = []
  }

  #begin(entry: BaselineEntry): void {
    if (entry.kind === 'binding') this.#binding = entry.binding
    else if (entry.kind === 'surface') {
      const { name, gap } = entry
      const rowsOf = (lines: string[]): Row[] => lines.flatMap((line) => JSON.parse(line) as [Row])
      this.#store = (lines) => this.#surfaces.set(name, gap === undefined ? { rows: rowsOf(lines) } : { gap })
    } else if (entry.kind === 'database' && !this.first) {
      // The gaps of an older baseline have no code.
      const gaps = entry.image.gaps.map((gap) => ({ ...gap, code: gap.code ?? 'unreadable' }))
      this.first = {
        image: { ...entry.image, gaps, stored: this.#stored },
        spill: new Spill(this.#header.salt),
        writers: entry.writers ?? [],
      }
    } else if (entry.kind === 'table' && this.first) {
      const { name, form, rows, digest } = entry
      const table = this.first.image.tables.find((table) => table.name === name)
      if (!table) throw damaged(this.#file)
      this.#part = this.first.spill.newPart()
      this.#stored.set(name, { table, part: this.#part, form, rows, digest })
    } else if (entry.kind === 'chunk') {
      this.#store = (lines) => this.first?.spill.add(this.#part, lines, entry.digest)
    } else throw damaged(this.#file)
  }
}
