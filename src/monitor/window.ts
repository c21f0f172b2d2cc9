import { checkMentions } from '../contract/check-mentions.js'
import type { Contract, DatabaseFrame } from '../contract/contract.js'
import { requireInputs } from '../contract/inputs.js'
import { skippedTables } from '../judge/left-out.js'
import type { Write } from '../judge/judge.js'
import { InputError, UnreadableError } from '../model/errors.js'
import type { Gap } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { openDatabase } from '../sources/open-database.js'
import { requireSecrets } from '../sources/read-surface.js'
import type { Database, Watch } from '../sources/source.js'
import { readSurfaces, type SurfaceRows } from './read-surfaces.js'

/** The "before" of one write, held or resumed from a file. */
export interface Window {
  readonly openedAt: number
  readonly watch?: Watch
  readonly surfaces: SurfaceRows
}

/** Refuses a run that lacks a param, an actor or a secret. */
export function requireRunnable({ contract, params, actor }: Write): void {
  requireInputs(contract, params, actor)
  for (const surface of Object.values(contract.surfaces)) requireSecrets(surface)
}

export function openFrameDatabase({ connection, method, schemas }: DatabaseFrame): Promise<Database> {
  return openDatabase(connection, { method, schemas })
}

export { skippedTables }

/** Throws `UnreadableError` if no "before" can be read at all. */
export async function openWindow(write: Write, database: Database | undefined): Promise<Window> {
  const startedAt = Date.now()
  const watch = await database?.watch({ skipTables: skippedTables(write.contract), awaitWriters: true })
  try {
    if (watch) await requireMentions(write.contract, watch.tables, async () => (await watch.next()).gaps)
    return { openedAt: watch?.openedAt ?? startedAt, watch, surfaces: await readSurfacesBefore(write) }
  } catch (error) {
    await watch?.close()
    throw error
  }
}

/** Throws `UnreadableError` if the surfaces are all that the contract reads, and none can be read. */
export async function readSurfacesBefore(write: Write): Promise<SurfaceRows> {
  const surfaces = await readSurfaces(write)
  const causes = Object.entries(surfaces).flatMap(([name, rows]) =>
    'gap' in rows ? [name === '' ? rows.gap : `${name}: ${rows.gap}`] : [],
  )
  if (write.contract.database || causes.length < Object.keys(surfaces).length) return surfaces
  throw new UnreadableError(causes.join('; '))
}

/** Refuses a name that the schema lacks, unless the account may simply be unable to see it. */
export async function requireMentions(
  contract: Contract,
  tables: readonly Table[],
  readGaps: () => Promise<readonly Gap[]>,
): Promise<void> {
  try {
    checkMentions(contract, tables)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    const onLine = contract.mentions.filter(({ line }) => line === error.place?.line)
    const hiding = (await readGaps()).find(
      (gap) => gap.table === '*' || onLine.some(({ table }) => table === gap.table),
    )
    if (!hiding) throw error
    throw new UnreadableError(`${error.message} (it may be hidden: ${hiding.reason})`)
  }
}
