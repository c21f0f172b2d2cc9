/** What a reason is, for programs. The sentence beside it may be reworded; these stay. */
export type ReasonCode =
  // Evidence against the write.
  | 'record-missing'
  | 'record-conflict'
  | 'value-differs'
  | 'related-missing'
  | 'stray-row'
  | 'stray-column'
  | 'structure-changed'
  | 'id-skipped'
  | 'too-many-rows'
  // Evidence that is lacking.
  | 'unreadable'
  | 'no-baseline'
  | 'not-watched'
  | 'not-settled'
  | 'overlap'
  | 'nothing-happened'
  | 'app-refused'
  | 'may-repeat'
  // A write that the check was not made for.
  | 'value-unaccounted'
  | 'pin-differs'
  | 'lookup-failed'
  | 'cannot-evaluate'
  | 'rule-not-applied'
  | 'check-stale'
  | 'no-route'
  | 'request-unreadable'
  | 'param-missing'
  | 'actor-unknown'
  // A cause that lies in neither the write nor the check.
  | 'rejected-policy'
  | 'checker-failed'

/** Why a write is not CONFIRMED. It holds no record value. */
export interface Reason {
  readonly code: ReasonCode
  readonly text: string
  /** The table, rule or field that it concerns. With the code, it says whether two reasons are the same. */
  readonly about?: string
  /** It repeats what the judgment of the effect named by `about` says. */
  readonly ofEffect?: true
}

export function because(code: ReasonCode, text: string, about?: string): Reason {
  return { code, text, ...(about !== undefined && { about }) }
}

/** The two forms in which a judgment gives its reasons, with no sentence twice. */
export function listed(all: readonly Reason[]): { causes: Reason[]; reasons: string[] } {
  const causes = [...new Map(all.map((reason) => [reason.text, reason])).values()]
  return { causes, reasons: causes.map(({ text }) => text) }
}
