// What an app moves for its own sake, told from how its rows move. A name alone is never enough.
import { isDistinctive, plain } from '../../infer/rules/indexed-save.js'
import {
  likeness,
  soundsLikeActivity,
  soundsLikeId,
  soundsLikeLatest,
  wordsOf,
} from '../../infer/rules/names.js'
import { clockOf } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { toPlain } from '../../model/json.js'
import { mergeAll, rowIdentity } from '../../model/merge-periods.js'
import type { Period, RowChange } from '../../model/observation.js'
import type { SentRequest } from '../../model/request.js'
import type { Table } from '../../model/schema.js'
import { cell, isNumber, type Row } from '../../model/value.js'
import { valuesSent } from '../../recording/request-of.js'
import type { Finding } from '../findings.js'

/** A job's row may move a few times after one write. A heartbeat goes on. */
const LEAST_BEATS = 4
const LONGEST_MARK = 5
const TICKS = /^(log|metric|heartbeat|tick|ping|sample|cron|worker|scheduler|lock|lease)$/
/** Any other number may be a stock or a balance, however often it moves. */
const COUNTS_UPKEEP =
  /^(view|hit|visit|impression|beat|heartbeat|tick|poll|run|uptime|next|last|until|expir.*|time|at)$/
const OF_A_SIGN_IN = /^(expir.*|created|updated|last|ip|agent|data|key|secret|hash|user)$/
const PROGRESS =
  /state|status|attempt|retr|progress|result|error|lock|settled|done|finish|worker|(^|_)(at|time)$|At$/

const hasWord = (name: string, pattern: RegExp): boolean => wordsOf(name).some((word) => pattern.test(word))
/** A clock's value may have been taken a moment before the poll that missed it. */
export const isClock = ({ after }: RowChange, column: string, period: Period): boolean =>
  clockOf(cell(after, column), { ...period, openedAt: period.openedAt - 2000 }) !== undefined

/** A parking session expires too, but holds more than a sign-in does. */
function holdsSignIns(table: string, columns: readonly string[]): boolean {
  if (columns.some((name) => /token|sess.*(key|data)|^sess$|^sid$|payload/i.test(name))) return true
  const isNamedSo = /^(user|auth|login|account|web|http)?$/.test(wordsOf(table).at(-2) ?? '')
  const isUsual = (name: string): boolean => soundsLikeId(name) || hasWord(name, OF_A_SIGN_IN)
  return columns.some((name) => /expir/i.test(name)) && (isNamedSo || columns.every(isUsual))
}

/** Whether the move only keeps a session going, or says when a user was last seen. */
export function isStamp(change: RowChange, period: Period): boolean {
  const { columns = [] } = period.tables.find(({ name }) => name === change.table) ?? {}
  const names = columns.map(({ name }) => name)
  const isSessions = wordsOf(change.table).at(-1) === 'session' && holdsSignIns(change.table, names)
  const isSignedIn = hasWord(change.table, /^(session|token|key)$/)
  const isRenewed = (column: string): boolean =>
    isClock(change, column, period) &&
    (soundsLikeActivity(column) || (isSignedIn && soundsLikeLatest(column)))
  return isSessions || (change.change === 'changed' && change.columns.every(isRenewed))
}

/** Whether loading a page may have done it: a stamp, or a mark such as "read". */
export function isTouch(change: RowChange, period: Period): boolean {
  const isMark = (column: string): boolean =>
    /read|seen|view|visit|status/i.test(column) && plain(cell(change.after, column)).length <= LONGEST_MARK
  const { columns } = change
  return (
    change.change === 'changed' &&
    (isStamp(change, period) ||
      (columns.some(isMark) && columns.every((one) => isMark(one) || isClock(change, one, period))))
  )
}

/** What moved again and again while no write was in flight. A stretch is the polls between two writes. */
export function heartbeatsIn(stretches: readonly (readonly Period[])[]): Finding[] {
  const polls = stretches.flat()
  const beats = stretches.flatMap((stretch) =>
    stretch.flatMap((poll) =>
      ticksIn(poll).flatMap((change) => {
        const isNamed = hasWord(change.table, TICKS)
        const isClocks = change.columns.every((column) => isClock(change, column, poll))
        const id = change.change === 'changed' ? rowIdentity(change) : `${change.change} ${change.table}`
        return [{ id, stretch, poll, change, isPlain: change.change === 'changed' && (isNamed || isClocks) }]
      }),
    ),
  )
  const isBeating = (group: typeof beats): boolean => {
    const times = (some: typeof beats): number => new Set(some.map(({ poll }) => poll)).size
    const most = Math.max(
      ...stretches.map((stretch) => times(group.filter((beat) => beat.stretch === stretch))),
    )
    // A slow beat shows only over several stretches. So does a late row of each write, but that comes once in each.
    return (
      most >= LEAST_BEATS ||
      (most > 1 && times(group) >= LEAST_BEATS && group.every(({ isPlain }) => isPlain))
    )
  }
  return [...groupBy(beats, ({ id }) => id).values()]
    .filter((group) => group.length >= LEAST_BEATS && isBeating(group) && !wasAdded(group[0]!.change, polls))
    .map((group) => {
      const { table, change } = group[0]!.change
      const columns =
        change === 'changed' ? [...new Set(group.flatMap((one) => one.change.columns))].sort() : []
      // A background rule is the narrower, but works only where the log tells transactions apart.
      return listsTransactions(polls)
        ? { background: { table, change, columns } }
        : { bookkeeping: { table, change, columns } }
    })
}

/** The moves that may be a beat. A number that is committed with a record, as a stock is with a sale, is somebody's work. */
function ticksIn(poll: Period): RowChange[] {
  const ticks = (change: RowChange): boolean => {
    const isNamed = hasWord(change.table, TICKS)
    const counts = (column: string): boolean =>
      isNumber(cell(change.after, column)) && (isNamed || hasWord(column, COUNTS_UPKEEP))
    return change.change === 'changed'
      ? change.columns.every((column) => isClock(change, column, poll) || counts(column))
      : isNamed
  }
  const commits = poll.transactions?.filter(({ changes, isMerged }) => isMerged || changes.every(ticks))
  const apart = commits && new Set(commits.flatMap(({ changes }) => changes.map(rowIdentity)))
  return poll.changes.filter((change) => ticks(change) && (!apart || apart.has(rowIdentity(change))))
}

function listsTransactions(polls: readonly Period[]): boolean {
  return polls.every(({ transactions }) => transactions)
}

function wasAdded(change: RowChange, polls: readonly Period[]): boolean {
  const isSame = (other: RowChange): boolean =>
    other.change === 'added' && rowIdentity(other) === rowIdentity(change)
  return change.change === 'changed' && polls.some(({ changes }) => changes.some(isSame))
}

/** The job queues that one write used. `polls` start with the one at its answer. */
export function queuesIn(polls: readonly Period[], request: SentRequest): Finding[] {
  const { tables, changes: net } = mergeAll(polls)
  const steps = polls.flatMap(
    (period) => period.transactions?.flatMap(({ changes }) => changes) ?? period.changes,
  )
  const sent = new Set(valuesSent(request).filter(isDistinctive).map(plain))
  return tables.flatMap((table): Finding[] => {
    const own = steps.filter((change) => change.table === table.name)
    const isWorked = polls
      .slice(1)
      .some(({ changes }) => changes.some((change) => change.table === table.name))
    const isRecord =
      net.every((change) => change.table === table.name) ||
      request.path.split('/').some((word) => likeness(word, table.name) > 0) ||
      own.some(({ after }) => Object.values(after ?? {}).some((value) => sent.has(plain(value))))
    if (!isWorked || isRecord || !looksLikeQueue(table)) return []
    const isEmptied = own.some(({ change }) => change === 'removed')
    const pending = pendingOf(table, own, net)
    const queue =
      pending || isEmptied ? [{ queue: { table: table.name, ...(!isEmptied && { pending }) } }] : []
    // Jobs that name their record get rules of their own, which are tighter.
    const isTied = table.columns.some(({ name }) => soundsLikeId(name) && !table.key.includes(name))
    if (isTied && !isEmptied) return queue
    const columns = table.columns
      .map(({ name }) => name)
      .filter(
        (name) =>
          PROGRESS.test(name) || own.some((one) => one.change === 'changed' && one.columns.includes(name)),
      )
    const moves = isEmptied
      ? [{ change: 'removed' as const, columns: [] }]
      : [
          { change: 'added' as const, columns: [] },
          ...(columns.length > 0 ? [{ change: 'changed' as const, columns }] : []),
        ]
    return [...queue, ...moves.map((move) => ({ bookkeeping: { table: table.name, ...move } }))]
  })
}

function looksLikeQueue({ name, columns }: Table): boolean {
  const isWorkedOn = columns.some((column) => /attempt|retr(y|ies)|locked|run_?at|worker/i.test(column.name))
  return hasWord(name, /^(job|queue|outbox)$/) || (hasWord(name, /^(task|message)$/) && isWorkedOn)
}

/** The column that tells a job that is done, with the values that it had before that. */
function pendingOf(
  table: Table,
  steps: readonly RowChange[],
  net: readonly RowChange[],
): Record<string, unknown[]> | undefined {
  const done = net.flatMap((change) => (change.table === table.name && change.after ? [change.after] : []))
  const seen = steps.flatMap(({ before, after }): Row[] => [before, after].filter((row) => row !== undefined))
  const [found] = table.columns
    .filter(
      ({ name, type }) =>
        /state|status|settled|done|finished|processed|complete/i.test(name) && type !== 'timestamp',
    )
    .sort((a, b) => Number(b.type === 'boolean') - Number(a.type === 'boolean'))
    .flatMap(({ name }) => {
      const last = new Set(done.map((row) => plain(cell(row, name))))
      const earlier = seen.map((row) => cell(row, name) ?? null).filter((value) => !last.has(plain(value)))
      const values = [...new Map(earlier.map((value) => [plain(value), toPlain(value)])).values()]
      return last.size === 1 && values.length > 0 ? [{ [name]: values }] : []
    })
  return found
}
