import { driftOf } from '../contract/drift.js'
import type { ShadowConfig } from '../contract/shadow-config.js'
import { unlessUnreadable } from './load-kinds.js'
import type { Project } from './project.js'

/** Reading the catalog is not free, and stops may come in bursts. */
const CATALOG_MS = 2000

/** Gives a function that names the checks which have become stale since its last call, each with what changed. */
export function watchDrift(
  project: Project,
  { routes }: ShadowConfig,
  known: readonly string[],
): () => Promise<{ name: string; why: string }[]> {
  const told = new Set(known)
  return async () => {
    const tables = await project.tables(CATALOG_MS).catch(unlessUnreadable)
    return routes.flatMap((route) => {
      const taughtOn = 'contract' in route && !told.has(route.name) && route.contract.taughtOn
      const drift = tables && taughtOn ? driftOf(taughtOn, tables) : []
      if (drift.length === 0) return []
      told.add(route.name)
      return { name: route.name, why: `it is stale: ${drift.join(', ')}` }
    })
  }
}
