import type { Claimant, WriteWindow } from './claimant.js'
import { carriesSentText } from './foreign.js'
import type { Commit } from './history.js'

/**
 * Says how far a tag tells whose a transaction is. It names a trace and not a request: a client may send several
 * writes in one trace, a job may start another, and a pooled connection or a worker may keep that of an earlier request.
 */
export class Tags {
  readonly #writes = new Map<string, WriteWindow[]>()

  /** `windows` are all writes that are remembered. */
  constructor(windows: readonly WriteWindow[]) {
    for (const window of windows) {
      const trace = window.write?.traceId
      if (trace && !this.#writes.get(trace)?.push(window)) this.#writes.set(trace, [window])
    }
  }

  /** Whether the commit carries the write's tag, and no other write has that. */
  names({ traceId }: Claimant, { tags }: Commit): boolean {
    return (
      traceId !== undefined && tags?.includes(traceId) === true && this.#writes.get(traceId)?.length === 1
    )
  }

  /** Whether it carries the tag of a write that was answered before this one was sent. It may be the work of either. */
  mayBeStale({ first }: Claimant, { tags = [] }: Commit): boolean {
    return tags.some((tag) => this.#writes.get(tag)?.every(({ answerPeriod }) => answerPeriod < first))
  }

  /** Whether its tags show that it is not this write's. */
  setAside(claimant: Claimant, commit: Commit): boolean {
    const { tags = [], isMerged } = commit
    if (tags.length === 0 || isMerged || this.mayBeStale(claimant, commit)) return false
    // Only a new row is sure to be the write's. A step on a counter may be a colleague's.
    const addsUnder = ([own, tie]: [Commit, string]): boolean =>
      (tie === 'record' || tie === 'owed') &&
      !own.isMerged &&
      own.changes.some(({ before }) => !before) &&
      tags.some((tag) => own.tags?.includes(tag))
    return ![...claimant.ties].some(addsUnder) && !carriesSentText(claimant.write, commit)
  }
}
