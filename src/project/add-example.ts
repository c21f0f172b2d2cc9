import { findSave } from '../infer/scaffold/find-save.js'
import type { Project } from '../kinds/project.js'
import { InputError } from '../model/errors.js'
import { loadRecording } from '../recording/load-recording.js'
import { keepExample } from './examples.js'
import { proposeKind } from './proposals.js'

/**
 * "This write was right": copies its recording among the examples, and proposes the check that fits them all. An
 * approved check stays in force until that one is approved. It takes some seconds, and returns the kind's name.
 */
export async function addExample(project: Project, recordingDir: string, kind?: string): Promise<string> {
  const { recording, save } = await findSave(await loadRecording(recordingDir))
  if (!save || !recording.database?.period.changes.length) {
    const hint = 'Only a write that moved rows can be an example.'
    throw new InputError('no-write', 'the recording holds no moved row', hint, { file: recordingDir })
  }
  // Shadow names the params as the old check did. The request carries them all, and inference names them anew.
  const meta = { ...recording.meta, params: {}, secretParams: [] }
  const example = await keepExample(project, {
    recording: { ...recording, meta, exchanges: [{ ...save.exchange, seq: 1 }] },
    request: save.request,
    kind,
  })
  await proposeKind(project, example.kind)
  return example.kind
}
