// A writer that readback does not watch may move just the rows that a write asks for. Those then pass for the write's own.
import type { Contract } from '../../contract/contract.js'
import { rulesOn, selectorsOf } from '../../contract/inputs.js'
import type { RowChange, Transaction } from '../../model/observation.js'
import { because, type Reason } from '../../model/reason.js'
import { cell } from '../../model/value.js'
import type { Write } from '../write.js'
import type { Claimant } from './claimant.js'
import { carriesSentText, foreignBy, namedIn, namesAnother } from './foreign.js'
import type { Commit } from './history.js'

const SAME_CHANGE = because('overlap', 'someone else made the same change at the same time')

/** Whether the transactions moved a table in which the write must move rows. */
export function mayMend({ contract }: Write, transactions: readonly Transaction[]): boolean {
  const tables = new Set(transactions.flatMap(({ changes }) => changes.map(({ table }) => table)))
  return [...tables].some((table) => rulesOn(contract, table).length > 0)
}

/** The rows that confirm the write were committed under another's name, in a column that no rule tests. */
export function underAnotherName(write: Write, transactions: readonly Transaction[]): Reason | undefined {
  const { contract } = write
  const isUntested = ({ table, column }: { table: string; column: string }): boolean =>
    termsOn(contract, table, column).length === 0
  const isTheirs = (one: Transaction): boolean =>
    namesAnother(write, one) &&
    mayMend(write, [one]) &&
    namedIn(one.changes, contract.others?.authors ?? []).every(isUntested)
  return transactions.some(isTheirs) ? SAME_CHANGE : undefined
}

/**
 * Whether a step that the write took for its own may be that of a colleague, whose transaction lacks one. A stamp or a
 * sent value is no such case: whoever set it, the row is as both writes would leave it.
 */
export function mayBeTheirStep(claimant: Claimant, foreign: readonly Commit[]): boolean {
  const { contract } = claimant.write
  const isStamp = ({ table, columns }: RowChange): boolean =>
    columns.every((column) => {
      const terms = termsOn(contract, table, column)
      return terms.length > 0 && terms.every((is) => is === 'clock' || is === 'actor')
    })
  const isStep = ({ table, columns }: RowChange): boolean =>
    columns.some((column) => termsOn(contract, table, column).includes('step'))
  return [...claimant.ties].some(
    ([commit, tie]) =>
      (tie === 'owed' ? !commit.changes.every(isStamp) : tie === 'record' && commit.changes.some(isStep)) &&
      commit.changes.every(({ before }) => before) &&
      mayComplete(claimant, commit, foreign),
  )
}

/** What a refuted write has too much of, or has wrong, may be a colleague's doing. */
export function colleaguesDoing(claimant: Claimant, foreign: readonly Commit[]): Reason | undefined {
  const { write, ties, commits } = claimant
  const records = commits.filter((commit) => ties.get(commit) === 'record')
  const isSpare = (commit: Commit): boolean =>
    namedIn(commit.changes, write.contract.others?.authors ?? []).length === 0 &&
    !carriesSentText(write, commit) &&
    mayComplete(claimant, commit, foreign)
  // If a colleague was first to edit the record, the write had nothing left to do.
  const isFirstEdit = (commit: Commit): boolean =>
    foreignBy(write, commit) !== undefined &&
    claimant.shapes.every(({ effect }) => effect.kind !== 'record_written')
  const isTheirs =
    (ties.size > 1 && commits.some((commit) => namesAnother(write, commit))) ||
    (records.length > 1 && records.some(isSpare)) ||
    records.some(isFirstEdit)
  return isTheirs ? SAME_CHANGE : undefined
}

/** Whether the commit may be the rest of a colleague's write, of which another transaction was set aside. */
function mayComplete({ write }: Claimant, { changes }: Commit, foreign: readonly Commit[]): boolean {
  return foreign.some(
    (theirs) => mayMend(write, [theirs]) && !theirs.changes.some(({ table }) => table === changes[0]?.table),
  )
}

function termsOn(contract: Contract, table: string, column: string): string[] {
  return rulesOn(contract, table)
    .flatMap(selectorsOf)
    .flatMap((selector) => cell(selector, column)?.is ?? [])
}
