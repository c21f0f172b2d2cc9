import { InputError } from '../../model/errors.js'
import type { Rows } from '../../model/observation.js'
import type { Row } from '../../model/value.js'
import type { ScannedSnapshot } from '../scan/scanned-snapshot.js'
import { asUnreadable, Spill } from '../scan/spill.js'
import type { StoredTable } from '../scan/stored-table.js'
import type { Bookmark } from '../source.js'
import { damaged, type BaselineEntry, type Header, packIn, readBaselineFile } from './baseline-file.js'

export interface LoadedBaseline {
  readonly header: Header
  readonly binding: string
  readonly surfaces: Record<string, Rows>
  /** It is from a release that kept only the `field_paths` of a FHIR resource. */
  readonly isListedOnly: boolean
  /** The caller closes the spill. */
  readonly first?: {
    readonly image: ScannedSnapshot
    readonly spill: Spill
    readonly writers: readonly string[]
    readonly bookmark: Bookmark | undefined
  }
}

/** Streams the file's tables into a spill. Returns nothing of a file whose checksum fails. */
export async function loadBaseline(file: string): Promise<LoadedBaseline> {
  let header: Header | undefined
  let first: LoadedBaseline['first']
  let binding = ''
  let isListedOnly = false
  const surfaces = new Map<string, Rows>()
  const stored = new Map<string, StoredTable>()
  let latest: StoredTable | undefined
  let lines: string[] = []
  /** Stores the lines under the table or surface that the latest entry named. */
  let store: (() => void) | undefined

  function flush(): void {
    store?.()
    store = undefined
    lines = []
  }

  function begin(entry: BaselineEntry, { salt }: Header): void {
    flush()
    if (entry.kind === 'binding') binding = entry.binding
    else if (entry.kind === 'surface') {
      const { name, gap, whole } = entry
      isListedOnly = !whole
      const rowsOf = (): Row[] => lines.flatMap((line) => JSON.parse(line) as [Row])
      store = () => surfaces.set(name, gap === undefined ? { rows: rowsOf() } : { gap })
    } else if (entry.kind === 'database' && !first) {
      // The gaps of an older baseline have no code.
      const gaps = entry.image.gaps.map((gap) => ({ ...gap, code: gap.code ?? 'unreadable' }))
      first = {
        image: { ...entry.image, gaps, stored },
        spill: new Spill(salt),
        writers: entry.writers ?? [],
        bookmark: entry.bookmark,
      }
    } else if (entry.kind === 'table' && first) {
      const { name, form, rows, digest, cells } = entry
      const table = first.image.tables.find((table) => table.name === name)
      if (!table) throw damaged(file)
      latest = { table, part: first.spill.newPart(), form, rows, digest, cells }
      stored.set(name, latest)
    } else if (entry.kind === 'chunk' && latest) {
      const { part } = latest
      store = () => first?.spill.add(part, lines, entry.digest)
    } else throw damaged(file)
  }

  try {
    for await (const item of readBaselineFile(file)) {
      if (!('length' in item)) header = item
      for (const line of 'length' in item ? item : []) {
        if (line.startsWith('[')) lines.push(line)
        else if (line.startsWith('"') && latest)
          first?.spill.addPack(latest.part, latest.form, ...packIn(line))
        else if (header) begin(JSON.parse(line) as BaselineEntry, header)
      }
    }
    if (!header) throw damaged(file)
    flush()
    return { header, binding, surfaces: Object.fromEntries(surfaces), isListedOnly, first }
  } catch (error) {
    first?.spill.close()
    if (error instanceof InputError) throw error
    // The checksum comes last, so damage may first show as an entry that makes no sense.
    throw error instanceof SyntaxError || error instanceof TypeError ? damaged(file) : asUnreadable(error)
  }
}
