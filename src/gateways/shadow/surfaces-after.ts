import { surfaceValues } from '../../judge/surface-values.js'
import type { Rows } from '../../model/observation.js'
import { readSurface } from '../../sources/read-surface.js'
import type { OpenWrite } from './episode.js'

/** Reads the surfaces of the writes whose time is still running. Writes that ask the same share one read. */
export async function readSurfacesAfter(episodes: readonly OpenWrite[]): Promise<void> {
  const reads = new Map<string, Promise<Rows>>()
  const readFor = async (episode: OpenWrite): Promise<void> => {
    const write = episode.intent?.write
    if (!write || episode.awaitsNeighboursUntil !== undefined) return
    const each = Object.entries(write.contract.surfaces).map(
      async ([name, surface]): Promise<[string, Rows]> => {
        const bound = surfaceValues(surface, write.params)
        if ('gap' in bound) return [name, bound]
        const id = JSON.stringify([surface, bound.values])
        const read = reads.get(id) ?? readSurface(surface, bound.values)
        reads.set(id, read)
        return [name, await read]
      },
    )
    episode.surfacesAfter = Object.fromEntries(await Promise.all(each))
  }
  await Promise.all(episodes.map(readFor))
}
