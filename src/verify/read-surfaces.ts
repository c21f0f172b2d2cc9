import type { Write } from '../judge/judge.js'
import { surfaceValues } from '../judge/surface-values.js'
import type { Rows, SurfaceImages } from '../model/observation.js'
import { cell } from '../model/value.js'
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
