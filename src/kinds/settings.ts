import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { isFileUrl, normaliseDatabaseUrl } from '../contract/database-url.js'
import { name } from '../contract/expression-schema.js'
import { sharedFrameSchemas } from '../contract/file-schema.js'
import { isUpstream, routeSchema, shadowSchema, UPSTREAM_HINT } from '../contract/shadow-config.js'
import type { Connection } from '../contract/surface.js'
import { expandVariables } from '../contract/variables.js'
import { readYaml } from '../contract/yaml-document.js'
import type { YamlNode } from '../contract/yaml-node.js'
import { parseNode } from '../contract/yaml-schema.js'
import { InputError } from '../model/errors.js'
import { type Approval, approvalSchema, contentDigest } from './approval.js'

export const PROJECT_FILE = 'readback.yaml'
export const PROJECT_SCHEMA = 'readback.project/v1'

/** The keys that let rows or requests pass for every kind, and therefore need an approval as a check does. */
export const SHARED_KEYS = ['bookkeeping', 'actor_rows', 'others', 'ignore'] as const

export const projectSchema = z.strictObject({
  ...shadowSchema.omit({ routes: true, mode: true }).shape,
  schema_version: z.literal(PROJECT_SCHEMA),
  upstream: name,
  database: name,
  password_env: name.optional(),
  method: z.enum(['auto', 'scan', 'log']).default('auto'),
  checks: name.default('checks'),
  bookkeeping: sharedFrameSchemas.database
    .omit({ dialect: true, read: true, method: true, views: true })
    .nullish(),
  actor_rows: z
    .array(sharedFrameSchemas.related.pick({ table: true, change: true, link: true, columns: true }))
    .nullish(),
  others: sharedFrameSchemas.others
    .pick({ strict: true, authors: true, system_accounts: true, background: true })
    .nullish(),
  ignore: z
    .array(routeSchema.pick({ name: true, write: true, when: true, ignore: true }).required({ ignore: true }))
    .nullish(),
  approval: approvalSchema.optional(),
})

/** `readback.yaml`, as read. */
export interface Settings {
  readonly file: string
  readonly text: string
  /** With its variables still in it, and with them filled in. */
  readonly written: YamlNode
  readonly root: YamlNode
  readonly upstream: string
  readonly connection: Connection
  readonly method: 'auto' | 'scan' | 'log'
  readonly checksDir: string
  readonly sharedDigest: string
  /** It is true where there are no shared rules. */
  readonly isSharedApproved: boolean
  readonly approval: Approval | undefined
}

export function parseSettings(text: string, file: string): Settings {
  const written = readYaml(text, file)
  const { root, failure } = expandVariables(written, process.env)
  if (failure) throw failure
  const keys = parseNode(root, projectSchema)
  if (!isUpstream(keys.upstream))
    throw root.get('upstream').refusal('invalid-value', 'an http or https URL is required', UPSTREAM_HINT)
  const sharedDigest = contentDigest(root, (key) => SHARED_KEYS.some((shared) => shared === key))
  return {
    file,
    text,
    written,
    root,
    upstream: keys.upstream,
    connection: { url: databaseUrl(root.get('database')), passwordEnv: keys.password_env },
    method: keys.method,
    checksDir: resolve(dirname(file), keys.checks),
    sharedDigest,
    isSharedApproved:
      SHARED_KEYS.every((key) => !root.get(key).isSet) || keys.approval?.sha256 === sharedDigest,
    approval: keys.approval,
  }
}

/** A relative path starts at the project's folder, wherever the command runs. */
function databaseUrl(node: YamlNode): string {
  try {
    const url = normaliseDatabaseUrl(node.text ?? '')
    return isFileUrl(url) ? url.replace(/(?<=:).*/s, (path) => resolve(dirname(node.place.file), path)) : url
  } catch (error) {
    throw error instanceof InputError ? node.refusal(error.code, error.problem, error.hint) : error
  }
}
