import { z } from 'zod'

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
  z.tuple([z.string(), z.string()]),
  z
    .object({ name: z.string(), value: z.string() })
    .transform(({ name, value }): [string, string] => [name, value]),
])

export const exchangeSchema = z.looseObject({
  seq: z.number(),
  t: z.number(),
  method: z.string(),
  url: z.string(),
  status: z.number().nullable().default(null),
  resource_type: text,
  request_type: text,
  form: z.array(field).optional(),
  body: text,
  body_omitted: z.union([z.boolean(), z.string()]).optional(),
  request_truncated: flag,
  response_type: text,
  location: text,
  response_text: text,
  response_truncated: flag,
  auth: text,
})

const row = z.custom((data) => typeof data === 'object' && data !== null && !Array.isArray(data))
const list = z.array(row)
const table = z.looseObject({ name: z.string(), columns: list, key: names, foreignKeys: list })
const change = z.looseObject({
  table: z.string(),
  change: z.enum(['added', 'changed', 'removed']),
  key: row,
  columns: names,
})

export const databaseSchema = z.looseObject({
  url: z.string(),
  period: z.looseObject({
    openedAt: z.number(),
    closedAt: z.number(),
    method: z.looseObject({ name: z.string(), assumes: names }),
    tables: z.array(table),
    changes: z.array(change),
    overflow: list,
    structure: list,
    counters: list,
    gaps: list,
  }),
  lateS: z.number(),
  lateTables: names,
  leadUp: z.looseObject({ since: z.number(), rows: z.array(change.omit({ change: true })) }).optional(),
  before: z.record(z.string(), z.looseObject({ rows: list, whole: z.boolean() })),
})

/** Python writes null for a key that has no value. */
export function withoutNulls(data: unknown): unknown {
  if (typeof data !== 'object' || data === null || Array.isArray(data)) return data
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null))
}
