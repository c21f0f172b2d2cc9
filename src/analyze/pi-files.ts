import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { stripComments } from 'jsonc-parser'
import { readText } from '../files/read-text.js'
import { InputError } from '../model/errors.js'

const EXTENSION = 'extensions/pi-permission-system'
const LOG = 'pi-permission-system-permission-review.jsonl'

function extensionFolder(): string {
  const agent = process.env.PI_CODING_AGENT_DIR || '~/.pi/agent'
  return join(agent.replace(/^~(?=$|[\\/])/, homedir), EXTENSION)
}

/** The config file that turns the review log off, if one does. The project's overrides the agent's. */
export async function disablingConfig(log: string, project: string): Promise<string | undefined> {
  const folder = dirname(resolve(log))
  const inPlace = basename(log) === LOG && basename(folder) === 'logs'
  for (const home of [join(project, '.pi', EXTENSION), inPlace ? dirname(folder) : extensionFolder()]) {
    const file = join(home, 'config.json')
    const setting = await logSetting(file)
    if (typeof setting === 'boolean') return setting ? undefined : file
  }
  return undefined
}

/** To pi, comments are legal, and a missing or invalid file is an empty one. */
async function logSetting(file: string): Promise<unknown> {
  try {
    const text = stripComments(await readText(file, 'config'), ' ')
    return (JSON.parse(text) as { permissionReviewLog?: unknown }).permissionReviewLog
  } catch {
    return undefined
  }
}

export async function defaultLog(project: string): Promise<string> {
  const file = join(extensionFolder(), 'logs', LOG)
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
