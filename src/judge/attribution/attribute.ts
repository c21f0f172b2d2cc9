import type { Judgment, SetAside } from '../../model/judgment.js'
import type { Observation, Period, RowChange, Transaction } from '../../model/observation.js'
import { because, type Reason } from '../../model/reason.js'
import { doubted } from '../doubted.js'
import { isLeftOut } from '../left-out.js'
import type { Write } from '../write.js'
import type { Claimant, WriteWindow } from './claimant.js'
import { colleaguesDoing, mayBeTheirStep, mayMend, underAnotherName } from './colleagues.js'
import { editedSource, takenJob } from './crossed-rows.js'
import { foreignBy } from './foreign.js'
import { type Commit, CommitHistory, type Reading } from './history.js'
import { judgeOn } from './own-rows.js'
import { Owners } from './owners.js'
import { MAX_TOGETHER } from './sharers.js'
import { putBack } from './put-back.js'
import { isAbout } from './record-shape.js'
import { MERGED, mayOwn, mayRepeat, REWRITTEN, RIVALS, Rivals } from './rivals.js'
import { Tags } from './tags.js'

/** One write, judged on the transactions that are its own. */
export interface Attributed<W> {
  readonly judgment: Judgment
  readonly observation: Observation
  /** The writes whose rows, once they have all come, may remove its doubts. */
  readonly awaited: readonly W[]
  /** The rows that it had to move, each with the period in which it did. */
  readonly moved: readonly { readonly period: number; readonly changes: readonly RowChange[] }[]
  /** Its own, those in its window that are nobody's, and those that were set aside for their author or their tag. */
  readonly transactions: Readonly<Record<'own' | 'unowned' | 'foreign', readonly Commit[]>>
  /** The transactions in its window that are nobody's. */
  readonly unowned: number
  /** There is a sign of other writers, so that such a transaction need not be its own even if it is alone. */
  readonly isShared: boolean
}

/** The transactions in a write's window that are not its own. */
interface Rest {
  readonly setAside: Record<keyof SetAside, number>
  readonly unowned: Commit[]
  /** Those that were set aside for their author or their tag. */
  readonly foreign: Commit[]
  /** The writes that must hold for this one to: they changed its record, or share a merged transaction. */
  readonly vouchers: Map<Claimant, Reason>
}

/** Finds whose each transaction is, and judges each write on its own. It does no I/O: it yields the reads that it needs. */
export class Attributor<W extends WriteWindow> {
  readonly #history = new CommitHistory()
  readonly #owners = new Owners(this.#history)
  readonly #rivals = new Rivals(
    this.#history,
    this.#owners,
    () => this.#near,
    (one) => this.#unowned(one),
  )
  readonly #late = new WeakMap<Commit, 'earlier_write' | undefined>()
  /** The commits that may be an earlier write's, though nothing proves it. */
  readonly #owedEarlier = new WeakSet<Commit>()
  #tags = new Tags([])
  #all: readonly W[] = []
  #near: readonly W[] = []
  /** The first period of the oldest write that has no verdict yet. */
  #openFrom = 0

  /** The number of the first period that it has not been given. */
  get nextPeriod(): number {
    return this.#history.last + 1
  }

  /**
   * `periods` are the new ones, numbered from `from`, and the reads are answered as of the last. `windows` are all
   * writes that are remembered, in the order in which they began. Those that are `due` may then be attributed.
   */
  *advance(
    due: readonly W[],
    windows: readonly W[],
    from: number,
    periods: readonly Period[],
  ): Reading<void> {
    const history = this.#history
    for (const [at, period] of periods.entries()) history.add(from + at, period)
    history.forgetBefore(windows[0]?.firstPeriod ?? 0)
    const wanted = new Set(due)
    const isOpen = (one: W): boolean => one.lastPeriod === Infinity && one.mayBeJudged && !one.isGivenUp
    const open = windows.find((one) => isOpen(one) || wanted.has(one))?.firstPeriod ?? 0
    this.#all = windows
    this.#tags = new Tags(windows)
    this.#openFrom = open
    this.#near = windows.filter((one) => one.lastPeriod >= open && one.firstPeriod! <= history.last)
    yield* this.#owners.update(this.#near, this.#tags)
  }

  /** Doubts that lie outside the database are not judged. */
  *attribute(window: W): Reading<Attributed<W>> {
    yield
    const claimant = this.#owners.claimantOf(window)!
    const rest = yield* this.#rest(claimant)
    const own = yield* this.#owners.judge(claimant)
    let { judgment, observation } = own
    const awaited = new Set<WriteWindow>()
    const unowned = rest.unowned.length
    const { others } = claimant.write.contract
    const isShared =
      (others !== undefined && (!others.isStrict || rest.foreign.length > 0)) ||
      rest.unowned.some((one) => this.#owedEarlier.has(one))
    if (unowned > 0 && !isShared && this.#isAlone(claimant)) {
      const commits = [...claimant.commits, ...rest.unowned].sort((a, b) => a.seq - b.seq)
      ;({ judgment, observation } = (yield* judgeOn(
        this.#history,
        [claimant.write],
        observation.periods[0]!,
        commits,
      ))[0]!)
    } else if (
      unowned > 0 &&
      (judgment.verdict !== 'REFUTED' || (mayMend(claimant.write, rest.unowned) && !isDoubled(judgment)))
    ) {
      judgment = doubted(judgment, nobodys(rest.unowned))
      for (const other of this.#near)
        if (rest.unowned.some((commit) => mayOwn(other, commit))) awaited.add(other)
    } else if (judgment.verdict === 'REFUTED') {
      const doubt =
        (yield* this.#rivals.doubtOfRefutation(claimant, judgment)) ??
        colleaguesDoing(claimant, rest.foreign) ??
        editedSource(this.#history, claimant, own) ??
        takenJob(this.#history, claimant, own)
      if (doubt) judgment = doubted(judgment, doubt)
      for (const other of doubt ? this.#near : []) if (!other.write && other.mayBeJudged) awaited.add(other)
    }
    if (judgment.verdict === 'CONFIRMED') {
      for (const [other, doubt] of rest.vouchers) {
        if ((yield* this.#owners.judge(other)).judgment.verdict === 'CONFIRMED') continue
        if (!judgment.causes.includes(doubt)) judgment = doubted(judgment, doubt)
        awaited.add(other.window)
      }
    }
    const failing = judgment.verdict === 'CONFIRMED' ? yield* this.#rivals.failing(claimant) : []
    for (const one of failing) awaited.add(one)
    if (judgment.verdict === 'CONFIRMED') {
      const isBorrowed = failing.length > 0 || mayBeTheirStep(claimant, rest.foreign)
      const doubt = isBorrowed ? RIVALS : hiddenInSum(claimant.write, claimant.commits)
      if (doubt) judgment = doubted(judgment, doubt)
    }
    awaited.delete(claimant.window)
    const isAnySetAside = Object.values(rest.setAside).some((count) => count > 0)
    return {
      judgment: isAnySetAside
        ? { ...judgment, frame: { setAside: rest.setAside, ...judgment.frame } }
        : judgment,
      observation,
      awaited: [...awaited] as W[],
      moved: claimant.commits.filter((commit) => claimant.ties.get(commit) !== 'allowed' && !commit.isMerged),
      transactions: { own: claimant.commits, unowned: rest.unowned, foreign: rest.foreign },
      unowned,
      isShared,
    }
  }

  /**
   * An old row that is only near to a write's record may as well be a neighbour's damage. It is that write's once no
   * better one can come, if it came while the write was in flight and holds nothing else.
   */
  *#isSure(owner: Claimant, commit: Commit): Reading<boolean> {
    const tie = owner.ties.get(commit)
    if (tie !== 'values' && tie !== 'match') return true
    const addsRecord = commit.changes.some(
      (one) => !one.before && owner.shapes.some((shape) => isAbout(shape, one)),
    )
    if (tie === 'match' && addsRecord) return true
    if (!owner.isOver || !owner.wasInFlight(commit)) return false
    return tie === 'values' || (yield* this.#owners.judge(owner)).byRules.frame.status !== 'refuted'
  }

  *#unowned(claimant: Claimant): Reading<Commit[]> {
    return (yield* this.#rest(claimant)).unowned
  }

  *#rest(claimant: Claimant): Reading<Rest> {
    const { write, ties, first, window, traceId = '' } = claimant
    const rest: Rest = {
      setAside: { other_write: 0, earlier_write: 0, author: 0, background: 0, tag: 0 },
      unowned: [],
      foreign: [],
      vouchers: new Map(),
    }
    const { context } = yield* this.#owners.judge(claimant)
    const records = new Set<string>()
    for (const { identity, change, claims } of context.tables.entries) {
      const isOurs = claims.some(
        (claim) => claim.write === context.index && (claim.by === 'effect' || !change.before),
      )
      if (isOurs) records.add(identity)
    }
    const since = claimant.commits[0]?.seq ?? Infinity
    const matters = (change: RowChange): boolean => !isLeftOut(write.contract, change)
    // Tags count only where they are seen to work: the write's own record came with its own.
    const isTagged = claimant.commits.some(({ tags }) => tags?.includes(traceId))
    const marks = new Set(isTagged ? [...records, traceId] : records)
    const notable = new Set([
      ...this.#history.loose(first, window.lastPeriod),
      ...this.#history.marked(marks, first, window.lastPeriod),
      ...claimant.commits.filter((commit) => claimant.holds(commit)),
    ])
    // All others hold another write's record, and nothing of this one's.
    rest.setAside.other_write = this.#history.count(first, window.lastPeriod) - notable.size
    for (const commit of [...notable].sort((a, b) => a.seq - b.seq)) {
      if (ties.has(commit)) continue
      const touches =
        commit.seq > since &&
        commit.identities.some((row, at) => records.has(row) && matters(commit.changes[at]!))
      const owners: Claimant[] = []
      // Those that share a transaction are judged together, so a few stand for all.
      for (const one of this.#owners.of(commit).slice(0, MAX_TOGETHER))
        if (yield* this.#isSure(one, commit)) owners.push(one)
      const isOwnTag = isTagged && commit.tags?.includes(traceId)
      if (owners.length > 0 && (!isOwnTag || owners.some((one) => one.traceId === traceId))) {
        rest.setAside.other_write++
        if (touches || commit.isMerged)
          for (const owner of owners) rest.vouchers.set(owner, touches ? REWRITTEN : MERGED)
      } else if (commit.changes.some(matters)) {
        const isOurs = touches || (isTagged && this.#tags.names(claimant, commit))
        const byTag = isTagged && !isOwnTag && this.#tags.setAside(claimant, commit) ? 'tag' : undefined
        const evidence = isOurs
          ? undefined
          : (byTag ?? (isOwnTag ? undefined : foreignBy(write, commit)) ?? (yield* this.#lateFor(commit)))
        const isEithers = evidence === 'earlier_write' && mayRepeat(context, commit)
        if (isEithers || this.#tags.mayBeStale(claimant, commit)) this.#owedEarlier.add(commit)
        if (evidence && !isEithers) rest.setAside[evidence]++
        else rest.unowned.push(commit)
        if (evidence === 'author' || evidence === 'tag') rest.foreign.push(commit)
      }
    }
    return rest
  }

  /** A job may add a write's rows long after its verdict. They are that write's, and no stray rows of the next. */
  *#lateFor(commit: Commit): Reading<'earlier_write' | undefined> {
    if (this.#late.has(commit)) return this.#late.get(commit)
    this.#late.set(commit, undefined)
    for (const window of this.#all.toReversed()) {
      if (!window.write || window.lastPeriod >= commit.period) continue
      if (!window.write.contract.related.some(({ table }) => table === commit.changes[0]!.table)) continue
      if (this.#owners.claimantOf(window)?.mayLink(commit) === false) continue
      const earlier = yield* this.#owners.ofEarlier(window)
      const isTaken = yield* this.#offerLate(earlier, commit)
      if (window.lastPeriod < this.#openFrom) earlier.retire()
      if (!isTaken) continue
      this.#late.set(commit, 'earlier_write')
      break
    }
    return this.#late.get(commit)
  }

  *#offerLate(earlier: Claimant, commit: Commit): Reading<boolean> {
    if (!(yield* this.#owners.isLinked(earlier, commit))) return false
    if (commit.changes.every(({ before }) => !before)) return yield* this.#owners.takeLate(earlier, commit)
    // A step on a shared row does not say whose it is, so it is only no longer sure to be a stray.
    const { judgment } = yield* this.#owners.judge(earlier)
    const isShort = earlier.ties.size > 0 && judgment.verdict !== 'CONFIRMED'
    if (isShort && (yield* this.#owners.explains(earlier, [commit])) === 'owed') this.#owedEarlier.add(commit)
    return false
  }

  #isAlone({ window, first }: Claimant): boolean {
    return this.#near.every(
      (one) => one === window || one.lastPeriod < first || one.firstPeriod! > window.lastPeriod,
    )
  }
}

/** What the transactions of a confirmed write show one by one, and not when they are added up. */
export function hiddenInSum(write: Write, transactions: readonly Transaction[]): Reason | undefined {
  return putBack(write.contract, transactions) ?? underAnotherName(write, transactions)
}

/** No further row can mend a record that was added too often. */
function isDoubled({ effects }: Judgment): boolean {
  return effects.some((one) => one.kind === 'record_written' && one.observedCount > one.expectedCount)
}

function nobodys(commits: readonly Commit[]): Reason {
  const tables = [...new Set(commits.flatMap(({ changes }) => changes.map(({ table }) => table)))].sort()
  const text =
    `a transaction in its window moved rows of ${tables.join(', ')}, and nothing shows whose it is: ` +
    'if it is another writer, declare that one under frame.others'
  return because('overlap', text, tables[0])
}
