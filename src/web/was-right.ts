import { dirname, join, relative } from 'node:path'
import type { DatabaseFrame } from '../contract/contract.js'
import type { ShadowConfig } from '../contract/shadow-config.js'
import type { EvidenceStore } from '../evidence/evidence-store.js'
import { saveExample } from '../evidence/example-of.js'
import { privateDir } from '../files/private-dir.js'
import type { Project } from '../kinds/project.js'
import { InputError } from '../model/errors.js'
import { addExample } from '../project/add-example.js'
import { keptEvidence } from './verdicts.js'
import type { Taught } from './views.js'

/** Makes a stopped write an example of its kind. With no project, it becomes a recording for `scaffold-verifier`. */
export async function wasRight(
  store: EvidenceStore,
  id: string,
  { project, config }: { readonly project?: Project | undefined; readonly config?: ShadowConfig | undefined },
): Promise<Taught> {
  const evidence = keptEvidence(store, id)
  if (store.isMarkedRight(id))
    throw new InputError('no-example', 'this write is an example already', 'Review the check of its kind.')
  const route = config?.routes.find(({ name }) => name === evidence.kind)
  const database: Pick<DatabaseFrame, 'connection' | 'method'> | undefined =
    route && 'contract' in route ? route.contract.database : await project?.settings()
  if (!database) {
    const hint = 'Make the same save under "readback record", and generate the check again.'
    throw new InputError(
      'no-example',
      'no check of this run reads the database that this write went to',
      hint,
    )
  }
  if (!project) {
    const recording = join(dirname(store.file), 'recordings', id)
    await saveExample(store, evidence, database, recording)
    store.markRight(id)
    return { recording: relative('.', recording) }
  }
  const folder = privateDir()
  try {
    await saveExample(store, evidence, database, join(folder.path, 'example'))
    const kind = await addExample(project, join(folder.path, 'example'), evidence.kind)
    store.markRight(id)
    return { kind }
  } finally {
    folder.remove()
  }
}
