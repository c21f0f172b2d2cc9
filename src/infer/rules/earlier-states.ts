// What held of the rows that a rule changes or removes, before every recorded save. The rule alone would also pass
// a write that finds them otherwise: missing, already changed, or of another type.
import { latest } from '../../judge/ledger.js'
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import { cellKey } from '../../masking/cell-key.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { fitsAll, isSpellable, isTelling, readingsOf, spellLiteral } from './explanation.js'
import { distinctCount, type IndexedSave, isBlank, plain } from './indexed-save.js'
import { soundsLikeAmount, soundsLikeCounter, soundsLikeLatest, soundsLikeType } from './names.js'
import { paramOf } from './param-sources.js'
import { usedParams } from './used-params.js'
import type { Named } from './value-origin.js'

const MOST_TYPES = 24

export function earlierStates(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  // To set a state a second time does no harm, unless a row or an amount comes with it.
  const accumulates =
    evidence.named.some(({ change }) => change === 'added') ||
    rules.flatMap(termsOf).some(([column, term]) => isStep(term) && !soundsLikeCounter(column))
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || named.change === 'added' || named.change === 'none') return []
    return [
      ...noOtherType(evidence, named, rule),
      ...(accumulates ? notYetSet(evidence, named, rule) : []),
      ...firstAmounts(evidence, named, rule),
      ...sameAmounts(evidence, named, rule, rules),
    ]
  })
}

/**
 * Whether at most `max` rows held these values before each save, for all that the recordings show. Where they hold
 * only part of a table, the rest counts as not holding them: a write that finds otherwise is then INDETERMINATE.
 */
export function hadAtMost(
  { saves, schema }: KindEvidence,
  table: Table,
  max: number,
  wanted: (save: IndexedSave) => Row | undefined,
): boolean {
  return saves.every((save) => {
    const terms = Object.entries(wanted(save) ?? {})
    const holds = (row: Row): boolean =>
      terms.every(([column, value]) => plain(cell(row, column)) === plain(value))
    const recorded = cell(save.database.before, table.name)
    // A recording follows each reference of a moved row, unless very many rows share it.
    const isCrowded =
      !recorded?.whole &&
      save.changes.some((change) => change.table === table.name && holds(latest(change))) &&
      terms.every(
        ([column, value]) =>
          table.columns.some((one) => one.name === column && schema.refers(table, one)) &&
          !cell(recorded?.complete, column)?.includes(cellKey(value) ?? ''),
      )
    return terms.length === 0 || (!isCrowded && save.before(table.name).filter(holds).length <= max)
  })
}

export function valuesOf(
  { rows }: Pick<Named, 'rows'>,
  columns: readonly string[],
  at = 0,
): (save: IndexedSave) => Row | undefined {
  return ({ index }) => {
    const row = rows[index]?.[at]
    return row && Object.fromEntries(columns.map((column) => [column, cell(latest(row), column) ?? null]))
  }
}

export function linkOf({ keys: { link } }: DraftRule): Record<string, unknown> {
  return isJsonObject(link) ? link : {}
}

function termsOf({ keys: { columns } }: DraftRule): [string, unknown][] {
  return Object.entries(isJsonObject(columns) ? columns : {})
}

/** Every column that a rule names, whether it finds the row by it or tests it. */
export function allTerms({ keys: { match, link, columns } }: DraftRule): Record<string, unknown> {
  return { ...(match as object), ...(link as object), ...(columns as object) }
}

/** Whether some recorded save changed the column. */
export function isMoved({ rows }: Named, column: string): boolean {
  return rows.flat().some(({ before, after }) => !sameValue(cell(before, column), cell(after, column)))
}

export function isStep(term: unknown): boolean {
  return readingsOf(term).some((reading) => isJsonObject(reading) && 'step' in reading)
}

/** The link of a related rule, or one that finds the record by its key. */
function selectorOf({ name, table, isEffect }: Named, rule: DraftRule): Record<string, unknown> {
  if (!isEffect) return linkOf(rule)
  const keys = table.key.some((key) => key.includes('.')) ? [] : table.key
  return Object.fromEntries(keys.map((key) => [key, { same_as: `${name}.${key}` }]))
}

/** An id that is a key of no known table may belong to several, which a column beside it tells apart. */
function noOtherType({ schema }: KindEvidence, { table, rows }: Named, rule: DraftRule): Condition[] {
  const link = linkOf(rule)
  if (rule.keys.count !== 'all' || Object.keys(link).length !== 1) return []
  if (Object.keys(link).some((column) => schema.spaceOf(table, column))) return []
  return table.columns.flatMap((column): Condition[] => {
    const { name } = column
    const own = rows.flat().map(({ before }) => cell(before, name))
    if (name in link || distinctCount(own) !== 1) return []
    const all = schema.valuesOf(table, name)
    // Whatever it is called, a type is one of a few short codes, which every row has and no save changes.
    const mayBeType =
      own.length > 1 &&
      !schema.refers(table, column) &&
      distinctCount(all) <= MOST_TYPES &&
      all.every((value) => /^[\w:\\.-]{1,60}$/.test(plain(value)) && !/^1\d{9}|^\d{4}-/.test(plain(value))) &&
      termsOf(rule).every(([moved]) => moved !== name)
    if (!soundsLikeType(name) && !mayBeType) return []
    const others = all.filter((value) => plain(value) !== plain(null) && !sameValue(value, own[0]))
    const types = [...new Set(others.filter(isSpellable).map(spellLiteral))]
    const comment = `The linked rows always had one ${name}, and the same id under another may mean another table.`
    const narrowed = { ...link, ...Object.fromEntries([[name, { one_of: types }]]) }
    return types.length > 0 ? [{ table, link: narrowed, count: 0, comment }] : []
  })
}

/** The columns of the record, or of the rule's one row, that every recorded save moved to the same constant. */
function statesSet(
  evidence: KindEvidence,
  { rows, change, isEffect }: Named,
  rule: DraftRule,
): [string, unknown][] {
  if (change !== 'changed' || (!isEffect && rows.some((own) => own.length !== 1))) return []
  return termsOf(rule).flatMap(([column, term]): [string, unknown][] => {
    const values = rows.flat().map(({ after }) => cell(after, column))
    const isConstant = readingsOf(term).some(
      (one) => !isJsonObject(one) || one.is === null || evidence.demands.has(String(one.param)),
    )
    const isMoved = rows.flat().every(({ before }, at) => !sameValue(cell(before, column), values[at]))
    // A mark such as `edited` is set by the first write of many.
    const isTrace = soundsLikeLatest(column) && !/^(is_?)?(active|used)$/i.test(column)
    const isState = isConstant && isMoved && !isTrace && !isStep(term) && distinctCount(values) === 1
    return isState && isSpellable(values[0]) ? [[column, spellLiteral(values[0])]] : []
  })
}

/** An order that is cancelled already must not be refunded again, nor a booked slot be booked. */
function notYetSet(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const link = selectorOf(named, rule)
  const columns = Object.keys(link)
  return statesSet(evidence, named, rule)
    .filter(([column]) => columns.length > 0 && !(column in link))
    .filter(([column]) => hadAtMost(evidence, named.table, 0, valuesOf(named, [...columns, column])))
    .map((state) => ({
      table: named.table,
      link: { ...link, ...Object.fromEntries([state]) },
      count: 0,
      comment: `No recorded save found this ${state[0]} already set.`,
    }))
}

/** A total that was always 0 before it took a stored amount may add that up, or give only what is left of it. */
function firstAmounts({ schema }: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const { table, rows, change, isEffect } = named
  if (isEffect || change !== 'changed' || rows.some(({ length }) => length !== 1)) return []
  return table.columns.flatMap((column): Condition[] => {
    const { name } = column
    const [term] = readingsOf(cell(allTerms(rule), name))
    const isFirst =
      isJsonObject(term) &&
      ('same_as' in term || 'lookup' in term) &&
      soundsLikeAmount(String(term.same_as ?? term.lookup)) &&
      !schema.refers(table, column) &&
      rows
        .flat()
        .every(({ before }) => isNumber(cell(before, name)) && Number(plain(cell(before, name))) === 0)
    const comment = `The ${name} was always 0 before it took an amount.`
    return isFirst ? [{ table, link: { ...linkOf(rule), [name]: '0' }, count: 1, comment }] : []
  })
}

/** An invoice may have become paid only because the sent amount always equalled its total. */
function sameAmounts(
  evidence: KindEvidence,
  named: Named,
  rule: DraftRule,
  rules: readonly DraftRule[],
): Condition[] {
  const { table, rows } = named
  const link = selectorOf(named, rule)
  if (named.listed || statesSet(evidence, named, rule).length === 0 || Object.keys(link).length === 0)
    return []
  const used = usedParams(evidence, rules)
  const samples = evidence.saves.map((save) => ({ save, row: { after: rows[save.index]?.[0]?.before } }))
  return table.columns.flatMap((column): Condition[] => {
    const { name } = column
    const question = { evidence, table, column, samples }
    const isAmount =
      !(name in link || table.key.includes(name) || named.sentColumns.has(name)) &&
      !evidence.schema.refers(table, column) &&
      samples.every(({ row }) => isNumber(cell(row.after, name)) && !isBlank(cell(row.after, name))) &&
      isTelling(question)
    const sent = evidence.params.find(
      (source) =>
        isAmount && used.has(paramOf(source)) && !evidence.isSegment(source) && fitsAll(source, question),
    )
    const comment = `The sent amount always equalled this ${name}, which may be why the row changed.`
    return sent
      ? [{ table, link: { ...link, ...Object.fromEntries([[name, sent.spelled]]) }, count: 1, comment }]
      : []
  })
}
