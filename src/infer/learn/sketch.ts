import { z } from 'zod'
import type { Others } from '../../contract/contract.js'
import { accountDigest, namedIn } from '../../judge/attribution/foreign.js'
import { distinct } from '../../model/collections.js'
import type { Transaction } from '../../model/observation.js'
import { groupsOf, sortedSet } from './groups.js'

/** `column` is `TABLE.COLUMN`, and `account` the digest of the id that it was set to. */
export const signatureSchema = z.object({ column: z.string(), account: z.string() })

/** `count` transactions that look alike, by names and digests. */
export const sketchSchema = z.object({
  moves: z.array(
    z.object({
      table: z.string(),
      change: z.enum(['added', 'changed', 'removed']),
      columns: z.array(z.string()),
    }),
  ),
  authors: z.array(signatureSchema),
  count: z.number(),
})

export type Signature = z.infer<typeof signatureSchema>
export type Sketch = z.infer<typeof sketchSchema>

/** Transactions that a source could not tell apart have no one author, and are no evidence. */
export function sketchesOf(transactions: readonly Transaction[], authors: Others['authors']): Sketch[] {
  const sketches = transactions
    .filter(({ isMerged, changes }) => !isMerged && changes.length > 0)
    .map((one) => ({ moves: movesOf(one), authors: signaturesOf([one], authors) }))
  return groupsOf(sketches, (sketch) => sketch).map((group) => ({ ...group[0], count: group.length }))
}

export function signaturesOf(transactions: readonly Transaction[], authors: Others['authors']): Signature[] {
  return distinct(
    transactions
      .flatMap(({ changes }) => namedIn(changes, authors))
      .map(({ table, column, value }) => ({ column: `${table}.${column}`, account: accountDigest(value) })),
  )
}

function movesOf({ changes }: Transaction): Sketch['moves'] {
  return groupsOf(changes, ({ table, change }) => [table, change]).map((group) => {
    const [{ table, change }] = group
    const columns = change === 'changed' ? sortedSet(group.flatMap((one) => one.columns)) : []
    return { table, change, columns }
  })
}
