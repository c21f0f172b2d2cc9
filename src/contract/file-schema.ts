import { z } from 'zod'
import { TEXT_FEATURES, type TextFeature } from './text-features.js'
import { STORED_TYPES } from './contract.js'
import { countSchema, expressionSchema, name, selectorSchema } from './expression-schema.js'
import { learned } from './learned-schema.js'
import { scalarSchema } from './transforms.js'
import { method, names, namesByName, positiveInteger, seconds, WEEK_S } from './value-schemas.js'
import { connection, verifier } from './verifier-schema.js'
import { flag, numeric } from './yaml-schema.js'

const id = z.string().regex(/^[A-Za-z0-9][\w.:-]{7,127}$/, '8 to 128 letters, digits and . _ : -')

const effect = z.strictObject({
  kind: z.enum(['record_written', 'record_updated', 'record_deleted', 'field_equals', 'exact_new_set']),
  name: name.optional(),
  table: name.optional(),
  surface: z.string().nullish(),
  probe: z.string().nullish(),
  match: selectorSchema.optional(),
  columns: selectorSchema.optional(),
  other_fields: z.array(z.string()).optional(),
  filled_fields: z.record(z.string(), z.enum(['present', 'unique'])).optional(),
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
  exists: flag.default(false),
  among: name.optional(),
  required: flag.default(false),
  needs_operator_confirmation: flag.default(false),
})

const allowedTable = z.strictObject({
  table: name,
  mode: z.enum(['append_only', 'skip']).default('append_only'),
  reason: z.string().nullish(),
})

const queue = z.strictObject({
  table: name,
  pending: z.record(z.string(), z.union([scalarSchema, z.array(scalarSchema).min(1)])).optional(),
  timeout_s: seconds.default(30),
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
  queues: z.array(queue).default([]),
  full_text: z.array(z.strictObject({ index: name, table: name, columns: names })).default([]),
  schemas: names.default([]),
})

const sideRecord = z.strictObject({
  surface: z.string(),
  link_field: name,
  of_surface: z.string(),
  of_field: name,
  count: numeric(z.number().int().min(0)).default(1),
})

const others = z.strictObject({
  strict: flag.default(false),
  authors: names.default([]),
  system_accounts: z.array(z.union([name, z.number()])).default([]),
  background: z
    .array(
      z.strictObject({
        table: name,
        change: z.enum(['added', 'changed', 'removed']),
        columns: names.default([]),
      }),
    )
    .default([]),
  proposal_sha256: learned.shape.proposal_sha256.optional(),
  approved_by: learned.shape.approved_by.optional(),
  approved_at: learned.shape.approved_at.optional(),
})

const frame = z.strictObject({
  database: database.nullish(),
  related: z.array(related).default([]),
  learned: learned.nullish(),
  others: others.nullish(),
  identity_field: name.nullish(),
  ignore_fields: names.default([]),
  target_fields: names.nullish(),
  target_fields_by_surface: namesByName.default({}),
  side_records: z.array(sideRecord).default([]),
})

const storedType: z.ZodType = z.union([
  z.enum(STORED_TYPES),
  z.record(
    z.string(),
    z.lazy(() => storedType),
  ),
])

/** The shape of `verify.yaml`. `z.toJSONSchema(fileSchema, { io: 'input' })` describes it to editors. */
export const fileSchema = z.strictObject({
  schema_version: z.literal('openadapt.verify/v1').optional(),
  version: z.literal(['1', 1]).optional(),
  verifier: verifier.optional(),
  system_of_record: verifier.optional(),
  effects: z.array(effect).nullish(),
  record: record.nullish(),
  frame: frame.nullish(),
  pinned: z.record(z.string(), z.union([expressionSchema, z.array(scalarSchema)])).nullish(),
  credentials: names.nullish(),
  not_stored: names.nullish(),
  unproved: z
    .strictObject({
      sent: names.default([]),
      unsent: names.default([]),
      moved: names.optional(),
      unmoved: names.optional(),
      longer: z.record(z.string(), numeric(z.number().int().min(1))).optional(),
    })
    .nullish(),
  recorded_without: z
    .record(z.string(), z.array(z.enum(Object.keys(TEXT_FEATURES) as TextFeature[])))
    .nullish(),
  stored_as: z.record(z.string(), z.record(z.string(), storedType)).nullish(),
  open_questions: z.record(z.string(), name).nullish(),
  accepted: names.nullish(),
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

/** The parts of a frame that a project says once, for all its checks. */
export const sharedFrameSchemas = { database, others, related }

export const QUALIFY_KEYS: readonly string[] = ['app', 'save_step', 'inputs', 'campaign', 'business_rules']
export const defaultDatabaseKeys = (): DatabaseKeys => database.parse({})

export type FileKeys = z.infer<typeof fileSchema>
export type EffectKeys = z.infer<typeof effect>
export type RecordKeys = z.infer<typeof record>
export type RelatedKeys = z.infer<typeof related>
export type OthersKeys = z.infer<typeof others>
export type FrameKeys = z.infer<typeof frame>
export type DatabaseKeys = z.infer<typeof database>
