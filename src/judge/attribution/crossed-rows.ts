// Another transaction may move a row that the write reads or adds, and so make a correct write look wrong.
import { expressionsOf } from '../../contract/inputs.js'
import { because, type Reason } from '../../model/reason.js'
import type { Of } from '../values-of.js'
import type { Claimant } from './claimant.js'
import type { CommitHistory, Move } from './history.js'
import type { OwnJudgment } from './own-rows.js'
import { keysOfRead } from './moves.js'

/** An app reads a price before it commits the sale, and someone may edit the price in between. */
export function editedSource(
  history: CommitHistory,
  claimant: Claimant,
  own: OwnJudgment,
): Reason | undefined {
  const until = claimant.commits.at(-1)?.seq ?? -1
  for (const term of expressionsOf(claimant.write.contract)) {
    if (term.is !== 'lookup' && term.is !== 'same_as') continue
    const edit = movesOfSource(history, claimant, own, term).find(
      ({ commit, change }) =>
        commit.seq < until &&
        !claimant.ties.has(commit) &&
        change.change === 'changed' &&
        change.columns.includes(term.column),
    )
    if (!edit) continue
    const { table } = edit.change
    const text = `another writer changed ${table}.${term.column}, which the check reads, while the write ran`
    return because('overlap', text, table)
  }
  return undefined
}

/** The moves in the write's window of the rows that the term reads. */
function movesOfSource(
  history: CommitHistory,
  { first, window }: Claimant,
  { reads, context }: OwnJudgment,
  term: Of<'lookup' | 'same_as'>,
): Move[] {
  if (term.is === 'same_as') {
    const { store, rows = [] } = context.named.get(term.rule) ?? {}
    const identities = new Set(rows.flatMap(({ before }) => (before && store?.identityOf(before)) || []))
    return history.movesOfRows(identities, first, window.lastPeriod)
  }
  const table = context.tables.schemaOf(term.table)
  return reads.flatMap((read) =>
    table && read.table === table.name
      ? history.moves(table.name, keysOfRead(table, read), first, window.lastPeriod)
      : [],
  )
}

/** A worker may take the write's job together with other people's, in a transaction that is then not the write's. */
export function takenJob(
  history: CommitHistory,
  { write, ties, first, window }: Claimant,
  { context }: OwnJudgment,
): Reason | undefined {
  const jobs = (write.contract.database?.queues ?? [])
    .flatMap(({ table }) => context.tables.entriesOf(table))
    .filter(({ change, claims }) => !change.before && claims.length === 0)
  const taken = history
    .movesOfRows(new Set(jobs.map(({ identity }) => identity)), first, window.lastPeriod)
    .find(({ commit, change }) => !change.after && !ties.has(commit))
  const table = taken?.change.table
  return table === undefined
    ? undefined
    : because('overlap', `its job in ${table} was taken together with rows that are not its own`, table)
}
