import type { Contract } from '../contract/contract.js'
import type { Write } from '../judge/judge.js'
import { surfaceValues } from '../judge/surface-values.js'
import type { Rows, SurfaceImages } from '../model/observation.js'
import { cell, pick, type Row, rowFingerprint } from '../model/value.js'
import { readSurface } from '../sources/read-surface.js'

export type SurfaceRows = Readonly<Record<string, Rows>>

/** Reads each REST, FHIR and `sql` surface of the write's contract once. A failed read is a gap. */
export async function readSurfaces({ contract, params }: Write): Promise<SurfaceRows> {
  const reads = Object.entries(contract.surfaces).map(async ([name, surface]): Promise<[string, Rows]> => {
    const bound = surfaceValues(surface, params)
    return [name, 'gap' in bound ? { gap: bound.gap } : await readSurface(surface, bound.values)]
  })
  return Object.fromEntries(await Promise.all(reads))
}

export function surfaceImages(before: SurfaceRows, after: SurfaceRows): Record<string, SurfaceImages> {
  const images = Object.entries(after).map(([name, rows]): [string, SurfaceImages] => [
    name,
    { before: cell(before, name) ?? { gap: 'it was not read before the write' }, after: rows },
  ])
  return Object.fromEntries(images)
}

type Images = Readonly<Record<string, SurfaceImages>>

/** The surfaces whose records differ between two looks, in any field that the frame does not ignore. */
export function movedSurfaces({ frame }: Contract, earlier: Images, later: Images): string[] {
  const kept = (row: Row): string[] => Object.keys(row).filter((field) => !frame.ignoreFields.includes(field))
  const content = (image: Rows | undefined): string | undefined =>
    image && 'rows' in image
      ? image.rows
          .map((row) => rowFingerprint(pick(row, kept(row))))
          .sort()
          .join()
      : undefined
  // A read that fails now is a gap, and needs no other reason.
  return Object.entries(later).flatMap(([name, { after }]) =>
    'rows' in after && content(after) !== content(cell(earlier, name)?.after) ? name : [],
  )
}
