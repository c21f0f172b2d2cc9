import { judge, type Write } from '../judge/judge.js'
import { UnreadableError } from '../model/errors.js'
import type { Judgment } from '../model/judgment.js'
import { type KeyedRead, type Observation, type Rows, readId } from '../model/observation.js'
import type { Watch } from '../sources/source.js'

export interface Judged {
  /** In the order of the writes. */
  readonly judgments: readonly Judgment[]
  /** With every read that the judge asked for. */
  readonly observation: Observation
}

/** Judges, answering the judge's reads from the watch's latest image, which must be the observation's. */
export async function judgeWithReads(
  writes: readonly Write[],
  start: Observation,
  watch: Pick<Watch, 'read'> | undefined,
): Promise<Judged> {
  let observation = start
  for (;;) {
    const answer = judge(writes, observation)
    if ('judgments' in answer) return { judgments: answer.judgments, observation }
    const reads = { ...observation.reads }
    const unanswered = answer.reads.filter((read) => !Object.hasOwn(reads, readId(read)))
    if (unanswered.length === 0) throw new Error('the judge asked only for reads that it already has')
    for (const read of unanswered) reads[readId(read)] ??= await rowsFor(read, watch)
    observation = { ...observation, reads }
  }
}

export async function rowsFor(read: KeyedRead, watch: Pick<Watch, 'read'> | undefined): Promise<Rows> {
  if (!watch) return { gap: 'the database could not be read' }
  try {
    return await watch.read(read)
  } catch (error) {
    if (error instanceof UnreadableError) return { gap: error.message }
    throw error
  }
}
