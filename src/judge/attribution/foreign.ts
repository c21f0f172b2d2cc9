import type { Others } from '../../contract/contract.js'
import type { RowChange } from '../../model/observation.js'
import { cell, type Value } from '../../model/value.js'
import { isIntended } from '../values/compare.js'
import type { Write } from '../write.js'
import type { Commit } from './history.js'
import { isDistinctive } from './record-shape.js'

/** The contract's own evidence that a transaction is someone else's. */
export function foreignBy(write: Write, commit: Commit): 'author' | 'background' | undefined {
  const { others } = write.contract
  if (!others || carriesSentText(write, commit)) return undefined
  if (namesAnother(write, commit)) return 'author'
  return commit.changes.every((change) => isBackground(others, change)) ? 'background' : undefined
}

/** Whether an author column names another person, and none the actor. */
export function namesAnother({ contract, actor }: Write, { changes, isMerged }: Commit): boolean {
  if (actor === undefined || isMerged) return false
  // A row that is edited still names whoever made it, so only a column that was set now tells who is writing.
  const authors = changes.flatMap(({ table, columns, after }) =>
    (contract.others?.authors ?? []).flatMap((author): Value[] => {
      const value = author.table === table && columns.includes(author.column) && cell(after, author.column)
      return value ? [value] : []
    }),
  )
  return authors.length > 0 && !authors.some((value) => isIntended(value, actor, 'other'))
}

function isBackground({ background }: Others, { table, change, columns, uncompared }: RowChange): boolean {
  return background.some(
    (rule) =>
      rule.table === table &&
      rule.change === change &&
      (change !== 'changed' || (!uncompared && columns.every((column) => rule.columns.includes(column)))),
  )
}

/** Whether it stores a text that the write sent. A text that the contract pins is sent by every write of its kind. */
function carriesSentText({ params, contract }: Write, { changes }: Commit): boolean {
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
