import type { KeyObject } from 'node:crypto'
import { z } from 'zod'
import { sha256 } from '../model/digest.js'
import type { Verdict } from '../model/judgment.js'
import { orNothing } from '../model/or-nothing.js'
import { seal, unseal } from './dsse.js'

const VERSION = 'readback.signed-receipt/v1'

const linkSchema = z.object({
  schema_version: z.literal(VERSION),
  chain_id: z.string(),
  /** From 1. */
  position: z.number(),
  /** The digest of the payload before this one. */
  previous: z.string().nullable(),
  /** Only the last link has it, so that a chain which is cut short shows. */
  verdict: z.enum(['CONFIRMED', 'REFUTED', 'INDETERMINATE']).optional(),
  content: z.unknown(),
})

export type ChainCheck =
  | {
      readonly valid: true
      readonly verdict: Verdict
      readonly chain_id: string
      readonly receipts: readonly unknown[]
    }
  | { readonly valid: false; readonly problem: string }

/** An envelope on each line: the receipts in their order, and then `last`, which gives the verdict on the whole. */
export function chainText(
  id: string,
  receipts: readonly object[],
  last: { readonly verdict: Verdict },
  key: KeyObject | undefined,
): string {
  let previous: string | null = null
  const lines = [...receipts, last].map((content, at) => {
    const verdict = at === receipts.length ? last.verdict : undefined
    const link = { schema_version: VERSION, chain_id: id, position: at + 1, previous, verdict, content }
    const payload = Buffer.from(JSON.stringify(link))
    previous = `sha256:${sha256(payload)}`
    return `${seal(payload, key)}\n`
  })
  return lines.join('')
}

/** Whether the text is one whole chain, as the owner of that key signed it. */
export function checkChain(text: string, key: KeyObject): ChainCheck {
  const lines = text.replace(/(\r?\n)+$/, '').split(/\r?\n/)
  const receipts: unknown[] = []
  let previous: string | null = null
  for (const [at, line] of lines.entries()) {
    const fault = (what: string): ChainCheck => ({
      valid: false,
      problem: `the receipt on line ${at + 1} ${what}`,
    })
    const payload = unseal(line, key)
    if (typeof payload === 'string') return fault(payload)
    const link = linkSchema.safeParse(orNothing(() => JSON.parse(payload.toString()) as unknown)).data
    if (!link) return fault('has a format that this release does not know')
    if (link.previous !== previous)
      return fault('does not follow the one before it: a receipt is missing, or out of place')
    previous = `sha256:${sha256(payload)}`
    receipts.push(link.content)
    if (link.verdict && at === lines.length - 1)
      return { valid: true, verdict: link.verdict, chain_id: link.chain_id, receipts }
  }
  return {
    valid: false,
    problem: 'the chain is cut short: its last receipt, which gives the verdict, is missing',
  }
}
