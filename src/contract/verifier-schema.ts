import { z } from 'zod'
import { name, selectorSchema } from './expression-schema.js'
import { method, names, positiveSeconds, variable } from './value-schemas.js'
import { flag, numeric } from './yaml-schema.js'

const anyVerifier = {
  timeout_s: positiveSeconds.optional(),
  poll_interval_s: positiveSeconds.optional(),
  evidence_redact_fields: names.nullish(),
  evidence_keep_fields: names.nullish(),
  session: z.unknown().optional(),
}
const anySurface = {
  ...anyVerifier,
  records_drop_fields: names.default([]),
  settle_s: positiveSeconds.optional(),
  settle_attempts: numeric(z.number().int().min(1)).optional(),
}
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'the name of a header')
const anyHttp = {
  base_url: name,
  headers: z.record(headerName, name).optional(),
  records_complete: flag.default(false),
}

/** How to ask for the next page where the server gives no link. `param` is a parameter of the query. */
const paging = z.discriminatedUnion('by', [
  z.strictObject({ by: z.literal('cursor'), param: name, path: name }),
  z.strictObject({ by: z.literal('header'), param: name, header: headerName }),
  z.strictObject({ by: z.literal('last_record'), param: name, field: name.default('id') }),
  z.strictObject({ by: z.literal('offset'), param: name }),
  z.strictObject({ by: z.literal('page'), param: name }),
  z.strictObject({ by: z.literal('range'), unit: name.optional() }),
])

export const connection = z.strictObject({
  url: name.optional(),
  password_env: variable.optional(),
  sqlite_database: name.nullish(),
  sql_driver: z.enum(['pymysql', 'mariadb', 'psycopg', 'psycopg2']).nullish(),
  sql_connect_args: z
    .strictObject({
      host: name.optional(),
      port: numeric(z.number().int().min(1).max(65_535)).optional(),
      unix_socket: name.optional(),
      user: name.optional(),
      password: z.string().optional(),
      database: name.optional(),
      dbname: name.optional(),
      db: name.optional(),
      sslmode: name.optional(),
      charset: name.optional(),
    })
    .optional(),
  sql_password_env: variable.nullish(),
})

const rest = z.strictObject({
  kind: z.literal('rest'),
  ...anyHttp,
  records_path: z.string().default('/api/db'),
  records_key: name.nullable().default('records'),
  path_params: selectorSchema.optional(),
  auth: z
    .strictObject({
      bearer_env: variable.nullish(),
      basic_env: variable.nullish(),
      header: headerName.nullish(),
      value_env: variable.nullish(),
    })
    .nullish(),
  records_next_path: name.nullish(),
  records_total_path: name.nullish(),
  records_paging: paging.optional(),
  records_other_keys: names.optional(),
  records_flatten: flag.optional(),
  ...anySurface,
})

const fhir = z.strictObject({
  kind: z.literal('fhir'),
  ...anyHttp,
  resource_type: name.default('Observation'),
  search_params: selectorSchema.optional(),
  search_param_exprs: selectorSchema.optional(),
  access_token_env: variable.nullish(),
  access_token: name.nullish(),
  verify_tls: flag.default(true),
  field_paths: z.record(z.string(), name).nullish(),
  records_flatten: flag.optional(),
  ...anySurface,
})

const sql = z.strictObject({
  kind: z.literal('sql'),
  sql_query: name,
  sql_query_params: selectorSchema.optional(),
  ...connection.shape,
  ...anySurface,
})

const surface = z.discriminatedUnion('kind', [rest, fhir, sql])

export const verifier = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('database'),
    url: name,
    password_env: variable.optional(),
    method: method.optional(),
    ...anyVerifier,
  }),
  rest,
  fhir,
  sql,
  z.strictObject({ kind: z.literal('surfaces'), surfaces: z.record(z.string(), surface), ...anySurface }),
])

export type VerifierKeys = z.infer<typeof verifier>
export type SurfaceKeys = z.infer<typeof surface>
export type Paging = Readonly<z.infer<typeof paging>>
export type ConnectionKeys = z.infer<typeof connection>
