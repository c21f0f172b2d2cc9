import { createHash } from 'node:crypto'
import { sortedJson } from './json.js'

/** `sha256:<hex>` of the data as key-sorted, space-free JSON. Keys set to `undefined` do not count. */
export function digestOf(data: unknown): string {
  return `sha256:${createHash('sha256').update(sortedJson(data)).digest('hex')}`
}
