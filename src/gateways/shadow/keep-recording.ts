import { join } from 'node:path'
import { mergeAll } from '../../model/merge-periods.js'
import { captureDatabase } from '../../recording/capture-database.js'
import { finishRecording } from '../../recording/finish-recording.js'
import { capturedExchange } from '../../recording/recorded-exchange.js'
import type { ShadowConclusion } from './conclusion.js'
import type { ShadowWrite } from './shadow-write.js'

/**
 * Saves a refuted write as a recording, and returns its path inside `folder`. One that overlapped
 * another is not saved: the scaffold would take its neighbour's rows for its own.
 */
export async function keepRecording(
  folder: string,
  id: string,
  { intent, attempts, arrivedAt }: ShadowWrite,
  { verdict, overlapped, observation, snapshot }: ShadowConclusion,
  upstream: string,
): Promise<string | undefined> {
  if (verdict !== 'REFUTED' || overlapped || !intent?.write || !observation || !snapshot) return undefined
  const { contract, params, actor } = intent.write
  const url = contract.database?.connection.url
  const exchanges = attempts.flatMap(({ exchange }) =>
    exchange ? capturedExchange(exchange, arrivedAt, upstream) : [],
  )
  const period = mergeAll(observation.periods)
  // No snapshot is taken at the answer, so which rows came late is not known.
  const moved = { watch: snapshot, period, lateS: 0, lateTables: [] }
  await finishRecording(
    { out: join(folder, 'recordings', id), actor, params },
    {
      startedAt: arrivedAt,
      appUrl: upstream,
      exchanges: await Promise.all(exchanges),
      window:
        url === undefined ? undefined : { capture: (about) => captureDatabase({ ...about, ...moved, url }) },
      noWriteHint: 'Send the write again.',
    },
  )
  return `recordings/${id}`
}
