import type { Contract } from '../../contract/contract.js'
import { authorColumns } from '../../infer/learn/author-columns.js'
import { isBlank, plain } from '../../infer/rules/indexed-save.js'
import { cell } from '../../model/value.js'
import type { Recording } from '../../recording/recording.js'
import type { Finding } from '../findings.js'
import { refersToUsers, usersTable } from './users.js'

/**
 * The columns by which a colleague's transaction can be told from the write's own: those that a new row gets from the
 * actor, under at least two actors. One in which a save named anybody else, as a recipient's does, tells nothing in any kind.
 */
export function authorFindings(contract: Contract, examples: readonly Recording[]): Finding[] {
  const bound = authorColumns([contract]).map(({ table, column }) => `${table}.${column}`)
  const [actors, others] = [new Map<string, Set<string>>(), new Set<string>()]
  for (const {
    meta: { actor },
    database,
  } of examples) {
    if (actor === undefined || !database) continue
    const { changes, tables } = database.period
    const users = usersTable(tables)
    for (const { table: name, change, columns, after } of changes) {
      const table = tables.find((one) => one.name === name)
      for (const column of table && after ? columns : []) {
        const [place, value] = [`${name}.${column}`, cell(after, column)]
        if (isBlank(value) || !(bound.includes(place) || refersToUsers(table!, column, users))) continue
        if (plain(value) !== actor) others.add(place)
        else if (change === 'added') actors.set(place, (actors.get(place) ?? new Set()).add(actor))
      }
    }
  }
  return [
    ...bound.flatMap((author) => ((actors.get(author)?.size ?? 0) > 1 ? { author } : [])),
    ...[...others].map((notAuthor) => ({ notAuthor })),
  ]
}
