import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { InputError } from '../model/errors.js'
import { disablingConfig, piLog } from './pi-files.js'
import { EVENTS_FILE } from './vocabulary.js'

/** A folder stands for the events that `shadow` wrote in it. */
export function logAt(path: string): string {
  if (!existsSync(path) || !statSync(path).isDirectory()) return path
  const file = join(path, EVENTS_FILE)
  if (existsSync(file)) return file
  const hint = 'Give the output folder of readback shadow, or the log file itself.'
  throw new InputError('file-unreadable', `this folder holds no ${EVENTS_FILE}`, hint, { file: path })
}

export async function defaultLog(project: string): Promise<string> {
  const file = piLog()
  if (existsSync(file)) return file
  const config = await disablingConfig(file, project)
  const hint = config
    ? disabledMessage(config)
    : 'Name the log, or set PI_CODING_AGENT_DIR to the folder that pi uses.'
  throw new InputError('file-unreadable', 'cannot read the review log: there is no such file', hint, { file })
}

export function disabledMessage(config: string): string {
  return `The review log is disabled: ${config} sets "permissionReviewLog": false. Set it to true, or requests go unrecorded.`
}
