import { z } from 'zod'
import { countSchema, expressionSchema, name, selectorSchema } from './expression-schema.js'
import { flag, numeric } from './yaml-schema.js'

const WEEK_S = 604_800
const names = z.array(name)
const namesByName = z.record(z.string(), names)
const seconds = numeric(z.number().min(0).max(WEEK_S))
const positiveSeconds = numeric(z.number().positive().max(WEEK_S))
const positiveInteger = numeric(z.number().int().min(1))
const method = z.enum(['auto', 'scan', 'log'])
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'the name of an environment variable, not its value')
const id = z.string().regex(/^[A-Za-z0-9][\w.:-]{7,127}$/, '8 to 128 letters, digits and . _ : -')

const anyVerifier = {
  timeout_s: positiveSeconds.optional(),
  poll_interval_s: positiveSeconds.optional(),
  evidence_redact_fields: names.nullish(),
  evidence_keep_fields: names.nullish(),
  session: z.unknown().optional(),
}
const anySurface = { ...anyVerifier, records_drop_fields: names.default([]) }

const connection = z.strictObject({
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
  base_url: name,
  records_path: z.string().default('/api/db'),
  records_key: name.nullable().default('records'),
  path_params: selectorSchema.optional(),
  auth: z
    .strictObject({
      bearer_env: variable.nullish(),
      basic_env: variable.nullish(),
      header: z
        .string()
        .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'the name of a header')
        .nullish(),
      value_env: variable.nullish(),
    })
    .nullish(),
  records_next_path: name.nullish(),
  records_total_path: name.nullish(),
  records_complete: flag.default(false),
  ...anySurface,
})

const fhir = z.strictObject({
  kind: z.literal('fhir'),
  base_url: name,
  resource_type: name.default('Observation'),
  search_params: selectorSchema.optional(),
  search_param_exprs: selectorSchema.optional(),
  access_token_env: variable.nullish(),
  access_token: name.nullish(),
  verify_tls: flag.default(true),
  field_paths: z.record(z.string(), name).nullish(),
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

const verifier = z.discriminatedUnion('kind', [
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

const effect = z.strictObject({
  kind: z.enum(['record_written', 'record_updated', 'record_deleted', 'field_equals', 'exact_new_set']),
  name: name.optional(),
  table: name.optional(),
  surface: z.string().nullish(),
  probe: z.string().nullish(),
  match: selectorSchema.optional(),
  columns: selectorSchema.optional(),
  count: countSchema.optional(),
  expected_count: countSchema.optional(),
  count_new_only: flag.default(false),
  replaces: flag.default(false),
  requires: selectorSchema.optional(),
  idempotency_key: expressionSchema.optional(),
  key_field: name.default('key'),
  forbid_collateral_loss: flag.optional(),
  forbid_collateral_change: flag.optional(),
  field: name.nullish(),
  value: expressionSchema.optional(),
  new_records: z.array(selectorSchema).nullish(),
  identity_field: name.default('id'),
  timeout_s: seconds.optional(),
  risk: z.enum(['reversible', 'irreversible']).optional(),
  needs_operator_confirmation: flag.default(false),
  readback: z.null().optional(),
})

const record = z.strictObject({
  name: name.default('record'),
  table: name.optional(),
  surface: z.string().nullish(),
  match: names.min(1),
  fields: selectorSchema,
  duplicate_key: z.union([name, names]).nullish(),
  expected_count: numeric(z.number().int().min(0).max(10_000)).default(1),
  timeout_s: seconds.optional(),
  exact_new_set: flag.default(false),
  identity_field: name.default('id'),
  needs_operator_confirmation: flag.default(false),
})

const related = z.strictObject({
  name: name.optional(),
  table: name,
  change: z.enum(['added', 'changed', 'removed', 'none']),
  link: selectorSchema,
  columns: selectorSchema.optional(),
  count: countSchema.optional(),
  present: flag.default(false),
  needs_operator_confirmation: flag.default(false),
})

const allowedTable = z.strictObject({
  table: name,
  mode: z.enum(['append_only', 'skip']).default('append_only'),
  reason: z.string().nullish(),
})

const database = z.strictObject({
  dialect: z.enum(['sqlite', 'mysql', 'postgresql']).optional(),
  read: connection.optional(),
  method: method.optional(),
  views: z.record(z.string(), z.string()).default({}),
  allow_tables: z.array(z.union([name, allowedTable])).default([]),
  new_row_fields: namesByName.default({}),
  ignore_columns: namesByName.default({}),
  ignore_counters: names.default([]),
  max_rows: numeric(z.number().int().min(0)).default(2000),
  settle_s: seconds.default(1),
  settle_attempts: positiveInteger.default(1),
  recheck_after_s: seconds.nullish(),
  schemas: names.default([]),
})

const excuse = z.strictObject({
  table: name,
  columns: names.min(1),
  change: z.enum(['changed', 'added']),
  relation: z.enum(['target', 'actor_row']),
  actor_column: name.nullish(),
  actor_columns: names.nullish(),
  rule: name.optional(),
  shapes: z.record(z.string(), z.enum(['clock', 'step'])).default({}),
  max_rows: positiveInteger.nullish(),
})

const learned = z.strictObject({
  excuses: z.array(excuse),
  proposal_sha256: z.string().regex(/^sha256:[0-9a-f]{64}$/, 'sha256: and 64 hex digits'),
  approved_by: z.string().trim().min(1),
  approved_at: name,
  source: z.unknown().optional(),
})

const sideRecord = z.strictObject({
  surface: z.string(),
  link_field: name,
  of_surface: z.string(),
  of_field: name,
  count: numeric(z.number().int().min(0)).default(1),
})

const frame = z.strictObject({
  database: database.nullish(),
  related: z.array(related).default([]),
  learned: learned.nullish(),
  identity_field: name.nullish(),
  ignore_fields: names.default([]),
  target_fields: names.nullish(),
  target_fields_by_surface: namesByName.default({}),
  side_records: z.array(sideRecord).default([]),
})

/** The shape of `verify.yaml`. `z.toJSONSchema(fileSchema, { io: 'input' })` describes it to editors. */
export const fileSchema = z.strictObject({
  schema_version: z.literal('openadapt.verify/v1').optional(),
  version: z.literal(['1', 1]).optional(),
  verifier: verifier.optional(),
  system_of_record: verifier.optional(),
  effects: z.array(effect).nullish(),
  record: record.nullish(),
  frame: frame.nullish(),
  max_execution_window_s: numeric(z.number().min(1).max(WEEK_S)).default(3600),
  minimum_effect_strength: z
    .enum(['independent_system_of_record', 'independent_session'])
    .default('independent_system_of_record'),
  environment_id: id.default('unnamed-environment'),
  qualification_id: id.default('unqualified-verify-run'),
  app: z.unknown().optional(),
  save_step: z.unknown().optional(),
  inputs: z.unknown().optional(),
  campaign: z.unknown().optional(),
  business_rules: z.unknown().optional(),
})

export const QUALIFY_KEYS: readonly string[] = ['app', 'save_step', 'inputs', 'campaign', 'business_rules']
export const defaultDatabaseKeys = (): DatabaseKeys => database.parse({})

export type FileKeys = z.infer<typeof fileSchema>
export type VerifierKeys = z.infer<typeof verifier>
export type SurfaceKeys = z.infer<typeof surface>
export type ConnectionKeys = z.infer<typeof connection>
export type EffectKeys = z.infer<typeof effect>
export type RecordKeys = z.infer<typeof record>
export type RelatedKeys = z.infer<typeof related>
export type FrameKeys = z.infer<typeof frame>
export type DatabaseKeys = z.infer<typeof database>
export type ExcuseKeys = z.infer<typeof excuse>
export type LearnedKeys = z.infer<typeof learned>
