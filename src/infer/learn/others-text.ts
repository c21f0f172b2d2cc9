import { counted } from '../../render/terminal.js'
import type { ProposedOthers } from './proposal-format.js'

/** One proposed author column or background rule, in words. */
export interface OthersItem {
  readonly id: string
  readonly says: string
  readonly notes: readonly string[]
  readonly warnings: readonly string[]
}

export const OTHERS_INTRO =
  "These go into every contract. A transaction that fits one is set aside as another writer's. One that fits none then leaves a write undecided, where it would have refuted it."

export function othersItems(
  others: ProposedOthers | undefined,
  quote: (name: string) => string,
): OthersItem[] {
  const authors = (others?.authors ?? []).map(({ id, column, seen, system_accounts: system, warnings }) => ({
    id,
    says: `a transaction that sets ${quote(column)} to another person is theirs`,
    notes: [
      `Seen in ${counted(seen, 'transaction')}. Approve it only if the server sets that column, whatever a request sends.`,
      ...(system.length > 0
        ? [`No other person: ${counted(system.length, 'system account')} seen inside saves.`]
        : []),
    ],
    warnings,
  }))
  const background = (others?.background ?? []).map(({ id, table, change, columns, seen, warnings }) => {
    const move = change === 'changed' ? `change in ${columns.map(quote).join(', ')}` : `are ${change}`
    return {
      id,
      says: `rows of ${quote(table)} ${move} with no request`,
      notes: [
        `Seen in ${counted(seen, 'transaction')} while no write was open.`,
        ...(warnings.length > 0 ? [`Approved only with ${quote(`--accept ${id}`)}.`] : []),
      ],
      warnings,
    }
  })
  return [...authors, ...background]
}
