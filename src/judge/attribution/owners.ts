import type { RowChange } from '../../model/observation.js'
import { isLeftOut } from '../left-out.js'
import { Claimant, type Tie, type WriteWindow } from './claimant.js'
import { type Explanation, explanationOf, mayExplain, mayOnlyLack } from './explanation.js'
import { foreignBy, namesAnother } from './foreign.js'
import type { Commit, CommitHistory, Reading } from './history.js'
import { judgeOn, type OwnJudgment } from './own-rows.js'
import { isOfDepartures, nearness, recordsIn, shapesOf } from './record-shape.js'
import { judgeWithSharers, MAX_TOGETHER } from './sharers.js'
import type { Tags } from './tags.js'

/** A write whose effect asks for just the row that one of a transaction's changes holds. */
interface Fit {
  readonly claimant: Claimant
  readonly change: RowChange
}

const NOBODY: readonly Claimant[] = []

/** Gives each transaction to the write that it belongs to. It remembers its work, so each call costs what is new. */
export class Owners {
  /** The writes that are still open, or overlap one that is. */
  claimants: Claimant[] = []
  readonly #history: CommitHistory
  readonly #known = new WeakMap<WriteWindow, Claimant>()
  readonly #fits = new WeakMap<Commit, Fit[]>()
  readonly #owners = new WeakMap<Commit, readonly Claimant[]>()
  /** Names the writes that each commit was last offered to as a batch. */
  readonly #triedBatches = new WeakMap<Commit, string>()
  /** The commits that hold no write's record, in order. */
  #loose: Commit[] = []

  constructor(history: CommitHistory) {
    this.#history = history
  }

  of(commit: Commit): readonly Claimant[] {
    return this.#owners.get(commit) ?? NOBODY
  }

  claimantOf(window: WriteWindow): Claimant | undefined {
    return this.#known.get(window)
  }

  /** Takes in the new periods, for the writes of `windows`. */
  *update(windows: readonly WriteWindow[], tags: Tags): Reading<void> {
    const history = this.#history
    const earlier = this.claimants
    this.claimants = []
    for (const window of windows)
      if (window.write) this.claimants.push(this.#known.get(window) ?? (yield* this.meet(window)))
    const kept = new Set(this.claimants)
    for (const one of earlier) if (!kept.has(one)) one.retire()
    const contested = new Set<Commit>()
    for (const claimant of this.claimants) this.#search(claimant, contested)
    for (const commit of [...contested].sort((a, b) => a.seq - b.seq)) this.#giveByRecord(commit)
    // Before that, the owners of the transactions may have been given up and forgotten.
    const first = windows.find(({ isGivenUp }) => !isGivenUp)?.firstPeriod ?? Infinity
    this.#loose = history.loose(first).filter((one) => !this.#fits.has(one))
    if (this.#loose.length === 0) return
    this.#giveByTag(
      tags,
      windows.filter(({ write }) => !write),
    )
    this.#giveByNearness('match')
    for (const owedOnly of [true, false]) {
      const spare = this.#loose.filter((commit) => this.#isFree(commit, owedOnly))
      for (const one of spare.length > 0 ? this.claimants : []) yield* this.#giveByRules(one, spare, owedOnly)
    }
    this.#giveByNearness('values')
    const rest = this.#loose.filter((commit) => this.of(commit).length === 0)
    for (const one of rest.length > 1 ? this.claimants : []) yield* this.#giveTogether(one, rest)
    for (const commit of rest) if (this.of(commit).length === 0) yield* this.#giveAsBatch(commit)
  }

  *meet(window: WriteWindow): Reading<Claimant> {
    const known = this.#known.get(window)
    if (known) return known
    const first = window.firstPeriod!
    const period = this.#history.window(first, window.lastPeriod)
    const claimant = new Claimant(window, yield* shapesOf(this.#history, window.write!, period, first))
    this.#known.set(window, claimant)
    return claimant
  }

  /**
   * A write that has its verdict already, with its transactions. One that was confirmed alone was never given them,
   * and would seem to lack the rows that it committed apart from its record.
   */
  *ofEarlier(window: WriteWindow): Reading<Claimant> {
    const claimant = yield* this.meet(window)
    const found = new Set<Commit>()
    this.#search(claimant, found)
    for (const commit of found) this.#giveByRecord(commit)
    const spare = this.#history.loose(claimant.first, window.lastPeriod).filter((one) => !this.#fits.has(one))
    for (const owedOnly of [true, false]) yield* this.#giveByRules(claimant, spare, owedOnly)
    // It was judged on its whole window, where rows may be linked to it only in the end.
    const rest = claimant.ties.size > 0 ? spare.filter((one) => this.of(one).length === 0) : []
    const tie = rest.length > 0 && (yield* this.explains(claimant, rest))
    if (tie) for (const commit of rest) this.#give(commit, [claimant], tie)
    return claimant
  }

  /** Gives the write a commit from after its window, if its rules have room for those rows. */
  *takeLate(claimant: Claimant, commit: Commit): Reading<boolean> {
    const isExplained = claimant.ties.size > 0 && (yield* this.explains(claimant, [commit])) !== undefined
    if (isExplained) claimant.tie(commit, 'allowed')
    return isExplained
  }

  *judge(claimant: Claimant): Reading<OwnJudgment> {
    return yield* judgeWithSharers(this.#history, claimant, (commit) => this.of(commit))
  }

  /** Whether one of the write's rules, or of its rows, is about a row of the commit. */
  *isLinked(claimant: Claimant, commit: Commit): Reading<boolean> {
    const { context } = yield* this.judge(claimant)
    if (!claimant.links.has(commit)) claimant.links.set(commit, mayExplain(context, commit))
    return claimant.links.get(commit)!
  }

  /** Whether the write's rules explain every row of the commits, and whether it lacked one of those rows. */
  *explains(claimant: Claimant, commits: readonly Commit[]): Reading<Explanation> {
    const without = yield* this.judge(claimant)
    // After an outage hundreds of writes share one huge commit, and trying each with every spare one would take minutes.
    if (claimant.judged!.basis.isHopeless) return undefined
    const all = [...claimant.commits, ...commits].sort((a, b) => a.seq - b.seq)
    const window = this.#history.window(
      claimant.first,
      Math.max(claimant.window.lastPeriod, all.at(-1)!.period),
    )
    return explanationOf(commits, without, (yield* judgeOn(this.#history, [claimant.write], window, all))[0]!)
  }

  #search(claimant: Claimant, found: Set<Commit>): void {
    const last = Math.min(claimant.window.lastPeriod, this.#history.last)
    for (const shape of claimant.searched < last ? claimant.shapes : []) {
      for (const { commit, change } of recordsIn(this.#history, shape, claimant.searched + 1, last)) {
        // Anyone may take a row off the list, and nothing in the row says who did.
        if (isOfDepartures(shape) && !claimant.wasInFlight(commit)) continue
        if (!this.#fits.has(commit)) this.#fits.set(commit, [])
        this.#fits.get(commit)!.push({ claimant, change })
        found.add(commit)
      }
    }
    claimant.searched = Math.max(claimant.searched, last)
  }

  /** Where several writes ask for one row, it goes to one that still lacks it, and first to one that was in flight. */
  #giveByRecord(commit: Commit): void {
    const byChange = new Map<RowChange, Fit[]>()
    for (const fit of this.#fits.get(commit)!)
      if (!byChange.get(fit.change)?.push(fit)) byChange.set(fit.change, [fit])
    this.#give(commit, [], 'record')
    const owners = new Set<Claimant>()
    for (const fits of byChange.values()) {
      const lacking = fits.filter(({ claimant }) => !owners.has(claimant) && !claimant.has('record'))
      const flying = lacking.filter(({ claimant }) => claimant.wasInFlight(commit))
      const active = fits.filter(({ claimant }) => claimant.wasInFlight(commit))
      const likely = [flying, lacking, active, fits]
        .find((some) => some.length > 0)!
        .map(({ claimant }) => claimant)
      owners.add(likely.find((one) => owners.has(one)) ?? likely[0]!)
      // One that has its record already may have made it twice, if it was still in flight.
      const all = [...likely, ...active.map(({ claimant }) => claimant)]
      for (const one of all) for (const other of all) if (one !== other) one.twins.add(other)
    }
    this.#give(commit, [...owners], 'record')
    this.#history.settle(commit)
    // What stood in for a missing record is free again.
    for (const owner of owners)
      for (const [other, tie] of owner.ties)
        if (tie === 'match' || tie === 'values') this.#give(other, [], tie)
  }

  /** One trace may span several requests, and one with no contract does not tell us its own. */
  #giveByTag(tags: Tags, unjudged: readonly WriteWindow[]): void {
    for (const commit of this.#loose) {
      if (!commit.tags || this.of(commit).length > 0) continue
      if (unjudged.some((one) => one.firstPeriod! <= commit.period && commit.period <= one.answerPeriod))
        continue
      const open = this.claimants.filter((one) => one.holds(commit))
      const tagged = open.filter((one) => tags.names(one, commit))
      if (tagged.length === 1 && !open.some((one) => tags.mayBeStale(one, commit)))
        this.#give(commit, tagged, 'tag')
    }
  }

  /** A write that was answered and has no record takes the nearest thing to it, if no other write is as near. */
  #giveByNearness(degree: 'match' | 'values'): void {
    const lacking = this.claimants.filter((one) => !one.has('record', 'match', 'values'))
    const answered = lacking.filter(({ window }) => window.answerPeriod <= this.#history.last)
    for (const commit of answered.length > 0 ? this.#loose : []) {
      if (this.of(commit).length > 0) continue
      const isNear = (one: Claimant): boolean =>
        one.holds(commit) &&
        one.shapes.some((shape) => commit.changes.some((change) => nearness(shape, change) === degree))
      const near = answered.find(isNear)
      if (near && !foreignBy(near.write, commit) && !lacking.some((one) => one !== near && isNear(one)))
        this.#give(commit, [near], degree)
    }
  }

  /** Rows that are owed are given out first, and may be taken from a write that is only allowed them. */
  *#giveByRules(claimant: Claimant, spare: readonly Commit[], owedOnly: boolean): Reading<void> {
    const isFree = (commit: Commit): boolean =>
      claimant.holds(commit) && !claimant.ties.has(commit) && this.#isFree(commit, owedOnly)
    let own: OwnJudgment | undefined
    yield
    for (let isGrowing = claimant.ties.size > 0; isGrowing; ) {
      isGrowing = false
      for (const commit of spare) {
        if (!isFree(commit)) continue
        own ??= yield* this.judge(claimant)
        if (claimant.judged!.basis.isHopeless) return
        if (owedOnly && own.judgment.verdict === 'CONFIRMED') return
        if (claimant.tried.has(commit) || claimant.links.get(commit) === false) continue
        if (!(yield* this.isLinked(claimant, commit))) continue
        // A row may be added in one transaction and filled in by the next.
        const added = commit.identities.filter((_, at) => !commit.changes[at]!.before)
        const later = spare.filter(
          (one) => one.seq > commit.seq && isFree(one) && one.identities.some((row) => added.includes(row)),
        )
        let group = [commit]
        let tie = yield* this.explains(claimant, group)
        if (!tie && later.length > 0) tie = yield* this.explains(claimant, (group = [commit, ...later]))
        if (!tie) claimant.tried.add(commit)
        else if (tie === 'owed' || !owedOnly) {
          for (const one of group) this.#give(one, [claimant], tie)
          ;[isGrowing, own] = [true, undefined]
        }
      }
    }
  }

  /** An app may add a row and take it out again, such as a default that it replaces. No rule explains either step alone. */
  *#giveTogether(claimant: Claimant, spare: readonly Commit[]): Reading<void> {
    const { window, write } = claimant
    if (window.answerPeriod > this.#history.last || !claimant.has('record')) return
    yield
    const group = spare.filter(
      (commit) =>
        claimant.wasInFlight(commit) &&
        this.of(commit).length === 0 &&
        !commit.changes.every((change) => isLeftOut(write.contract, change)) &&
        !foreignBy(write, commit),
    )
    const key = `${claimant.ties.size} ${group.map(({ seq }) => seq).join()}`
    if (group.length < 2 || claimant.triedTogether === key) return
    claimant.triedTogether = key
    const tie = yield* this.explains(claimant, group)
    if (tie) for (const commit of group) this.#give(commit, [claimant], tie)
  }

  /** A worker may serve several writes in one transaction, which only their rules together explain. */
  *#giveAsBatch(commit: Commit): Reading<void> {
    const most = commit.isMerged ? 0 : Math.min(commit.changes.length, MAX_TOGETHER)
    const served: Claimant[] = []
    for (const one of most > 1 ? this.claimants : []) {
      if (!one.holds(commit) || !one.has('record')) continue
      if (namesAnother(one.write, commit)) return
      if (one.links.get(commit) ?? (yield* this.isLinked(one, commit))) served.push(one)
      if (served.length > most) return
    }
    const key = served.map(({ first, ties }) => `${first} ${ties.size}`).join()
    if (served.length < 2 || this.#triedBatches.get(commit) === key) return
    this.#triedBatches.set(commit, key)
    // Judged together, one write's stray row could pass for a row that another lacks.
    for (const one of served) if (!mayOnlyLack(yield* this.judge(one), commit)) return
    this.#give(commit, served, 'owed')
    for (const one of served)
      if ((yield* this.judge(one)).byRules.verdict !== 'CONFIRMED') return this.#give(commit, [], 'owed')
  }

  #isFree(commit: Commit, ifOnlyAllowed: boolean): boolean {
    return this.of(commit).every((owner) => ifOnlyAllowed && owner.ties.get(commit) === 'allowed')
  }

  #give(commit: Commit, owners: readonly Claimant[], tie: Tie): void {
    for (const former of this.of(commit)) former.tie(commit, undefined)
    for (const owner of owners) owner.tie(commit, tie)
    this.#owners.set(commit, owners)
  }
}
