import { join } from 'node:path'
import { emptyPeriod } from '../model/observation.js'
import { issueReceipt, writeReceipt } from '../verify/receipt.js'
import type { Conclusion } from './conclusion.js'
import type { Episode } from './episode.js'

/** Writes the receipt of a write that had a contract and its params. Returns its path inside `folder`. */
export async function keepReceipt(
  folder: string,
  id: string,
  { intent }: Episode,
  { judgment, periods }: Conclusion,
): Promise<string | undefined> {
  if (!intent?.write || !judgment) return undefined
  const { method } = periods[0] ?? emptyPeriod(0, 0)
  const recheckedAfterS = periods.length > 0 ? intent.write.contract.database?.recheckAfterS : undefined
  const parts = issueReceipt(intent.write, { ...judgment, method, recheckedAfterS }, { correlationId: id })
  await writeReceipt(join(folder, 'writes', id), parts)
  return `writes/${id}/effect-receipt.json`
}
