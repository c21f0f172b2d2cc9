import { z } from 'zod'
import type { Contract } from '../../contract/contract.js'
import { numeric } from '../../contract/yaml-schema.js'
import { isJsonObject } from '../../model/json.js'

const label = z.union([z.string().min(1), z.number().transform(String)], 'is required, as text')
const address = z.url({ protocol: /^https?$/, error: 'is required, as an http or https URL' })
const unused = z.unknown().optional()

const resetSchema = z
  .strictObject(
    {
      command: z
        .union([z.string().min(1), z.array(label).min(1)], 'must be a shell line or a list of words')
        .optional(),
      http: z.strictObject({ method: z.string().default('POST'), url: z.string(), body: unused }).optional(),
      python: z.undefined('is not supported: run the hook with "command", or reset over "http"').optional(),
    },
    { error: ({ code }) => (code === 'invalid_type' ? 'is required: give "command" or "http"' : undefined) },
  )
  .refine(
    ({ command, http }) => (command === undefined) !== (http === undefined),
    'needs exactly one of "command" and "http"',
  )

const sections = {
  app: z
    .strictObject({
      name: label,
      url: address,
      version: label,
      entry_url: address.optional(),
      reset: resetSchema,
      target: unused,
      session: unused,
    })
    .optional(),
  save_step: z.string().default('auto'),
  inputs: z
    .strictObject({
      source: z.enum(['recorded', 'file']).optional(),
      file: z.string().optional(),
      params: z.record(z.string(), z.unknown()).optional(),
      unique: z.array(z.string(), 'must be a list of params').optional(),
    })
    .refine(
      ({ source, file }) => source === undefined || (source === 'file') === (file !== undefined),
      '"source: file" and "file" go together',
    )
    .prefault({}),
  campaign: z
    .strictObject({
      id: label.optional(),
      trials: numeric(z.number().int().min(1).max(1000)).default(3),
      cases: unused,
      policy: unused,
    })
    .prefault({}),
}

/** The sections of `verify.yaml` that only `qualify` reads. */
export type Campaign = { readonly [Key in keyof typeof sections]: z.output<(typeof sections)[Key]> }
export type CampaignApp = NonNullable<Campaign['app']>

/** A section with a problem stands as its default, so that the problems of the others are found too. */
export function readCampaign({ qualify }: Contract): {
  campaign: Campaign
  problems: string[]
  notes: string[]
} {
  const problems: string[] = []
  const read = <T>(key: keyof Campaign, schema: z.ZodType<T>): T => {
    const result = schema.safeParse(qualify[key] ?? undefined)
    if (result.success) return result.data
    problems.push(
      ...result.error.issues.map(({ path, message }) => `${[key, ...path].join('.')}: ${message}`),
    )
    return schema.parse(undefined)
  }
  const campaign = {
    app: read('app', sections.app),
    save_step: read('save_step', sections.save_step),
    inputs: read('inputs', sections.inputs),
    campaign: read('campaign', sections.campaign),
  }
  const unapplied = ['app.session', 'campaign.cases', 'campaign.policy', 'business_rules'].filter(
    (path) =>
      path.split('.').reduce<unknown>((at, key) => (isJsonObject(at) ? at[key] : undefined), qualify) !==
      undefined,
  )
  const notes = [
    ...unapplied.map((path) => `${path} is OpenAdapt's, and was not applied`),
    ...(qualify.app ? [] : ['there is no app.reset, so each trial ran on what the earlier ones left']),
  ]
  return { campaign, problems, notes }
}
