// A shared rule lets a table's rows move with any write. A save's own row of that table must still get a rule in its
// check, or a save that lacks the row would be CONFIRMED.
import { isDistinctive, plain } from '../infer/rules/indexed-save.js'
import { likeness, soundsLikeId } from '../infer/rules/names.js'
import { allFields, isSecret } from '../infer/scaffold/sent-values.js'
import { digestOf } from '../model/digest.js'
import { rowIdentity } from '../model/merge-periods.js'
import type { Period, RowChange } from '../model/observation.js'
import type { SentRequest } from '../model/request.js'
import { likelyTargets } from '../model/table-links.js'
import { cell, itemsOf } from '../model/value.js'
import { letsPass, type PassingMove } from './shared-rules.js'
import { isClock } from './teach/upkeep.js'

/** The rows of each transaction that moved several, as digests. A recording keeps no transactions. */
export type Commits = readonly (readonly string[])[]

const markOf = (change: RowChange): string => digestOf(rowIdentity(change)).slice(-12)

export function commitsOf({ transactions = [] }: Period): string[][] {
  return transactions
    .filter(({ changes, isMerged }) => changes.length > 1 && !isMerged)
    .map(({ changes }) => changes.map(markOf))
}

/** What moved, less the rows that a shared rule lets pass and that nothing ties to the request. */
export function ownChanges(
  period: Period,
  request: SentRequest,
  passing: readonly PassingMove[],
  commits: Commits = [],
): RowChange[] {
  const unshared = new Set(period.changes.filter((change) => !letsPass(passing, change)))
  if (unshared.size === period.changes.length) return [...unshared]
  const bookkeeping = passing.filter(({ isBackground }) => !isBackground)
  const marks = new Set([...unshared].map(markOf))
  const together = new Set(commits.filter((rows) => rows.some((mark) => marks.has(mark))).flat())
  const isTied = tiesOf(period, request, [...unshared])
  return period.changes.filter((change) => {
    if (unshared.has(change)) return true
    // A background rule never excuses a row in the write's own transaction.
    if (together.has(markOf(change)) && !letsPass(bookkeeping, change)) return true
    // A table whose rows may go is not read, so no rule could test it.
    const isRead = !letsPass(bookkeeping, { table: change.table, change: 'removed', columns: [] })
    const isStamp =
      change.change === 'changed' && change.columns.every((column) => isClock(change, column, period))
    return (isRead || unshared.size === 0) && !isStamp && isTied(change)
  })
}

/** Whether the row stores a value that the request sent in its body or its query. */
export function storesSent({ columns, after }: RowChange, request: SentRequest): boolean {
  const stored = columns.map((column) => plain(cell(after, column)))
  return allFields(request).some(
    ({ name, value }) =>
      !isSecret(name, value) &&
      itemsOf(value).some((item) => isDistinctive(item) && stored.includes(plain(item))),
  )
}

/** A row is tied if it stores a sent value, if the request names it, or if it and a row of the save refer to each other. */
function tiesOf(
  { tables }: Period,
  request: SentRequest,
  own: readonly RowChange[],
): (change: RowChange) => boolean {
  const keysOf = ({ table, key }: RowChange): string[] =>
    Object.entries(key).map(([column, value]) => `${table}.${column} ${plain(value)}`)
  const linksOf = ({ table: name, before, after = before }: RowChange): string[] => {
    const table = tables.find((one) => one.name === name)
    return (table?.columns ?? []).flatMap(({ name: column }) =>
      likelyTargets({ table: table!, column }, tables).map(
        (target) => `${target.table.name}.${target.column} ${plain(cell(after, column))}`,
      ),
    )
  }
  const [keys, links] = [new Set(own.flatMap(keysOf)), new Set(own.flatMap(linksOf))]
  const segments = request.path.split('/')
  const ids = [
    ...segments.slice(1).map((id, at) => ({ noun: segments[at]!, id })),
    ...allFields(request)
      .filter(({ name }) => soundsLikeId(name))
      .flatMap(({ name, value }) =>
        itemsOf(value).flatMap((id) => [name, ...segments].map((noun) => ({ noun, id: plain(id) }))),
      ),
  ]
  const isNamed = ({ table, key, change }: RowChange): boolean =>
    change !== 'added' &&
    ids.some(({ noun, id }) => Object.values(key).map(plain).includes(id) && likeness(noun, table) > 0)
  return (change) =>
    storesSent(change, request) ||
    isNamed(change) ||
    keysOf(change).some((key) => links.has(key)) ||
    linksOf(change).some((link) => keys.has(link))
}
