import { mkdir, rename } from 'node:fs/promises'
import { join } from 'node:path'
import { withDraft } from '../../files/write-atomic.js'
import { issueReceipt, writeReceipt } from '../../monitor/receipt.js'
import { summaryOf } from '../../monitor/result.js'
import type { ShadowConclusion } from './conclusion.js'
import type { ShadowWrite } from './shadow-write.js'

/** Writes the receipt of a write that had a contract and its params. Returns its path inside `folder`. */
export async function keepReceipt(
  folder: string,
  id: string,
  { intent }: ShadowWrite,
  { judgment, ...conclusion }: ShadowConclusion,
): Promise<string | undefined> {
  if (!intent?.write || !judgment) return undefined
  const summary = summaryOf({ ...conclusion, judgment })
  const parts = issueReceipt(intent.write, summary, { correlationId: id })
  // No later run writes into this write's folder, and so none would clear up there after a kill.
  await withDraft(folder, async (draft) => {
    await writeReceipt(draft, parts)
    await mkdir(join(folder, 'writes'), { recursive: true })
    await rename(draft, join(folder, 'writes', id))
  })
  return `writes/${id}/effect-receipt.json`
}
