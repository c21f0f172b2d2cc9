import type { Contract } from '../../contract/contract.js'
import { namedIn } from '../../judge/attribution/foreign.js'
import { isQuiet } from '../../judge/left-out.js'
import { Mutex } from '../../model/mutex.js'
import type { Period, Transaction } from '../../model/observation.js'
import { because, type Reason, type ReasonCode } from '../../model/reason.js'
import { textOf } from '../../model/value.js'
import type { Monitor } from '../../monitor/monitor.js'
import type { Conclusion, PendingWrite } from '../../monitor/pending-write.js'
import { idleContract, recordColumns } from './idle-contract.js'
import type { Finding } from './task-state.js'

/** A check with no effects always says so, and a colleague's insert may take its id long before it commits. */
const NO_SIGN: readonly ReasonCode[] = ['cannot-evaluate', 'id-skipped']

const NO_ACCOUNT = because(
  'actor-unknown',
  "others wrote, and no write showed which account is the agent's: name it in the task, as actor",
)
const OWN_ACCOUNT = because(
  'overlap',
  'rows moved under an account that the agent has used, and no write of the task is sure to explain them',
)

/** Judges every period of one database that lies in no write's window, so that the agent cannot go past the guard unseen. */
export class BetweenWrites {
  readonly #monitor: Monitor
  readonly #contracts: readonly Contract[]
  readonly #idle: Contract
  readonly #onFinding: (finding: Finding) => void
  readonly #mutex = new Mutex()
  /** The writes whose windows the next period to judge may lie in, in order. */
  readonly #windows: PendingWrite[] = []
  /** Every account that the agent has used, and the latest. */
  readonly #accounts = new Set<string>()
  #actor: string | undefined
  /** The authors whose transactions were set aside as colleagues'. Any may turn out to be the agent. */
  readonly #colleagues = new Set<string>()
  /** The transactions that were set aside though they name the agent, and what shows one to be a guarded write's. */
  readonly #suspects = new Set<Transaction>()
  readonly #own = new WeakSet<Transaction>()
  readonly #traces = new Set<string | undefined>()
  #next: number

  constructor(monitor: Monitor, contracts: readonly Contract[], onFinding: (finding: Finding) => void) {
    this.#monitor = monitor
    this.#contracts = contracts
    this.#idle = idleContract(contracts)
    this.#onFinding = onFinding
    // The first period of a database that was down at the start is a gap, and must count.
    this.#next = monitor.lastPeriod + 1
  }

  /** The agent writes under this account. */
  meet(actor: string): void {
    if (this.#colleagues.delete(actor)) this.#onFinding(pastTheGuard([]))
    this.#accounts.add(actor)
    this.#actor = actor
  }

  /** Why what was set aside may be the agent's all the same. Ask when every write has its verdict. */
  get doubt(): Reason | undefined {
    if (this.#accounts.size === 0 && this.#colleagues.size > 0) return NO_ACCOUNT
    const isExplained = (one: Transaction): boolean =>
      this.#own.has(one) || (one.tags ?? []).some((tag) => this.#traces.has(tag))
    return [...this.#suspects].every(isExplained) ? undefined : OWN_ACCOUNT
  }

  /** This write is being sent, so what moves in its window is for its own verdict. */
  covers(write: PendingWrite): void {
    this.#windows.push(write)
    this.#traces.add(write.write?.traceId)
  }

  /** Judges up to that period, or to the first window that is still open. With `isSigningIn`, only records count. */
  catchUp(last: number, isSigningIn = false): Promise<void> {
    return this.#mutex.take(async () => {
      while (this.#next <= last) {
        const [window] = this.#windows
        if (window && window.firstPeriod! <= this.#next) {
          if (!window.isClosed) return
          this.#next = Math.max(this.#next, this.#windows.shift()!.lastPeriod + 1)
          continue
        }
        const end = Math.min(last, (window?.firstPeriod ?? Infinity) - 1)
        const contract = isSigningIn ? idleContract(this.#contracts, this.#monitor.feed.tables) : this.#idle
        await this.#judge(contract, this.#next, end)
        this.#next = end + 1
      }
    })
  }

  /** A transaction that is nobody's is the agent's doing if it names the agent, or if nobody else writes here. */
  inspect({ judgment, transactions }: Pick<Conclusion, 'judgment' | 'transactions'>): boolean {
    for (const one of transactions?.own ?? []) this.#own.add(one)
    for (const one of transactions?.foreign ?? [])
      for (const author of this.#authorsOf(one))
        if (this.#accounts.has(author)) this.#suspects.add(one)
        else this.#colleagues.add(author)
    const records = recordColumns(this.#contracts)
    // Transactions that cannot be told apart may hold a guarded write's late rows, but no further record of it.
    const telling = ({ changes, isMerged }: Transaction): Transaction['changes'] =>
      isMerged ? changes.filter(({ table, before }) => !before && records.has(table)) : changes
    const isAgents = (one: Transaction): boolean =>
      !this.#idle.others ||
      this.#authorsOf({ changes: telling(one) }).some((author) => author === this.#actor)
    // Under `others.strict` such a transaction has refuted the write beside it. A further record is the better reason.
    const addsRecord = ({ changes }: Transaction): boolean =>
      this.#idle.others !== undefined && changes.some(({ table, before }) => !before && records.has(table))
    const suspects = judgment.verdict === 'CONFIRMED' ? [] : (transactions?.unowned ?? []).filter(isAgents)
    const own = judgment.verdict === 'REFUTED' ? suspects.filter(addsRecord) : suspects
    if (own.length > 0) this.#onFinding(pastTheGuard(own))
    return own.length > 0
  }

  async #judge(contract: Contract, first: number, last: number): Promise<void> {
    const actor = this.#actor
    const periods = this.#monitor.periods(first, last)
    const records = recordColumns(this.#contracts)
    // A record has moved even if a later transaction put it back.
    const isStill = (period: Period): boolean => {
      const steps = period.transactions?.flatMap(({ changes }) => changes) ?? []
      const changes = [...period.changes, ...steps.filter(({ table }) => records.has(table))]
      return isQuiet(contract, { ...period, changes }) && period.gaps.length === 0
    }
    if (periods.filter(isStill).length === last + 1 - first) return
    const conclusion = await this.#monitor.judgePast(
      { contract, params: {}, actor: actor ?? '' },
      first,
      last,
    )
    if (this.inspect(conclusion)) return
    const causes = conclusion.judgment.causes.filter(({ code }) => !NO_SIGN.includes(code)).map(between)
    if (causes.length === 0) return
    // Without a log, the rows of a declared writer cannot be told from the agent's unless they name it.
    const changes = periods.flatMap((period) => period.changes)
    const mayBeOthers =
      contract.others &&
      !conclusion.transactions &&
      !this.#authorsOf({ changes }).some((one) => this.#accounts.has(one))
    const isDamage = conclusion.judgment.verdict === 'REFUTED' && !mayBeOthers
    this.#onFinding({ verdict: isDamage ? 'REFUTED' : 'INDETERMINATE', causes })
  }

  #authorsOf({ changes }: Pick<Transaction, 'changes'>): string[] {
    return namedIn(changes, this.#idle.others?.authors ?? []).map(({ value }) => textOf(value))
  }
}

function between(cause: Reason): Reason {
  return { ...cause, text: `outside the writes that passed the guard, ${cause.text}` }
}

function pastTheGuard(transactions: readonly Pick<Transaction, 'changes'>[]): Finding {
  const tables = [...new Set(transactions.flatMap(({ changes }) => changes.map(({ table }) => table)))].sort()
  const rows = tables.length > 0 ? `rows of ${tables.join(', ')}` : 'rows'
  const text = `${rows} moved, which no write of the task explains: the agent went past the guard, or the app did more than it was asked`
  return { verdict: 'REFUTED', causes: [because('stray-row', text, tables[0])] }
}
