// A client of a JSON API sends any subset of a record's fields. Where the recorded fields go to the columns of their
// names, the check takes the same for the record's other texts, and lets an edit leave a field out.
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Column, Table } from '../../model/schema.js'
import { isCredential } from '../../model/secret-names.js'
import { cell, type Row } from '../../model/value.js'
import { isBlank, plain } from '../rules/indexed-save.js'
import { alike, soundsLikeId } from '../rules/names.js'
import type { Reading } from './best-reading.js'
import type { KindParam } from './write-kind.js'

type Terms = Readonly<Record<string, unknown>>

const STYLES: readonly ((column: string) => string)[] = [
  (column) => column,
  (column) => column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
]

export function withOtherFields(reading: Reading): Reading {
  const { demonstrations, kind, proposal, accounts } = reading
  const [record, ...effects] = proposal.effects
  const databases = demonstrations.flatMap(({ recording }) => recording.database ?? [])
  const table = databases[0]?.period.tables.find(({ name }) => name === record?.keys.table)
  const isJsonApi = demonstrations.every(({ save }) => save?.request.json !== undefined)
  const isOpen = kind.params.every(({ declared }) => !declared)
  if (
    !record ||
    !table ||
    !isJsonApi ||
    !isOpen ||
    record.keys.count ||
    record.keys.kind === 'record_deleted'
  )
    return reading

  const [match, columns] = [termsOf(record.keys.match), termsOf(record.keys.columns)]
  const isEdit = record.keys.kind === 'record_updated'
  const everything = JSON.stringify([
    [...proposal.effects, ...proposal.related].map(({ keys }) => keys),
    accounts.pinned,
  ])
  const fields = Object.entries(isEdit ? columns : { ...match, ...columns }).flatMap(([column, term]) => {
    const param = kind.params.find(({ name }) => isJsonObject(term) && term.param === name)
    return param?.carrier?.from === 'body' ? [{ column, param, field: param.carrier.name }] : []
  })
  const fieldOf = conventionOf(
    fields,
    kind.params.some(({ name }) => /[a-z][A-Z]/.test(name)),
  )
  // A PUT replaces the record, and an action that sets a state may have defaults of its own for what is left out.
  const method = kind.path?.method
  const setsState = Object.values(columns).some(
    (term) => !isJsonObject(term) || term.is === null || 'agree' in term,
  )
  const isPartial =
    isEdit && (method === 'PATCH' || (method !== 'PUT' && fieldOf !== undefined && !setsState))
  // The recordings show what becomes of a field that one of them left out.
  const optional = fields.filter(
    ({ param: { name, unsentIn = [] } }) =>
      isPartial &&
      unsentIn.length === 0 &&
      !Object.hasOwn(accounts.pinned, name) &&
      everything.split(`"param":${JSON.stringify(name)}`).length === 2,
  )
  const rows = cell(databases[0]?.before, table.name)?.rows ?? []
  const written = databases.flatMap(({ period }) =>
    period.changes.filter((change) => change.table === table.name),
  )
  const taken = new Set([...Object.values(accounts.names), ...kind.params.map(({ name }) => name)])
  const added = table.columns.flatMap((column): KindParam[] => {
    const { name } = column
    const field = fieldOf?.(name)
    const isNew =
      field !== undefined &&
      !(name in match || name in columns || taken.has(name)) &&
      demonstrations.every(({ save }) => cell(save?.request.body, field) === undefined) &&
      (isEdit || written.every(({ after }) => cell(after, name) === null))
    if (!isNew || !isFreeText(table, column, rows)) return []
    const unsentIn = demonstrations.map((_, at) => at)
    return [
      {
        name,
        values: unsentIn.map(() => null),
        declared: false,
        carrier: { from: 'body', name: field },
        unsentIn,
      },
    ]
  })
  const unsent = fields.length + added.length > 1 ? optional : []
  if (added.length + unsent.length === 0) return reading

  const own = Object.fromEntries(added.map(({ name }) => [name, name]))
  const names = { ...accounts.names, ...own }
  const more = [
    ...unsent.map(({ column }) => [column, { ...termsOf(columns[column]), if_sent: true }]),
    ...added.map(({ name }) => [name, { param: name, if_sent: true }]),
  ]
  const keys = { ...record.keys, columns: { ...columns, ...Object.fromEntries(more) } }
  const unproved = { sent: Object.keys(own), unsent: unsent.map(({ param }) => param.name) }
  return {
    ...reading,
    names,
    kind: { ...kind, params: [...kind.params, ...added] },
    proposal: {
      ...proposal,
      effects: [{ ...record, keys }, ...effects],
      params: { ...proposal.params, ...own },
    },
    accounts: { ...accounts, names, unproved },
  }
}

function termsOf(data: unknown): Terms {
  return isJsonObject(data) ? data : {}
}

/** How a column's name gives its field's, if two of the recorded fields show that. */
function conventionOf(
  fields: readonly { column: string; field: string }[],
  prefersCamel: boolean,
): ((column: string) => string) | undefined {
  const ways = (prefersCamel ? STYLES.toReversed() : STYLES).flatMap((style) => {
    const prefixes = fields.flatMap(({ column, field }) => {
      const prefix = field.slice(0, -style(column).length)
      return field === prefix + style(column) && /(^|[./])$/.test(prefix) ? [prefix] : []
    })
    return [...groupBy(prefixes, (prefix) => prefix)].map(([prefix, { length }]) => ({
      prefix,
      style,
      length,
    }))
  })
  const [best] = ways.filter(({ length }) => length > 1).sort((a, b) => b.length - a.length)
  return best && ((column) => best.prefix + best.style(column))
}

/** A state, an id, or a text that another column follows, may call for more than being stored. */
function isFreeText(
  { key, columns, foreignKeys }: Table,
  { name, type, default: fallback }: Column,
  rows: readonly Row[],
): boolean {
  const filled = rows.filter((row) => !isBlank(cell(row, name)))
  const letters = (row: Row, column: string): string =>
    plain(cell(row, column))
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, '')
  const isFollowed = columns.some(
    ({ name: other }) =>
      other !== name &&
      (alike(other, name) ||
        (filled.length > 0 && filled.every((row) => letters(row, other).includes(letters(row, name))))),
  )
  const texts = new Set(filled.map((row) => plain(cell(row, name))))
  const isProse = filled.length === 0 || (texts.size > 2 && texts.size > 0.8 * filled.length)
  return (
    type === 'text' &&
    fallback.kind === 'value' &&
    /^[a-z]\w*$/i.test(name) &&
    !/_(at|on)$|[a-z]At$/.test(name) &&
    ![...key, ...foreignKeys.flatMap((one) => one.columns)].includes(name) &&
    !soundsLikeId(name) &&
    !isCredential(name, 'any') &&
    isProse &&
    !isFollowed
  )
}
