import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { InputError } from '../model/errors.js'
import { EVENTS_FILE } from './vocabulary.js'

/** A folder stands for the events that `shadow` wrote in it. */
export function logAt(path: string): string {
  if (!existsSync(path) || !statSync(path).isDirectory()) return path
  const file = join(path, EVENTS_FILE)
  if (existsSync(file)) return file
  const hint = 'Give the output folder of readback shadow, or the log file itself.'
  throw new InputError('file-unreadable', `this folder holds no ${EVENTS_FILE}`, hint, { file: path })
}
