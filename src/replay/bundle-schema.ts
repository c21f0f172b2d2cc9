import { z } from 'zod'

const text = z.string().optional()
const flag = z.boolean().optional()
const number = z.number().optional()
const names = z.array(z.string()).readonly()
const pair = z.tuple([z.number(), z.number()]).readonly().optional()

export const structuralSchema = z.object({
  selector: text,
  role: text,
  name: text,
  frame_path: names.optional(),
  /** The element's own name may be all that tells its row from the next, so it is compared too. */
  in_row: flag,
})

export const stepSchema = z.object({
  id: z.string(),
  action: z.string(),
  anchor: z
    .object({
      structural: structuralSchema.optional(),
      click_point: pair,
      structured_identity: text,
      identity_template: z
        .looseObject({ salt: text, structured: text, structured_params: names.optional() })
        .optional(),
      context_text: text,
      identifier_crop: text,
    })
    .optional(),
  text,
  /** Of a select that takes several. */
  values: names.optional(),
  param: text,
  secret: flag,
  key: text,
  modifiers: names.optional(),
  scroll_dx: number,
  scroll_dy: number,
  /** Where `navigate` goes. */
  url: text,
  /** Of the page on which it was typed. A secret is typed nowhere else. By default the app's. */
  origin: text,
  /** What to do with the page's own confirm box, if the step opens one. */
  dialog: z.enum(['accept', 'dismiss']).optional(),
  /** `irreversible` marks a step that saves. */
  risk: text,
  timeout_s: z.number().positive().optional(),
  identity_armed: flag,
  guard: z.unknown().optional(),
})

export const placeholderSchema = z.object({
  in: z.enum(['path', 'query', 'body']),
  /** A segment's position, a name, or a dotted path into JSON. */
  field: z.string(),
  param: z.string(),
  /** Text that comes before the value, such as `Patient/`. */
  prefix: text,
})

export const requestSchema = z.object({
  method: z.string(),
  url: z.url({ protocol: /^https?$/ }),
  /** What the app answered when it was recorded. */
  status: number,
  request_type: text,
  form: z
    .array(z.tuple([z.string(), z.string()]).readonly())
    .readonly()
    .optional(),
  body: text,
  /** How it signed in: a scheme of Authorization, `cookie`, or a header's name. */
  auth: text,
  /** The placeholders, under the key that stored bundles have. */
  slots: z.array(placeholderSchema).readonly(),
  /** Why it cannot be sent again. */
  unreplayable: text,
})

export const workflowSchema = z.object({
  name: text,
  recording_id: text,
  surface: z.string().default('web'),
  viewport: pair,
  secret_params: names.default([]),
  steps: z.array(stepSchema).default([]),
  program: z.unknown().optional(),
  readback: z.object({ app_url: text, field_params: names, fresh_params: names }).optional(),
  requests: z.array(requestSchema).default([]),
})
