// A form sends nothing for an unticked box, or for a list in which nothing is chosen. If no recorded record had it
// ticked, no recording shows the field, and an app that fails to clear it would pass.
import { unmoved } from '../../judge/ledger.js'
import type { Column, Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms, hadAtMost, isMoved, linkOf, valuesOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isNamedFor } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { alike, soundsLikeAmount, soundsLikeCounter, soundsLikeFlag, soundsLikeId } from './names.js'
import { sameAs } from './relatives.js'
import { anyOf } from './sent-choices.js'
import type { Named } from './value-origin.js'

export const isOff = (text: string): boolean => /^(\0|0|f|false|n|no|off|)$/i.test(text)
const isOn = (text: string): boolean => /^(1|t|true|y|yes|on)$/i.test(text)

/** The recorded page tells which boxes its form has. Without one, any flag of the form's record may be a box. */
export function untickedBoxes(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const { saves } = evidence
  if (!saves.every(({ form }) => form)) return []
  const boxes = saves.some(({ form }) => form?.unsent)
    ? saves.flatMap(({ form }) => form?.unsent ?? [])
    : undefined
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name) ?? unmovedOwner(evidence, rule)
    const [key, other] = named?.table.key ?? []
    if (named?.change !== 'changed' || !named.single || !key || other || key.includes('.')) return []
    if (named.sentColumns.size === 0 || (!boxes && !mayHideBoxes(evidence, named))) return []
    const mayBeBox = (name: string): boolean => boxes?.some((box) => alike(box, name)) ?? true
    const own = rule.keys.present ? (cell(linkOf(rule), key) ?? sameAs(named, key)) : sameAs(named, key)
    const flags = named.table.columns
      .filter((column) => !(column.name in allTerms(rule)) && mayBeBox(column.name))
      .filter((column) => isFlag(evidence, named.table, column, boxes !== undefined))
      .filter(({ name }) => named.rows.flat().every(({ before }) => isOff(plain(cell(before, name)))))
      .map(
        (column): Condition => ({
          table: named.table,
          link: Object.fromEntries([
            [key, own],
            [column.name, ticked(evidence, named.table, column)],
          ]),
          count: 0,
          comment: `${column.name} was always off, and may be a box that the form leaves out in order to clear it.`,
        }),
      )
    const lists = choiceLists(evidence, named.table)
      .filter(({ table, choice }) => mayBeBox(choice) || mayBeBox(table.name))
      .filter(({ table, owner }) =>
        hadAtMost(evidence, table, 0, (save) =>
          Object.fromEntries([[owner, cell(valuesOf(named, [key])(save), key) ?? null]]),
        ),
      )
      .filter(({ table }) => evidence.named.every((one) => one.table !== table))
      .map(
        ({ table, owner }): Condition => ({
          table,
          link: Object.fromEntries([[owner, own]]),
          count: 0,
          comment:
            'The record never had such rows, and they may be choices that the form leaves out in order to clear them.',
        }),
      )
    return [...flags, ...lists]
  })
}

/** Where a form changed only a list, the row that owns the list has a rule, and did not move. */
function unmovedOwner({ rows: sources, saves, schema }: KindEvidence, rule: DraftRule): Named | undefined {
  const table = schema.tables.get(String(rule.keys.table))
  const reference = sources.find(({ spelled }) => Object.values(linkOf(rule)).includes(spelled))
  if (!table || !reference || !rule.keys.present) return undefined
  const rows = saves.map((save) => [unmoved(save.find(table, reference.at({ save, row: {} })[0]) ?? {})])
  const columns = { actorColumns: new Set<string>(), sentColumns: new Set(Object.keys(allTerms(rule))) }
  return {
    name: String(rule.keys.name),
    table,
    change: 'changed',
    isEffect: false,
    single: true,
    listed: false,
    rows,
    ...columns,
  }
}

/** An edit form has fields that are named for their columns. Some frameworks send a 0 for each unticked box. */
function mayHideBoxes(evidence: KindEvidence, named: Named): boolean {
  const { table, rows, isEffect, sentColumns } = named
  const samples = evidence.saves.flatMap((save) => (rows[save.index] ?? []).map((row) => ({ save, row })))
  const fields = table.columns
    .filter(({ name }) => sentColumns.has(name) && !table.key.includes(name))
    .flatMap((column) =>
      evidence.params
        .filter((one) => !one.transformed && !evidence.isSegment(one))
        .filter((one) => isNamedFor(one, { evidence, table, column }))
        .map((source) => ({ column, sent: samples.flatMap((sample) => source.at(sample)).map(plain) })),
    )
  const sendsUnticked = fields.some(
    ({ column, sent }) =>
      isFlag(evidence, table, column, false) && sent.some((one) => /^(0|false)$/.test(one)),
  )
  return isEffect && fields.some(({ column }) => isMoved(named, column.name)) && !sendsUnticked
}

export function isFlag({ schema }: KindEvidence, table: Table, column: Column, isOnPage: boolean): boolean {
  const { name, type } = column
  const values = schema.valuesOf(table, name).map(plain)
  const mayCount = soundsLikeCounter(name) || soundsLikeAmount(name) || soundsLikeId(name)
  return (
    !name.includes('.') &&
    !schema.refers(table, column) &&
    values.every((value) => isOn(value) || isOff(value)) &&
    (isOnPage ||
      type === 'boolean' ||
      soundsLikeFlag(name) ||
      (!mayCount && (values.some(isOn) || (type === 'integer' && values.includes('0')))))
  )
}

/** How the column holds a ticked box. */
function ticked({ schema }: KindEvidence, table: Table, { name, type }: Column): unknown {
  const seen = schema.valuesOf(table, name).filter((value) => !isBlank(value) && isOn(plain(value)))
  if (seen.length > 0) return anyOf(seen)
  return type === 'text' || type === 'char' ? { one_of: ['1', 'on', 'true', 'yes', 'Y'] } : '1'
}

/** The tables that only pair the owner with something that was chosen for it. */
function choiceLists(
  { schema }: KindEvidence,
  parent: Table,
): { table: Table; owner: string; choice: string }[] {
  return [...schema.tables.values()].flatMap((table) => {
    const pair = table.columns.filter(({ name }) => table.key.length !== 1 || name !== table.key[0])
    if (pair.length !== 2 || !pair.every((column) => schema.refers(table, column))) return []
    const owner = pair.find(({ name }) => schema.targetOf(table, name) === parent)
    const choice = pair.find((column) => column !== owner)
    return owner && choice ? [{ table, owner: owner.name, choice: choice.name }] : []
  })
}
