import { type Commit, CommitHistory } from '../../judge/attribution/history.js'
import { judgeOn } from '../../judge/attribution/own-rows.js'
import { isIntended } from '../../judge/values/compare.js'
import type { Write } from '../../judge/write.js'
import type { Judgment } from '../../model/judgment.js'
import { mergeAll } from '../../model/merge-periods.js'
import { readId } from '../../model/observation.js'
import { cell, isNumber, sameValue, type Value } from '../../model/value.js'
import { rowsFor } from '../../monitor/judge-with-reads.js'
import type { Conclusion } from '../../monitor/pending-write.js'

/**
 * Judges a write that other traffic left undecided, on its own transactions and on those that may be its
 * bookkeeping: they are nobody's, and move only its own rows or rows that hold its actor.
 */
export async function judgeOwnMoves(
  write: Write,
  { transactions, observation, snapshot }: Pick<Conclusion, 'transactions' | 'observation' | 'snapshot'>,
): Promise<Judgment | undefined> {
  if (!transactions || !observation) return undefined
  const rows = new Set(transactions.own.flatMap(({ identities }) => identities))
  const isActor = (value: Value | undefined): boolean =>
    write.actor !== undefined &&
    (isNumber(value) || typeof value === 'string') &&
    isIntended(value, write.actor, 'other')
  const mayBeItsOwn = ({ changes, identities }: Commit): boolean =>
    changes.every(
      ({ before, after = {} }, at) =>
        rows.has(identities[at]!) ||
        Object.entries(after).some(
          ([column, value]) => isActor(value) && (!before || sameValue(cell(before, column), value)),
        ),
    )
  const commits = [...transactions.own, ...transactions.unowned.filter(mayBeItsOwn)]
  if (commits.some(({ isMerged }) => isMerged)) return undefined
  const window = { ...mergeAll(observation.periods), counters: [] }
  const inOrder = commits.sort((a, b) => a.seq - b.seq)
  const work = judgeOn(new CommitHistory(), [write], window, inOrder)
  let step = work.next()
  while (!step.done) {
    const read = step.value
    step = work.next(read && (cell(observation.reads, readId(read)) ?? (await rowsFor(read, snapshot))))
  }
  return step.value[0]!.judgment
}
