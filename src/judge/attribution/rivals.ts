import type { Judgment } from '../../model/judgment.js'
import { because, type Reason } from '../../model/reason.js'
import { fits } from '../fits.js'
import { attempt } from '../indeterminate.js'
import type { WriteContext } from '../write-context.js'
import type { Claimant, WriteWindow } from './claimant.js'
import { mayMend } from './colleagues.js'
import type { Commit, CommitHistory, Reading } from './history.js'
import type { Owners } from './owners.js'
import { movesAbout } from './record-shape.js'

/** Beyond this, a chain of writes that may have each other's rows is given up. */
const MAX_RIVALS = 200
export const RIVALS = because(
  'overlap',
  'another write asked for the same rows at the same time, and not both have them',
)
export const REWRITTEN = because(
  'overlap',
  'its record was changed again before the last poll, by a write that is not confirmed',
)
export const MERGED = because(
  'overlap',
  'rows of several transactions cannot be told apart, and not all of them are explained',
)

/** Where a transaction fits several writes, giving it to one is a guess. This says when a verdict rests on such a guess. */
export class Rivals {
  readonly #history: CommitHistory
  readonly #owners: Owners
  readonly #near: () => readonly WriteWindow[]
  readonly #unowned: (claimant: Claimant) => Reading<Commit[]>

  constructor(
    history: CommitHistory,
    owners: Owners,
    near: () => readonly WriteWindow[],
    unowned: (claimant: Claimant) => Reading<Commit[]>,
  ) {
    this.#history = history
    this.#owners = owners
    this.#near = near
    this.#unowned = unowned
  }

  /** What a write lacks, or has too much of, may come from the way in which the transactions were shared out. */
  *doubtOfRefutation(claimant: Claimant, { causes }: Judgment): Reading<Reason | undefined> {
    const { write, shapes, ties, first, window } = claimant
    const isUnread = (one: WriteWindow): boolean =>
      !one.write && claimant.commits.some((commit) => mayOwn(one, commit))
    if (claimant.twins.size > 0 || (ties.size > 1 && this.#near().some(isUnread))) return RIVALS
    const lacking = write.contract.related.filter(({ name }) => causes.some(({ about }) => about === name))
    const onOldRows = lacking
      .filter(({ present, count }) => present || count.kind === 'all')
      .map(({ table }) => table)
    const history = this.#history
    const moves = [
      ...onOldRows.flatMap((table) => history.moves(table, [], first, window.lastPeriod)),
      ...(ties.size === 0 ? shapes : [])
        .flatMap((shape) => movesAbout(history, shape, first, window.lastPeriod))
        .filter(({ change }) => change.before),
    ]
    if (moves.some(({ commit }) => !ties.has(commit)))
      return because('overlap', 'another writer changed the rows that it is about, at the same time')
    for (const commit of history.loose(first, window.lastPeriod)) {
      if (ties.has(commit)) continue
      const isTaken =
        commit.isMerged || this.#owners.of(commit).some((one) => one.ties.get(commit) === 'owed')
      if (isTaken && lacking.length > 0 && (yield* this.#owners.isLinked(claimant, commit))) return RIVALS
      if (commit.isMerged && mayMend(write, [commit])) return MERGED
    }
    return undefined
  }

  /**
   * Two writes that each step one counter, in transactions of their own, may have each other's step. That is
   * harmless if all such writes have all their rows and no more. This finds those of which that is not known.
   */
  *failing(claimant: Claimant): Reading<WriteWindow[]> {
    const chain = new Set([claimant.window])
    for (const window of chain) {
      const member = this.#owners.claimantOf(window)
      if (!member || chain.size > MAX_RIVALS) return [window]
      if (member !== claimant && !(yield* this.#isWhole(member))) return [window]
      for (const twin of member.twins) chain.add(twin.window)
      for (const rival of yield* this.#rivalsOf(member)) chain.add(rival)
    }
    // A row too many of this write's may pass for another's, until that one's own has come too.
    const takers = new Set<Claimant>()
    for (const commit of this.#history.loose(claimant.first, claimant.window.lastPeriod)) {
      const [owner] = this.#owners.of(commit)
      if (!owner || owner === claimant) continue
      // The rules of a write with no right record are not counted out, so they allow any number of rows.
      const tie = owner.ties.get(commit)
      if (tie !== 'owed' && (tie !== 'allowed' || owner.has('record'))) continue
      const isNameless = commit.changes.every(({ before }) => before)
      if (isNameless || (yield* this.#owners.isLinked(claimant, commit))) takers.add(owner)
    }
    const failing: WriteWindow[] = []
    for (const taker of takers)
      if (!taker.isOver || !(yield* this.#isWhole(taker))) failing.push(taker.window)
    return failing
  }

  *#isWhole(member: Claimant): Reading<boolean> {
    const { judgment } = yield* this.#owners.judge(member)
    if (judgment.verdict !== 'CONFIRMED' || member.window.answerPeriod > this.#history.last) return false
    return !mayMend(member.write, yield* this.#unowned(member))
  }

  *#rivalsOf(member: Claimant, looksFurther = true): Reading<WriteWindow[]> {
    const rivals: WriteWindow[] = []
    if (!member.has('owed')) return rivals
    for (const commit of this.#history.loose(member.first, member.window.lastPeriod)) {
      const [owner] = this.#owners.of(commit)
      if (owner?.ties.get(commit) !== 'owed') continue
      if (owner !== member) {
        if (member.wasInFlight(commit) && (yield* this.#owners.isLinked(member, commit)))
          rivals.push(owner.window)
        continue
      }
      for (const window of this.#near()) {
        if (window === member.window || !mayOwn(window, commit)) continue
        const other = this.#owners.claimantOf(window)
        // A write that has no right record may have got as far as a step, on a row that its links no longer name.
        const mayHaveStepped =
          other &&
          !other.has('record') &&
          other.wasInFlight(commit) &&
          commit.changes.every(({ before }) => before) &&
          mayMend(other.write, [commit])
        if (other && !mayHaveStepped && other.ties.size === 0 && other.isOver) continue
        if (other && !mayHaveStepped && other.ties.size > 0) {
          const wasComplete =
            !other.wasInFlight(commit) &&
            other.commits.every(({ seq }) => seq < commit.seq) &&
            (yield* this.#owners.judge(other)).judgment.verdict === 'CONFIRMED'
          if (wasComplete && !(looksFurther && other.has('owed'))) continue
          if (!(yield* this.#owners.isLinked(other, commit))) continue
          // It may only have seemed complete, with a step of one of its own rivals.
          if (wasComplete) {
            rivals.push(...(yield* this.#rivalsOf(other, false)))
            continue
          }
        }
        rivals.push(window)
      }
    }
    return rivals
  }
}

export function mayOwn(
  { mayBeJudged, firstPeriod = Infinity, lastPeriod }: WriteWindow,
  { period }: Commit,
): boolean {
  return mayBeJudged && firstPeriod <= period && period <= lastPeriod
}

/** Whether the rows that an earlier write lacks may as well be this one's, added a second time. */
export function mayRepeat({ contract, tables, scope }: WriteContext, { changes }: Commit): boolean {
  return changes.every((row) =>
    contract.related.some(({ table, change, name, link, columns }) => {
      const holds = (): boolean =>
        [link, columns].every((terms) => fits(tables.store(table), terms, row, { ...scope, self: name }))
      return table === row.table && change === row.change && attempt(holds) === true
    }),
  )
}
