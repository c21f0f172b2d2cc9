import type { Others } from '../../contract/contract.js'
import { isBackground } from '../../judge/attribution/foreign.js'
import { sortedSet } from './groups.js'
import type { ProposedAuthor, ProposedBackground } from './proposal-format.js'

type Author = Pick<ProposedAuthor, 'id' | 'column' | 'system_accounts'>

/** The part of a proposal's `others` that is to be written. */
export interface ApprovedOthers {
  readonly authors: readonly Author[]
  readonly background: readonly Omit<ProposedBackground, 'seen' | 'warnings'>[]
}

export function holdsAuthor(held: Others | undefined, author: Omit<Author, 'id'>): boolean {
  return (
    held !== undefined &&
    held.authors.some(({ table, column }) => `${table}.${column}` === author.column) &&
    author.system_accounts.every((account) => held.systemAccounts?.includes(account))
  )
}

/** The keys of `frame.others` with all that it held and all that is approved, or undefined if that adds nothing. */
export function mergeOthers(held: Others | undefined, approved: ApprovedOthers): object | undefined {
  const authors = approved.authors.filter((author) => !holdsAuthor(held, author))
  const added = approved.background.filter((rule) => !isBackground(held?.background ?? [], rule))
  if (authors.length + added.length === 0) return undefined
  const lists = {
    authors: sortedSet([
      ...(held?.authors ?? []).map(({ table, column }) => `${table}.${column}`),
      ...authors.map(({ column }) => column),
    ]),
    system_accounts: sortedSet([
      ...(held?.systemAccounts ?? []),
      ...authors.flatMap(({ system_accounts }) => system_accounts),
    ]),
    background: [...(held?.background ?? []).filter((rule) => !isBackground(added, rule)), ...added].map(
      ({ table, change, columns }) => ({ table, change, ...(columns.length > 0 && { columns }) }),
    ),
  }
  return {
    ...(held?.isStrict && { strict: true }),
    ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
  }
}
