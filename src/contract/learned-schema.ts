import { z } from 'zod'
import { shapeSchema } from '../model/shape.js'
import { name } from './expression-schema.js'
import { names, positiveInteger } from './value-schemas.js'

const excuse = z.strictObject({
  table: name,
  columns: names.min(1),
  change: z.enum(['changed', 'added']),
  relation: z.enum(['target', 'actor_row']),
  actor_column: name.nullish(),
  actor_columns: names.nullish(),
  rule: name.optional(),
  shapes: z.record(z.string(), shapeSchema).default({}),
  max_rows: positiveInteger.nullish(),
})

export const learned = z.strictObject({
  excuses: z.array(excuse),
  proposal_sha256: z.string().regex(/^sha256:[0-9a-f]{64}$/, 'sha256: and 64 hex digits'),
  approved_by: z.string().trim().min(1),
  approved_at: name,
  source: z.unknown().optional(),
})

export type ExcuseKeys = z.infer<typeof excuse>
export type LearnedKeys = z.infer<typeof learned>
