import { createHash } from 'node:crypto'
import { sortedJson } from './json.js'

/** `sha256:<hex>` of the data as key-sorted, space-free JSON. Keys set to `undefined` do not count. */
export function digestOf(data: unknown): string {
  return `sha256:${sha256(sortedJson(data))}`
}

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex')
}
