import { InputError } from '../model/errors.js'
import type { Demonstration } from './find-save.js'
import { proposeFromDatabase } from './from-database.js'
import type { Proposal } from './proposal.js'
import type { WriteKind } from './write-kind.js'

export interface ReadOptions {
  readonly db?: string
}

export async function propose(
  demonstrations: readonly Demonstration[],
  kind: WriteKind,
  options: ReadOptions,
): Promise<Proposal> {
  const databases = demonstrations.flatMap(({ recording }) => recording.database ?? [])
  if (!databases[0] || databases.length < demonstrations.length)
    throw new InputError('no-read', 'a recording holds no database', 'Record with --db.')
  const url = options.db ?? databases[0].url
  return proposeFromDatabase(demonstrations, kind, { databases, url, baseline: 'recorded' })
}
