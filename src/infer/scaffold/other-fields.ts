// A client of a JSON API sends any subset of a record's fields. Where the recorded fields go to the columns of their
// names, the check takes the same for the record's other texts, and lets a write leave a field out.
import { latest } from '../../judge/ledger.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Column, Table } from '../../model/schema.js'
import { isCredential } from '../../model/secret-names.js'
import { cell, type Row } from '../../model/value.js'
import { logsNaming, mentions } from '../rules/field-logs.js'
import { isBlank, plain } from '../rules/indexed-save.js'
import { alike, soundsLikeId } from '../rules/names.js'
import type { Reading } from './best-reading.js'
import type { DraftRule } from './draft.js'
import type { KindParam, WriteKind } from './write-kind.js'

type Terms = Readonly<Record<string, unknown>>

const STYLES: readonly ((column: string) => string)[] = [
  (column) => column,
  (column) => column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
]

/** A column of a rule that holds a field of the request's body. */
interface Field {
  readonly column: string
  readonly param: KindParam
  readonly field: string
}

export function withOtherFields(reading: Reading): Reading {
  const { demonstrations, kind, proposal, accounts } = reading
  const home = homeOf(reading)
  const databases = demonstrations.flatMap(({ recording }) => recording.database ?? [])
  const table = databases[0]?.period.tables.find(({ name }) => name === home?.keys.table)
  const isJsonApi = demonstrations.every(({ save }) => save?.request.json !== undefined)
  if (!home || !table || !isJsonApi || kind.params.some(({ declared }) => declared)) return reading

  const fields = fieldsOf(home, kind)
  const fieldOf = conventionOf(
    fields,
    kind.params.some(({ name }) => /[a-z][A-Z]/.test(name)),
  )
  const rows = cell(databases[0]?.before, table.name)?.rows ?? []
  const movedIn = (name: unknown): Row[] =>
    databases.flatMap(({ period }) => period.changes.filter((change) => change.table === name).map(latest))
  const taken = new Set([...Object.values(accounts.names), ...kind.params.map(({ name }) => name)])
  const named = { ...termsOf(home.keys.match), ...termsOf(home.keys.link), ...termsOf(home.keys.columns) }
  // A column that holds a field of its own follows no other.
  const unread = table.columns.filter(({ name }) => fields.every(({ column }) => column !== name))
  // A history or an event that names each recorded field would name a further one too, and no rule says how.
  const logs = logsNaming(
    proposal.related.filter((rule) => rule !== home),
    fields.map(({ column }) => column),
  )
  const added = table.columns.flatMap((column): KindParam[] => {
    const { name } = column
    const field = fieldOf?.(name)
    const isNew =
      field !== undefined &&
      // An index may follow the further field too, and no recording shows whether it does.
      proposal.frame.full_text === undefined &&
      !(name in named || taken.has(name)) &&
      logs.every((log) => mentions(log, name)) &&
      demonstrations.every(({ save }) => cell(save?.request.body, field) === undefined) &&
      (isEdit(home) || movedIn(table.name).every((row) => cell(row, name) === null))
    if (!isNew || !isFreeText({ ...table, columns: unread }, column, rows)) return []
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
  const optional = mayBeLeftOut(reading, home, fields, fieldOf !== undefined, rows)
  const unsent = fields.length + added.length > 1 ? optional.map(({ param }) => param.name) : []
  if (added.length + unsent.length === 0) return reading

  // An index of the edited record, which copies one of its fields, copies the others that it has columns for.
  const copies = (rule: DraftRule, { name }: KindParam): boolean => {
    const held = (rowsOf: unknown): string =>
      [...new Set(movedIn(rowsOf).map((row) => plain(cell(row, name))))].sort().join()
    return (
      isEdit(home) &&
      rule.keys.change === 'changed' &&
      fieldsOf(rule, kind).length > 0 &&
      held(rule.keys.table) === held(table.name)
    )
  }
  const amended = (rule: DraftRule): DraftRule => {
    const left = fieldsOf(rule, kind).filter(({ param }) => unsent.includes(param.name))
    const more = added.filter((param) => rule === home || copies(rule, param))
    if (left.length + more.length === 0) return rule
    const [match, columns] = [termsOf(rule.keys.match), termsOf(rule.keys.columns)]
    const terms = [
      ...left.map(({ column }) => [column, { ...termsOf(columns[column] ?? match[column]), if_sent: true }]),
      ...more.map(({ name }) => [name, { param: name, if_sent: true }]),
    ]
    const rest = Object.entries(match).filter(
      ([column]) => isEdit(rule) || left.every((one) => one.column !== column),
    )
    const keys = {
      ...rule.keys,
      ...('match' in rule.keys && { match: Object.fromEntries(rest) }),
      columns: { ...columns, ...Object.fromEntries(terms) },
    }
    return { ...rule, keys }
  }
  const own = Object.fromEntries(added.map(({ name }) => [name, name]))
  const names = { ...accounts.names, ...own }
  return {
    ...reading,
    names,
    kind: { ...kind, params: [...kind.params, ...added] },
    proposal: {
      ...proposal,
      effects: proposal.effects.map(amended),
      related: proposal.related.map(amended),
      params: { ...proposal.params, ...own },
    },
    accounts: {
      ...accounts,
      names,
      unproved: {
        ...accounts.unproved,
        sent: Object.keys(own),
        unsent: [...(accounts.unproved?.unsent ?? []), ...unsent],
      },
    },
  }
}

function isEdit({ keys }: DraftRule): boolean {
  return keys.kind === 'record_updated'
}

/** The one row that takes most of the fields. A new customer's are in its profile, and not in its account. */
function homeOf({ proposal: { effects, related }, kind }: Reading): DraftRule | undefined {
  const [record] = effects
  if (!record || record.keys.count || record.keys.kind === 'record_deleted') return undefined
  const parts = isEdit(record) ? [] : related.filter(({ keys }) => keys.change === 'added' && !keys.count)
  return [record, ...parts].sort((a, b) => fieldsOf(b, kind).length - fieldsOf(a, kind).length)[0]
}

function fieldsOf(rule: DraftRule, kind: WriteKind): Field[] {
  const terms = { ...(!isEdit(rule) && termsOf(rule.keys.match)), ...termsOf(rule.keys.columns) }
  return Object.entries(terms).flatMap(([column, term]) => {
    const param = kind.params.find(({ name }) => isJsonObject(term) && term.param === name)
    return param?.carrier?.from === 'body' ? [{ column, param, field: param.carrier.name }] : []
  })
}

/** The fields that only fill columns of their own: any of a partial edit, or those that older records lack. */
function mayBeLeftOut(
  { kind, proposal, accounts }: Reading,
  home: DraftRule,
  fields: readonly Field[],
  hasConvention: boolean,
  rows: readonly Row[],
): Field[] {
  // A PUT replaces the record, and an action that sets a state may have defaults of its own for what is left out.
  const method = kind.path?.method
  const setsState = Object.values(termsOf(home.keys.columns)).some(
    (term) => !isJsonObject(term) || term.is === null || 'agree' in term,
  )
  const isPartial = method === 'PATCH' || (method !== 'PUT' && hasConvention && !setsState)
  const rules = [...proposal.effects, ...proposal.related]
  const everything = JSON.stringify([rules.map(({ keys }) => keys), accounts.pinned])
  const holders = rules
    .filter((rule) => rule === home || (isEdit(home) && rule.keys.change === 'changed'))
    .flatMap((rule) => fieldsOf(rule, kind))
  const optional = fields.filter(
    ({ column, param }) =>
      (isEdit(home) ? isPartial : rows.some((row) => cell(row, column) === null)) &&
      // The recordings show what becomes of a field that one of them left out.
      !param.unsentIn?.length &&
      !Object.hasOwn(accounts.pinned, param.name) &&
      everything.split(`"param":${JSON.stringify(param.name)}`).length - 1 ===
        holders.filter((one) => one.param === param).length,
  )
  // A new record is found by what was sent, so one field must stay.
  return isEdit(home) || optional.length < fields.length ? optional : []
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
