import type { Contract } from '../contract/contract.js'
import type { Write } from '../judge/judge.js'
import { withoutPaths } from '../judge/nested-fields.js'
import { surfaceValues } from '../judge/surface-values.js'
import { mapValues } from '../model/collections.js'
import type { Rows, SurfaceImages } from '../model/observation.js'
import { cell, rowFingerprint } from '../model/value.js'
import { readSurface } from '../sources/read-surface.js'
import type { PendingWrite, SurfaceRows } from './pending-write.js'

/** Reads each REST, FHIR and `sql` surface of the write's contract once. A failed read is a gap. */
export async function readSurfaces(
  { contract, params }: Write,
  shared = new Map<string, Promise<Rows>>(),
): Promise<SurfaceRows> {
  const reads = Object.entries(contract.surfaces).map(async ([name, surface]): Promise<[string, Rows]> => {
    const bound = surfaceValues(surface, params)
    if ('gap' in bound) return [name, { gap: bound.gap }]
    const id = JSON.stringify([surface, bound.values])
    const read = shared.get(id) ?? readSurface(surface, bound.values)
    shared.set(id, read)
    return [name, await read]
  })
  return Object.fromEntries(await Promise.all(reads))
}

/** Reads the surfaces of the writes whose time is still running. Writes that ask the same share one read. */
export async function readSurfacesAfter(writes: readonly PendingWrite[]): Promise<void> {
  const shared = new Map<string, Promise<Rows>>()
  const reading = writes.filter(({ write, isOver }) => write && hasSurfaces(write.contract) && !isOver)
  await Promise.all(
    reading.map(async (one) => {
      const rows = await readSurfaces(one.write!, shared)
      one.movedSurfaces.push(...movedSurfaces(one.write!.contract, one.surfacesAfter, rows))
      one.surfacesAfter = rows
    }),
  )
}

export function hasSurfaces({ surfaces }: Contract): boolean {
  return Object.keys(surfaces).length > 0
}

export function surfaceImages(write: PendingWrite): Record<string, SurfaceImages> {
  return mapValues(write.surfacesAfter, (after, name) => ({
    before: cell(write.surfacesBefore, name) ?? { gap: 'it was not read before the write' },
    after,
  }))
}

/** The surfaces whose records differ between two polls, in any field that the frame does not ignore. */
function movedSurfaces({ frame, surfaces }: Contract, earlier: SurfaceRows, later: SurfaceRows): string[] {
  const content = (name: string, read: Rows | undefined): string | undefined =>
    read && 'rows' in read
      ? withoutPaths(surfaces[name]!, read.rows, frame.ignoreFields).map(rowFingerprint).sort().join()
      : undefined
  // A read that fails now is a gap, and needs no other reason.
  return Object.entries(later).flatMap(([name, after]) =>
    'rows' in after && content(name, after) !== content(name, cell(earlier, name)) ? name : [],
  )
}
