import { z } from 'zod'
import { isJsonObject } from '../model/json.js'
import type { Row } from '../model/value.js'

export const FILES = {
  meta: 'meta.json',
  events: 'events.jsonl',
  network: 'network.jsonl',
  database: 'database.json',
} as const

/** The `schema` of each file. OpenAdapt's `meta.json` has none. */
export const SCHEMAS = {
  meta: 'readback.recording/1',
  network: 'openadapt.network-capture/1',
  database: 'readback.recorded-database/1',
} as const

const text = z.string().optional()
const flag = z.boolean().optional()
const names = z.array(z.string())

export const metaSchema = z.looseObject({
  id: text,
  created_at: text,
  app_url: text,
  viewport: z.tuple([z.number(), z.number()]).optional(),
  actor: z.union([z.string(), z.number().transform(String)]).optional(),
  params: z.looseObject({}).optional(),
  secret_params: names.optional(),
  network_capture: z.looseObject({ file: text, exchanges: z.number().optional() }).optional(),
  database_capture: z.looseObject({}).optional(),
  events: z.number().optional(),
})

export const eventSchema = z.looseObject({
  i: z.number(),
  kind: z.string(),
  /** Seconds, taken after the screen settled. */
  t: z.number(),
  x: z.number().optional(),
  y: z.number().optional(),
  structural: z
    .preprocess(withoutNulls, z.looseObject({ selector: text, role: text, name: text }))
    .optional(),
  structured_identity: text,
  text,
  param: text,
  secret: flag,
  key: text,
  url_before: text,
  url_after: text,
  title_before: text,
  title_after: text,
})

export const networkHeadSchema = z.looseObject({ schema: z.string(), exchanges: z.number() })

const field = z.union([
  z.tuple([z.string(), z.string()]).readonly(),
  z.object({ name: z.string(), value: z.string() }).transform(({ name, value }) => [name, value] as const),
])

export const exchangeSchema = z.looseObject({
  seq: z.number(),
  t: z.number(),
  method: z.string(),
  url: z.string(),
  /** Null if the request failed. */
  status: z.number().nullable().default(null),
  resource_type: text,
  request_type: text,
  /** The headers that may say something about a write, such as its tenant, by lower-case name. */
  request_headers: z.record(z.string(), z.string()).optional(),
  form: z.array(field).readonly().optional(),
  body: text,
  body_omitted: z.union([z.boolean(), z.string()]).optional(),
  request_truncated: flag,
  response_type: text,
  location: text,
  response_text: text,
  response_truncated: flag,
  /** How the request signed in, with no secret: `bearer`, `basic`, `cookie` or a header's name. */
  auth: text,
})

const row = z.custom<Row>(isRow)
/** `z.array(row)` takes several times as long over the rows of a large database. */
const rows = z.custom<Row[]>(Array.isArray).check(({ value, issues }) => {
  const at = value.findIndex((one) => !isRow(one))
  if (at >= 0) issues.push({ code: 'custom', input: value[at], path: [at] })
})
const columnDefault = z.union([
  z.looseObject({ kind: z.literal('value'), value: z.custom(isValue) }),
  z.looseObject({ kind: z.string().refine((kind) => kind !== 'value') }),
])
const table = z.looseObject({
  name: z.string(),
  columns: z.array(z.looseObject({ name: z.string(), type: z.string(), default: columnDefault })),
  key: names,
  foreignKeys: z.array(z.looseObject({ columns: names, table: z.string(), references: names })),
})
const movedRow = z.looseObject({ table: z.string(), key: row, columns: names })
const change = z.discriminatedUnion('change', [
  movedRow.extend({ change: z.literal('added'), before: z.undefined().optional(), after: row }),
  movedRow.extend({ change: z.literal('changed'), before: row, after: row }),
  movedRow.extend({ change: z.literal('removed'), before: row, after: z.undefined().optional() }),
])
const count = z.number()
const id = z.string().regex(/^-?\d+$/)

export const databaseSchema = z.looseObject({
  url: z.string(),
  period: z.looseObject({
    openedAt: z.number(),
    closedAt: z.number(),
    method: z.looseObject({ name: z.string(), assumes: names }),
    tables: z.array(table),
    changes: z.array(change),
    overflow: z.array(z.looseObject({ table: z.string(), added: count, changed: count, removed: count })),
    structure: z.array(z.looseObject({ object: z.string(), name: z.string(), change: z.string() })),
    counters: z.array(
      z.looseObject({ table: z.string(), column: z.string(), before: id, after: id, increment: z.int() }),
    ),
    gaps: z.array(
      z.looseObject({ table: z.string(), code: z.string().default('unreadable'), reason: z.string() }),
    ),
  }),
  lateS: z.number(),
  lateTables: names,
  leadUp: z.looseObject({ since: z.number(), rows: z.array(movedRow) }).optional(),
  before: z.record(
    z.string(),
    z.looseObject({ rows, whole: z.boolean(), complete: z.record(z.string(), names).optional() }),
  ),
})

function isRow(data: unknown): boolean {
  return isJsonObject(data) && Object.values(data).every(isValue)
}

/** A number is `{"num": "7"}`, so that it keeps its digits. */
function isValue(data: unknown): boolean {
  if (!isJsonObject(data)) return data === null || typeof data === 'string' || typeof data === 'boolean'
  return typeof (data.num ?? data.hex ?? data.json) === 'string' && Object.keys(data).length === 1
}

/** Python writes null for a key that has no value. */
export function withoutNulls(data: unknown): unknown {
  if (typeof data !== 'object' || data === null || Array.isArray(data)) return data
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null))
}
