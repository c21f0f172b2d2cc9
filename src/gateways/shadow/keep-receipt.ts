import { mkdir, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { draftIn } from '../../files/write-atomic.js'
import { emptyPeriod } from '../../model/observation.js'
import { issueReceipt, writeReceipt } from '../../monitor/receipt.js'
import type { Conclusion } from './conclusion.js'
import type { OpenWrite } from './episode.js'

/** Writes the receipt of a write that had a contract and its params. Returns its path inside `folder`. */
export async function keepReceipt(
  folder: string,
  id: string,
  { intent }: OpenWrite,
  { judgment, periods }: Conclusion,
): Promise<string | undefined> {
  if (!intent?.write || !judgment) return undefined
  const { method } = periods[0] ?? emptyPeriod(0, 0)
  const recheckedAfterS = periods.length > 0 ? intent.write.contract.database?.recheckAfterS : undefined
  const parts = issueReceipt(intent.write, { ...judgment, method, recheckedAfterS }, { correlationId: id })
  // No later run writes into this write's folder, and so none would clear up there after a kill.
  const draft = await draftIn(folder)
  try {
    await writeReceipt(draft, parts)
    await mkdir(join(folder, 'writes'), { recursive: true })
    await rename(draft, join(folder, 'writes', id))
  } catch (error) {
    await rm(draft, { recursive: true, force: true })
    throw error
  }
  return `writes/${id}/effect-receipt.json`
}
