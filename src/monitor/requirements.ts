import { checkMentions } from '../contract/check-mentions.js'
import type { Contract, DatabaseFrame } from '../contract/contract.js'
import { requireInputs } from '../contract/inputs.js'
import type { Write } from '../judge/judge.js'
import { InputError, UnreadableError } from '../model/errors.js'
import type { Table } from '../model/schema.js'
import { openDatabase } from '../sources/open-database.js'
import { requireSecrets } from '../sources/read-surface.js'
import type { Database, Snapshot } from '../sources/source.js'
import type { SurfaceRows } from './pending-write.js'
import { readSurfaces } from './read-surfaces.js'

/** Refuses a run that lacks a param, an actor or a secret. */
export function requireRunnable({ contract, params, actor }: Write): void {
  requireInputs(contract, params, actor)
  for (const surface of Object.values(contract.surfaces)) requireSecrets(surface)
}

export function openFrameDatabase({ connection, method, schemas }: DatabaseFrame): Promise<Database> {
  return openDatabase(connection, { method, schemas })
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
  database: Database,
  tables?: readonly Table[],
): Promise<void> {
  let read: Promise<Snapshot> | undefined
  const catalog = (): Promise<Snapshot> =>
    (read ??= database.snapshot().then((snapshot) => snapshot.close().then(() => snapshot)))
  try {
    checkMentions(contract, tables ?? (await catalog()).tables)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    const onLine = contract.mentions.filter(({ line }) => line === error.place?.line)
    const hiding = (await catalog()).gaps.find(
      (gap) => gap.table === '*' || onLine.some(({ table }) => table === gap.table),
    )
    if (!hiding) throw error
    throw new UnreadableError(`${error.message} (it may be hidden: ${hiding.reason})`)
  }
}
