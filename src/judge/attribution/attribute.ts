import type { Judgment, SetAside } from '../../model/judgment.js'
import type { Observation, Period, RowChange } from '../../model/observation.js'
import { because, type Reason } from '../../model/reason.js'
import { doubted } from '../doubted.js'
import { isLeftOut } from '../left-out.js'
import type { Claimant, WriteWindow } from './claimant.js'
import { foreignBy, namesAnother } from './foreign.js'
import { type Commit, History, type Reading } from './history.js'
import { judgeOn } from './own-rows.js'
import { Owners } from './owners.js'
import { isAbout } from './record-shape.js'

/** One write, judged on the transactions that are its own. */
export interface Attributed<W> {
  readonly judgment: Judgment
  readonly observation: Observation
  /** The writes whose rows, once they have all come, may remove its doubts. */
  readonly awaited: readonly W[]
  /** The rows that it had to move, each with the period in which it did. */
  readonly moved: readonly { readonly period: number; readonly changes: readonly RowChange[] }[]
  /** The transactions in its window that are nobody's. */
  readonly unowned: number
}

/** The transactions in a write's window that are not its own. */
interface Rest {
  readonly setAside: Record<keyof SetAside, number>
  readonly unowned: Commit[]
  /** The writes that must hold for this one to: they changed its record, or share a merged transaction. */
  readonly vouchers: Map<Claimant, Reason>
}

/** Beyond this, a chain of writes that may have each other's rows is given up. */
const MAX_RIVALS = 200
const RIVALS = because(
  'overlap',
  'another write asked for the same rows at the same time, and not both have them',
)
const REWRITTEN = because(
  'overlap',
  'its record was changed again before the last poll, by a write that is not confirmed',
)
const MERGED = because(
  'overlap',
  'rows of several transactions cannot be told apart, and not all of them are explained',
)

/** Finds whose each transaction is, and judges each write on its own. It does no I/O: it yields the reads that it needs. */
export class Attribution<W extends WriteWindow> {
  readonly #history = new History()
  readonly #owners = new Owners(this.#history)
  readonly #late = new WeakMap<Commit, 'earlier_write' | undefined>()
  #all: readonly W[] = []
  #near: readonly W[] = []

  /** The number of the first period that it has not been given. */
  get nextPeriod(): number {
    return this.#history.last + 1
  }

  /**
   * `periods` are the new ones, numbered from `from`, and the reads are answered as of the last. `windows` are all
   * writes that are remembered, in the order in which they began. Doubts that lie outside the database are not judged.
   */
  *attribute(
    due: readonly W[],
    windows: readonly W[],
    from: number,
    periods: readonly Period[],
  ): Reading<Attributed<W>[]> {
    const history = this.#history
    for (const [at, period] of periods.entries()) history.add(from + at, period)
    history.forgetBefore(windows[0]?.firstPeriod ?? 0)
    const open = windows.find((one) => one.lastPeriod === Infinity || due.includes(one))?.firstPeriod ?? 0
    this.#all = windows
    this.#near = windows.filter((one) => one.lastPeriod >= open && one.firstPeriod! <= history.last)
    yield* this.#owners.update(this.#near)
    const found: Attributed<W>[] = []
    for (const window of due) found.push(yield* this.#assess(this.#owners.claimantOf(window)!))
    return found
  }

  *#assess(claimant: Claimant): Reading<Attributed<W>> {
    const rest = yield* this.#rest(claimant)
    const own = yield* this.#owners.judge(claimant)
    let { judgment, observation } = own
    const awaited = new Set<WriteWindow>()
    const unowned = rest.unowned.length
    if (unowned > 0 && !claimant.write.contract.others && this.#isAlone(claimant)) {
      const commits = [...claimant.commits, ...rest.unowned].sort((a, b) => a.seq - b.seq)
      ;({ judgment, observation } = (yield* judgeOn(
        this.#history,
        [claimant.write],
        observation.periods[0]!,
        commits,
      ))[0]!)
    } else if (unowned > 0 && (judgment.verdict !== 'REFUTED' || mayMend(claimant, rest.unowned))) {
      judgment = doubted(judgment, nobodys(rest.unowned))
      for (const other of this.#near)
        if (rest.unowned.some((commit) => mayOwn(other, commit))) awaited.add(other)
    } else if (judgment.verdict === 'REFUTED') {
      const doubt = yield* this.#doubtOfRefutation(claimant, judgment)
      if (doubt) judgment = doubted(judgment, doubt)
    }
    if (judgment.verdict === 'CONFIRMED') {
      for (const [other, doubt] of rest.vouchers) {
        if ((yield* this.#owners.judge(other)).judgment.verdict === 'CONFIRMED') continue
        judgment = doubted(judgment, doubt)
        awaited.add(other.window)
      }
    }
    const failing = judgment.verdict === 'CONFIRMED' ? yield* this.#failingRival(claimant) : undefined
    if (failing) {
      judgment = doubted(judgment, RIVALS)
      awaited.add(failing)
    }
    awaited.delete(claimant.window)
    const isAnySetAside = Object.values(rest.setAside).some((count) => count > 0)
    return {
      judgment: isAnySetAside
        ? { ...judgment, frame: { ...judgment.frame, setAside: rest.setAside } }
        : judgment,
      observation,
      awaited: [...awaited] as W[],
      moved: claimant.commits.filter((commit) => claimant.ties.get(commit) !== 'allowed' && !commit.isMerged),
      unowned,
    }
  }

  *#rest(claimant: Claimant): Reading<Rest> {
    const { write, ties, first, window } = claimant
    const rest: Rest = {
      setAside: { other_write: 0, earlier_write: 0, author: 0, background: 0, tag: 0 },
      unowned: [],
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
    const isTagged = claimant.commits.some(({ tags }) => tags?.includes(write.traceId ?? ''))
    for (const commit of this.#history.commits(first, window.lastPeriod)) {
      if (ties.has(commit)) continue
      const touches =
        commit.seq > since &&
        commit.identities.some((row, at) => records.has(row) && matters(commit.changes[at]!))
      // Another row that took a write's text is that write's only once it is clear that no better one will come.
      const owners = this.#owners.of(commit).filter((one) => one.isOver || one.ties.get(commit) !== 'values')
      const isOwnTag = isTagged && commit.tags?.includes(write.traceId!)
      if (owners.length > 0 && !isOwnTag) {
        rest.setAside.other_write++
        if (touches || commit.isMerged)
          for (const owner of owners) rest.vouchers.set(owner, touches ? REWRITTEN : MERGED)
      } else if (commit.changes.some(matters)) {
        const byTag = isTagged && commit.tags?.length && !isOwnTag && !commit.isMerged ? 'tag' : undefined
        const evidence =
          touches || isOwnTag
            ? undefined
            : (byTag ?? foreignBy(write, commit) ?? (yield* this.#lateFor(commit)))
        if (evidence) rest.setAside[evidence]++
        else rest.unowned.push(commit)
      }
    }
    return rest
  }

  /** A job may add a write's rows long after its verdict. They are that write's, and no stray rows of the next. */
  *#lateFor(commit: Commit): Reading<'earlier_write' | undefined> {
    if (this.#late.has(commit) || commit.changes.some(({ before }) => before)) return this.#late.get(commit)
    this.#late.set(commit, undefined)
    for (const window of this.#all.toReversed()) {
      if (!window.write || window.lastPeriod >= commit.period) continue
      if (!window.write.contract.related.some(({ table }) => table === commit.changes[0]!.table)) continue
      const earlier = yield* this.#owners.ofEarlier(window)
      if (
        !(yield* this.#owners.isLinked(earlier, commit)) ||
        !(yield* this.#owners.takeLate(earlier, commit))
      )
        continue
      this.#late.set(commit, 'earlier_write')
      break
    }
    return this.#late.get(commit)
  }

  /** What a write lacks, or has too much of, may come from the way in which the transactions were shared out. */
  *#doubtOfRefutation(claimant: Claimant, { causes }: Judgment): Reading<Reason | undefined> {
    const { write, shapes, ties, first, window } = claimant
    if (claimant.twins.size > 0) return RIVALS
    if (ties.size > 1 && claimant.commits.some((commit) => namesAnother(write, commit)))
      return because('overlap', 'someone else made the same change at the same time')
    const lacking = write.contract.related.filter(({ name }) => causes.some(({ about }) => about === name))
    const onOldRows = lacking
      .filter(({ present, count }) => present || count.kind === 'all')
      .map(({ table }) => table)
    for (const commit of this.#history.commits(first, window.lastPeriod)) {
      if (ties.has(commit)) continue
      const isDisturbed = commit.changes.some(
        (change) =>
          onOldRows.includes(change.table) ||
          (ties.size === 0 && change.before && shapes.some((shape) => isAbout(shape, change))),
      )
      if (isDisturbed)
        return because('overlap', 'another writer changed the rows that it is about, at the same time')
      const isTaken =
        commit.isMerged || this.#owners.of(commit).some((one) => one.ties.get(commit) === 'owed')
      if (isTaken && lacking.length > 0 && (yield* this.#owners.isLinked(claimant, commit))) return RIVALS
      if (commit.isMerged && mayMend(claimant, [commit])) return MERGED
    }
    return undefined
  }

  /**
   * Two writes that each step one counter, in transactions of their own, may have each other's step. That is
   * harmless if all such writes have all their rows and no more. This finds one of which that is not known.
   */
  *#failingRival(claimant: Claimant): Reading<WriteWindow | undefined> {
    const chain = new Set([claimant.window])
    for (const window of chain) {
      const member = this.#owners.claimantOf(window)
      if (!member || chain.size > MAX_RIVALS) return window
      if (member !== claimant) {
        const { judgment } = yield* this.#owners.judge(member)
        if (judgment.verdict !== 'CONFIRMED' || window.answerPeriod > this.#history.last) return window
        if (mayMend(member, (yield* this.#rest(member)).unowned)) return window
      }
      for (const twin of member.twins) chain.add(twin.window)
      for (const rival of yield* this.#rivalsOf(member)) chain.add(rival)
    }
    return undefined
  }

  *#rivalsOf(member: Claimant): Reading<WriteWindow[]> {
    const rivals: WriteWindow[] = []
    if (!member.has('owed')) return rivals
    for (const commit of this.#history.commits(member.first, member.window.lastPeriod)) {
      const [owner] = this.#owners.of(commit)
      if (owner?.ties.get(commit) !== 'owed') continue
      if (owner !== member) {
        if (member.wasInFlight(commit) && (yield* this.#owners.isLinked(member, commit)))
          rivals.push(owner.window)
        continue
      }
      for (const window of this.#near) {
        if (window === member.window || !mayOwn(window, commit)) continue
        const other = this.#owners.claimantOf(window)
        if (other && other.ties.size === 0 && other.isOver) continue
        if (other && other.ties.size > 0) {
          const wasComplete =
            !other.wasInFlight(commit) &&
            other.commits.every(({ seq }) => seq < commit.seq) &&
            (yield* this.#owners.judge(other)).judgment.verdict === 'CONFIRMED'
          if (wasComplete || !(yield* this.#owners.isLinked(other, commit))) continue
        }
        rivals.push(window)
      }
    }
    return rivals
  }

  #isAlone({ window, first }: Claimant): boolean {
    return this.#near.every(
      (one) => one === window || one.lastPeriod < first || one.firstPeriod! > window.lastPeriod,
    )
  }
}

function mayOwn(
  { mayBeJudged, firstPeriod = Infinity, lastPeriod }: WriteWindow,
  { period }: Commit,
): boolean {
  return mayBeJudged && firstPeriod <= period && period <= lastPeriod
}

/** Whether the commits moved a table in which the write must move rows. */
function mayMend({ write: { contract } }: Claimant, commits: readonly Commit[]): boolean {
  const tables = [
    ...contract.effects.flatMap(({ place }) => ('table' in place ? place.table : [])),
    ...contract.related.map(({ table }) => table),
  ]
  return commits.some(({ changes }) => changes.some(({ table }) => tables.includes(table)))
}

function nobodys(commits: readonly Commit[]): Reason {
  const tables = [...new Set(commits.flatMap(({ changes }) => changes.map(({ table }) => table)))].sort()
  const text =
    `a transaction in its window moved rows of ${tables.join(', ')}, and nothing shows whose it is: ` +
    'if it is another writer, declare that one under frame.others'
  return because('overlap', text, tables[0])
}
