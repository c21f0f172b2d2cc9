import { z } from 'zod'
import { dateOrderSchema, mapSchema, scalarSchema, transformSchema } from './transforms.js'
import { flag, numeric } from './yaml-schema.js'

export const name = z.string().min(1)

export const expressionSchema: z.ZodType = z.lazy(() => z.union([scalarSchema, expressionKeys]))
export const selectorSchema = z.record(z.string(), expressionSchema)

/** Which keys go together is for `readExpression` to say. */
export const expressionKeys = z.strictObject({
  literal: scalarSchema.optional(),
  param: name.nullish(),
  default: scalarSchema.optional(),
  one_of: z.array(expressionSchema).min(1).optional(),
  lookup: name.optional(),
  where: selectorSchema.optional(),
  same_as: name.optional(),
  before: flag.optional(),
  passed: flag.optional(),
  template: z.union([z.string(), z.array(expressionSchema).min(1)]).optional(),
  with: selectorSchema.optional(),
  item: z.union([name, z.literal(true), z.null()]).optional(),
  step: numeric(z.number()).optional(),
  times: expressionSchema.optional(),
  min: numeric(z.number()).optional(),
  is: z.enum(['clock', 'actor', 'any', 'fresh', 'random', 'address', 'user_agent']).nullish(),
  format: z.enum(['uuid', 'hex', 'token', 'bytes']).optional(),
  length: numeric(z.number().int().min(1)).optional(),
  shared: flag.optional(),
  below: numeric(z.number().positive()).optional(),
  words: expressionSchema.optional(),
  ending: name.optional(),
  agree: z.array(expressionSchema).min(2).optional(),
  contains: z.array(expressionSchema).min(1).optional(),
  pattern: z.array(expressionSchema).min(1).optional(),
  like: name.optional(),
  document: selectorSchema.optional(),
  only: flag.optional(),
  merge: expressionSchema.optional(),
  deep: flag.optional(),
  sum: z.array(expressionSchema).min(2).optional(),
  product: z.array(expressionSchema).min(2).optional(),
  percent: z.array(expressionSchema).length(2).optional(),
  difference: z.array(expressionSchema).length(2).optional(),
  total: z.union([name, z.array(name).min(1)]).optional(),
  count_of: name.optional(),
  per: name.optional(),
  today: z
    .string()
    .regex(/YY|GGGG|[QMWDH]/, 'a format such as YYYY-MM-DD')
    .optional(),
  at_least: expressionSchema.optional(),
  at_most: expressionSchema.optional(),
  next: selectorSchema.optional(),
  first: numeric(z.number().int()).optional(),
  down: flag.optional(),
  round: numeric(z.number().int().min(0).max(20)).optional(),
  open_question: name.optional(),
  if_sent: flag.optional(),
  was_empty: flag.optional(),
  was_less: flag.optional(),
  unit: z.enum(['s', 'ms', 'us', 'ns', 'minute', 'day']).optional(),
  zone: name.optional(),
  skew_s: numeric(z.number().min(0)).optional(),
  plus_s: numeric(z.number()).optional(),
  plus_days: numeric(z.number().int().min(-1e5).max(1e5)).optional(),
  transform: z.union([transformSchema, z.array(transformSchema)]).optional(),
  map: mapSchema.nullish(),
  stored: z.enum(['upper', 'lower', 'capitalize_words']).nullish(),
  number: flag.nullish(),
  kind: z.enum(['text', 'code', 'email', 'phone', 'number', 'currency', 'date']).nullish(),
  date_order: dateOrderSchema.nullish(),
  absent_is_null: flag.nullish(),
  optional: flag.optional(),
  except: expressionSchema.optional(),
})

export type ExpressionKeys = z.infer<typeof expressionKeys>

const amount = numeric(z.number().int().min(0))

export const countKeys = z.strictObject({
  exactly: amount.optional(),
  min: amount.optional(),
  max: amount.optional(),
  once_per: name.optional(),
  each: z.union([name, expressionKeys]).optional(),
  beside: z.array(name).min(1).optional(),
  in_order: flag.optional(),
  numbered_from: amount.optional(),
  under: name.optional(),
  lengths: name.optional(),
  with: name.optional(),
})

export const countSchema = z.union([amount, z.literal('all'), countKeys])
