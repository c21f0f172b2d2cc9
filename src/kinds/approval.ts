import { z } from 'zod'
import { name } from '../contract/expression-schema.js'
import type { YamlNode } from '../contract/yaml-node.js'
import { digestOf } from '../model/digest.js'

export const approvalSchema = z.strictObject({ by: name, at: name, sha256: name })

/** Who approved what, and when. It counts only while the content still has that digest. */
export type Approval = z.infer<typeof approvalSchema>

/** The digest of these keys' values. Comments, layout and line endings do not count. */
export function contentDigest(root: YamlNode, counts: (key: string) => boolean): string {
  const entries = root.entries.filter(([key, node]) => counts(key) && node.isSet)
  return digestOf(Object.fromEntries(entries.map(([key, node]) => [key, node.toExactData()])))
}
