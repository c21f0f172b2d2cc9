import { isBound } from '../../contract/allowance.js'
import type { Judgment } from '../../model/judgment.js'
import { fits } from '../fits.js'
import { unexplainedColumns } from '../frame/unexplained.js'
import { attempt } from '../indeterminate.js'
import { type LedgerEntry, latest, unmoved } from '../ledger.js'
import { isLeftOut } from '../left-out.js'
import type { WriteContext } from '../write-context.js'
import type { Commit } from './history.js'
import type { OwnJudgment } from './own-rows.js'

/** A write's rules ask for some rows (`owed`), only have room for them (`allowed`), or do not explain them. */
export type Explanation = 'owed' | 'allowed' | undefined

/** Whether one of the write's rules, or of its rows, is about a row of the commit. It is quick, and errs towards yes. */
export function mayExplain({ contract, tables, scope }: WriteContext, commit: Commit): boolean {
  return commit.changes.some(
    (change, at) =>
      tables.entriesOf(change.table).some(({ identity }) => identity === commit.identities[at]) ||
      contract.allowances.some((one) => isBound(one) && one.table === change.table) ||
      contract.effects.some(
        ({ place }) => 'table' in place && place.table === change.table && contract.effects.length > 1,
      ) ||
      contract.related.some(({ table, change: kind, link, name }) => {
        if (table !== change.table || kind !== change.change) return false
        const row = unmoved(change.before ?? latest(change))
        return attempt(() => fits(tables.store(table), link, row, { ...scope, self: name })) !== false
      }),
  )
}

/** Whether nothing is wrong with the write but rows that it lacks, and new rows that the commit goes on with. */
export function mayOnlyLack({ byRules, context }: OwnJudgment, { changes, identities }: Commit): boolean {
  const isSound = (entry: LedgerEntry): boolean =>
    identities.includes(entry.identity)
      ? !entry.change.before || entry.claims.some(({ by }) => by === 'effect')
      : unexplainedColumns(context, entry) === undefined
  return (
    context.alone &&
    context.effectsHeld &&
    context.tables.entries.every(isSound) &&
    byRules.frame.moves.every(({ table }) => changes.some((change) => change.table === table))
  )
}

/** Compares a write's judgments without the commits and with them. */
export function explanationOf(
  commits: readonly Commit[],
  without: OwnJudgment,
  { byRules, context }: OwnJudgment,
): Explanation {
  const [before, after] = [faultsOf(without.byRules), faultsOf(byRules)]
  if (after.effects !== before.effects)
    return after.effects < before.effects && after.strays === 0 ? 'owed' : undefined
  const identities = new Set(commits.flatMap((commit) => commit.identities))
  const entries = context.tables.entries.filter(({ identity }) => identities.has(identity))
  // A worker may do nothing but take the write's job out of its queue.
  const cancelOut =
    entries.length === 0 && (commits.length > 1 ? after.isConfirmed : after.strays < before.strays)
  const isExplained =
    (cancelOut || entries.some(({ claims }) => claims.length > 0)) &&
    entries.every(({ claims, change }) => claims.length > 0 || isLeftOut(context.contract, change))
  const isWorse = after.strays > before.strays || after.wrong > before.wrong || after.missing > before.missing
  if (!isExplained || isWorse || (before.isConfirmed && !after.isConfirmed)) return undefined
  // A rule may need several commits, but one that lacked nothing is owed nothing.
  const isNearer = before.tables.some((table) => after.rowsOf(table) > before.rowsOf(table))
  return isNearer || after.missing + after.strays < before.missing + before.strays ? 'owed' : 'allowed'
}

interface Faults extends Record<'effects' | 'strays' | 'missing' | 'wrong', number> {
  readonly isConfirmed: boolean
  /** Those in which a row is missing or astray. */
  readonly tables: readonly string[]
  /** How many rows of the table the related rules explain. */
  readonly rowsOf: (table: string) => number
}

function faultsOf({ verdict, effects, frame, causes }: Judgment): Faults {
  const missing = frame.moves.filter(({ change }) => change === 'missing').length
  return {
    isConfirmed: verdict === 'CONFIRMED',
    effects: effects.filter((effect) => effect.verdict !== 'CONFIRMED').length,
    strays: frame.collateralCount - missing,
    missing,
    wrong: causes.filter(({ code }) => code === 'value-differs').length,
    tables: frame.moves.map(({ table }) => table),
    rowsOf: (table) => frame.related.reduce((sum, one) => sum + (one.table === table ? one.rows : 0), 0),
  }
}
