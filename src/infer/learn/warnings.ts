import { isGenerated } from '../../judge/frame/traits.js'
import { cell } from '../../model/value.js'
import { actorColumnsOf, type WrittenExcuse } from './proposal-format.js'
import type { AppKnowledge } from './sightings.js'
import { userColumnsOf } from './users.js'

const DOER =
  /(^|_)(by|creator|author|poster|sender|issuer|inviter|editor|modifier|updater|approver|doer|created?|write|updated?|modified|act)(_|$)|(created|updated|modified)by/

/** `createdById` as `created_by_id`. */
export function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|\W+/g, '_').toLowerCase()
}

/** The columns that the excuse lets take any value. */
export function freeColumns(excuse: WrittenExcuse, tables?: AppKnowledge['tables']): string[] {
  const { table, columns, change, shapes } = excuse
  const schema = tables?.find(({ name }) => name === table)
  return columns.filter(
    (column) =>
      !cell(shapes, column) &&
      !actorColumnsOf(excuse).includes(column) &&
      !(change === 'added' && isGenerated(schema, column)),
  )
}

/** What an approver must know before letting this excuse in. */
export function warningsOn(excuse: WrittenExcuse, { users, tables, sent }: AppKnowledge): string[] {
  const { table } = excuse
  const actorColumns = actorColumnsOf(excuse)
  const schema = tables?.find(({ name }) => name === table)
  const free = freeColumns(excuse, tables)
  const foreignKeys = schema?.foreignKeys ?? []
  const userColumns = userColumnsOf(users, table)
  const links = free.filter(
    (column) => userColumns.includes(column) || foreignKeys.some((key) => key.columns.includes(column)),
  )
  const mayBeOthers = actorColumns.length > 0 && table !== users?.table
  const onlyDoer = mayBeOthers && actorColumns.every((column) => DOER.test(snakeCase(column)))
  const unbound = mayBeOthers ? userColumns.filter((column) => !actorColumns.includes(column)) : []
  // New excuses never cover a column that took a sent value, but one that is carried over may.
  const taken = free.filter((column) => sent.get(table)?.has(column))
  return [
    taken.length > 0 &&
      `${taken.join(', ')} has taken a value that a request sent, so the agent may be setting it.`,
    free.length > 0 && `${free.join(', ')} may take any value.`,
    links.length > 0 &&
      `${links.join(', ')} may point at the wrong row. A column that refers to a row is better named in the contract.`,
    onlyDoer &&
      `${actorColumns.join(', ')} reads like "created by", not "belongs to". The excuse then covers other people's rows of ${table} that the actor created or last edited.`,
    unbound.length > 0 && `It covers rows in which ${unbound.join(', ')} holds another user.`,
  ].filter((warning) => warning !== false)
}
