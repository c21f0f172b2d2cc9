import { z } from 'zod'
import { readYaml } from '../../contract/yaml-document.js'
import { numeric, parseNode } from '../../contract/yaml-schema.js'
import { readText } from '../../files/read-text.js'
import { shapeSchema } from '../../model/shape.js'
import { PROPOSAL_VERSION } from './proposal-format.js'
import { proposalDigest } from './digests.js'

const names = z.array(z.string())
const absent = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.nullish().transform((value) => value ?? undefined)

const excuse = z.object({
  id: z.string(),
  table: z.string(),
  columns: names,
  change: z.enum(['changed', 'added']),
  relation: z.enum(['target', 'actor_row']),
  actor_column: absent(z.string()),
  actor_columns: absent(names),
  rule: absent(z.string()),
  shapes: absent(z.record(z.string(), shapeSchema)),
  max_rows: absent(numeric(z.number())),
  free_columns: absent(names),
  carried_over: z.object({}).optional(),
  replaces: names.default([]),
})

const kind = z.object({
  contracts: z.array(z.object({ file: z.string(), rules_sha256: z.string().optional() })).default([]),
  excuses: z.array(excuse),
  readings: z
    .array(
      z.object({
        id: z.string(),
        rule: z.string(),
        column: z.string(),
        of: numeric(z.number()),
        held: z.array(numeric(z.number())),
      }),
    )
    .default([]),
})

const others = z.object({
  authors: z.array(z.object({ id: z.string(), column: z.string(), system_accounts: names })),
  background: z.array(
    z.object({
      id: z.string(),
      table: z.string(),
      change: z.enum(['added', 'changed', 'removed']),
      columns: names,
      warnings: names,
    }),
  ),
})

const proposal = z.object({
  kinds: z.record(z.string(), kind),
  others: others.default({ authors: [], background: [] }),
  proposal_sha256: z.string(),
})

export type ListedExcuse = z.infer<typeof excuse>
export type ListedKind = z.infer<typeof kind>

/** The part of a proposal that approving needs. Refuses one whose digest no longer fits. */
export async function readProposal(file: string): Promise<z.infer<typeof proposal>> {
  const root = readYaml(await readText(file, 'proposal'), file)
  if (root.get('schema_version').text !== PROPOSAL_VERSION) {
    const hint = 'Give the proposal.yaml that "learn propose" wrote.'
    throw root.get('schema_version').refusal('invalid-proposal', `this is no ${PROPOSAL_VERSION}`, hint)
  }
  if (root.get('proposal_sha256').text !== proposalDigest(root.toExactData() as object)) {
    const hint = 'Run "learn propose" again. To leave an excuse out, approve with --reject ID.'
    throw root
      .get('proposal_sha256')
      .refusal('proposal-edited', 'the digest does not match, so the proposal was edited', hint)
  }
  return parseNode(root, proposal)
}
