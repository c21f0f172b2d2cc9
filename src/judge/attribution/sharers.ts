import { because } from '../../model/reason.js'
import type { Claimant } from './claimant.js'
import type { Commit, CommitHistory, Reading } from './history.js'
import { judgeOn, type OwnJudgment, unjudged } from './own-rows.js'

/** Judging writes together costs the square of their number, and meanwhile the log runs on. */
export const MAX_TOGETHER = 64
const TOO_MANY = because('overlap', `the rows of more than ${MAX_TOGETHER} writes cannot be told apart`)

/** Judges a write on its own transactions, together with the writes that share one of them. */
export function* judgeWithSharers(
  history: CommitHistory,
  claimant: Claimant,
  ownersOf: (commit: Commit) => readonly Claimant[],
): Reading<OwnJudgment> {
  const { judged: known } = claimant
  if (known?.basis.isCurrent && known.basis.events === history.events) return known
  const [group, shared] = [new Set([claimant]), new Set<Commit>()]
  for (const member of group) {
    for (const commit of member.ties.keys()) {
      if (!shared.has(commit)) for (const one of ownersOf(commit)) group.add(one)
      shared.add(commit)
    }
  }
  const members = [...group]
  const commits = [...shared].sort((a, b) => a.seq - b.seq)
  const first = Math.min(...members.map((one) => one.first))
  const last = Math.max(...members.map((one) => one.window.lastPeriod), commits.at(-1)?.period ?? 0)
  const events = history.eventful(first, last).length
  const key = `${commits.map(({ seq }) => seq).join()} ${members.length} ${events}`
  const now = { key, events: history.events, isCurrent: true }
  if (known?.basis.key === key) {
    Object.assign(known.basis, now)
    return known
  }
  const writes = members.map(({ write }) => write)
  const window = history.window(first, last)
  // A gap leaves its period without transactions, and is then why so many writes are together.
  const blind = window.gaps.find(({ table }) => table === '*')
  const doubt = blind
    ? because('unreadable', `the database could not be read whole: ${blind.reason}`)
    : TOO_MANY
  const basis = { isHopeless: blind !== undefined || writes.length > MAX_TOGETHER, ...now }
  const judged =
    writes.length > MAX_TOGETHER
      ? writes.map((write) => unjudged(write, window, doubt))
      : yield* judgeOn(
          history,
          writes,
          window,
          commits,
          claimant.shapes.flatMap(({ reads }) => reads),
        )
  for (const [at, member] of members.entries()) {
    member.tried.clear()
    member.links.clear()
    member.judged = { basis, ...judged[at]! }
  }
  return claimant.judged!
}
