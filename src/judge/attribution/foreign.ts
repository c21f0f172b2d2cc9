import type { Others } from '../../contract/contract.js'
import { digestOf } from '../../model/digest.js'
import type { RowChange, Transaction } from '../../model/observation.js'
import { cell, textOf, type Value } from '../../model/value.js'
import { isLeftOut } from '../left-out.js'
import { isIntended } from '../values/compare.js'
import type { Write } from '../write.js'
import { isDistinctive } from './record-shape.js'

/** The contract's own evidence that a transaction is someone else's. */
export function foreignBy(write: Write, commit: Transaction): 'author' | 'background' | undefined {
  const { others } = write.contract
  if (!others || carriesSentText(write, commit)) return undefined
  if (namesAnother(write, commit)) return 'author'
  return commit.changes.every((change) => isBackground(others.background, change)) ? 'background' : undefined
}

/** Whether one of the rows shows a declared writer at work. With no transactions, that is all that can be told. */
export function showsOthers(write: Write, changes: readonly RowChange[]): boolean {
  const { contract } = write
  return changes.some(
    (change) =>
      namesAnother(write, { changes: [change] }) ||
      (isBackground(contract.others?.background ?? [], change) && !isLeftOut(contract, change)),
  )
}

/** Whether an author column names another person, and none the actor. */
export function namesAnother(
  { contract, actor }: Write,
  { changes, isMerged }: Pick<Transaction, 'changes' | 'isMerged'>,
): boolean {
  if (actor === undefined || isMerged || !contract.others) return false
  const { authors, systemAccounts = [] } = contract.others
  const named = namedIn(changes, authors).map(({ value }) => value)
  const isSystem = (value: NonNullable<Value>): boolean =>
    systemAccounts.some((account) => isIntended(value, account, 'other') || account === accountDigest(value))
  return !named.some((value) => isIntended(value, actor, 'other')) && !named.every(isSystem)
}

/** A row that is edited still names whoever made it, so only a column that was set now tells who is writing. */
export function namedIn(
  changes: readonly RowChange[],
  authors: Others['authors'],
): { table: string; column: string; value: NonNullable<Value> }[] {
  return changes.flatMap(({ table, columns, after }) =>
    authors.flatMap((author) => {
      const value = author.table === table && columns.includes(author.column) && cell(after, author.column)
      return value ? [{ ...author, value }] : []
    }),
  )
}

/** How `learn`, whose files hold no values, spells an account. */
export function accountDigest(id: NonNullable<Value>): string {
  return digestOf(textOf(id))
}

export function isBackground(
  rules: Others['background'],
  { table, change, columns, uncompared }: Pick<RowChange, 'table' | 'change' | 'columns' | 'uncompared'>,
): boolean {
  return rules.some(
    (rule) =>
      rule.table === table &&
      rule.change === change &&
      (change !== 'changed' || (!uncompared && columns.every((column) => rule.columns.includes(column)))),
  )
}

/** Whether it stores a text that the write sent. A text that the contract pins is sent by every write of its kind. */
export function carriesSentText({ params, contract }: Write, { changes }: Transaction): boolean {
  const texts = Object.entries(params)
    .flatMap(([name, param]) => (Object.hasOwn(contract.accounts.pinned, name) ? [] : [param].flat()))
    .filter(isDistinctive)
  return changes.some(({ columns, after }) =>
    columns.some((column) => {
      const stored = cell(after, column)
      return typeof stored === 'string' && texts.some((text) => stored.includes(text))
    }),
  )
}
