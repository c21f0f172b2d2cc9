import { unmoved } from '../../judge/ledger.js'
import { isIntended } from '../../judge/values/compare.js'
import { holdsMask, isReferenceMask } from '../../model/mask.js'
import type { RowChange } from '../../model/observation.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { alike, likeness, stemOf, WHOLE_NAME } from './names.js'
import { paramOf } from './param-sources.js'
import { explains, type ValueOrigin } from './value-origin.js'
import { distinctCount, isBlank, isDistinctive, plain, type Sample, storedIn } from './indexed-save.js'

const LOOKUP_DEPTH = 3

/** A column of a row, and the sent values that give it. */
export interface Term {
  readonly column: Column
  readonly source: ValueOrigin
  readonly inputs: readonly ValueOrigin[]
}

/** Every way in which the inputs (params, or a list's item) describe these rows, as they were before the save. */
export function describe(
  evidence: KindEvidence,
  table: Table,
  samples: readonly Sample[],
  inputs: readonly ValueOrigin[],
  depth = 0,
): Term[] {
  const terms: Term[] = []
  const free = (): ValueOrigin[] =>
    inputs.filter((input) => !terms.some((term) => term.inputs.some((used) => samePart(used, input))))
  const open = (): Column[] => table.columns.filter((column) => !terms.some((term) => term.column === column))
  const holding = (input: ValueOrigin): Column[] =>
    open().filter((column) => samples.every((sample) => explains(input, column, sample)))
  const isText = (input: ValueOrigin): boolean =>
    samples.every((sample) =>
      input.at(sample).some((value) => isDistinctive(value) && !/^\d+$/.test(plain(value))),
    )

  for (const input of inputs.filter(isText)) {
    const columns = free().includes(input) ? holding(input).sort((a, b) => a.name.length - b.name.length) : []
    const column =
      columns.find(({ name }) => alike(name, input.name)) ??
      columns.find((one) => isUnique(evidence, table, [one.name])) ??
      columns[0]
    if (column) terms.push({ column, source: input, inputs: [input] })
  }
  for (const column of depth < LOOKUP_DEPTH ? open() : []) {
    const target = evidence.schema.targetOf(table, column.name)
    const unlike = free().filter(
      (input) => isText(input) || !holding(input).some(({ name }) => table.key.includes(name)),
    )
    const term = target && target !== table && lookupOf(evidence, target, column, samples, unlike, depth + 1)
    if (term) terms.push(term)
  }
  const scope = terms
    .filter(({ column }) => evidence.schema.refers(table, column) || terms.length > 0)
    .map(({ column }) => column.name)
  for (const input of free().filter((one) => !isText(one) && !one.transformed)) {
    const ranked = holding(input).map((column) => ({
      column,
      rank: numberRank(evidence, table, column, input, samples, scope, depth),
    }))
    const [best] = ranked.filter(({ rank }) => rank > 0).sort((a, b) => b.rank - a.rank)
    if (!best) continue
    const rivals = holding(input).filter((column) =>
      isRival(evidence, table, column, best.column, input, samples, scope),
    )
    const where = Object.fromEntries([
      ...terms.map((term) => [term.column.name, term.source.spelled]),
      ...[best.column, ...rivals].map(({ name }) => [name, input.spelled]),
    ])
    const pin = { lookup: `${table.name}.${best.column.name}`, where }
    const hasRivals = rivals.length > 0 && input.kind === 'param' && !best.column.name.includes('.')
    const source = hasRivals ? { ...input, demands: [[paramOf(input), pin] as const] } : input
    terms.push({ column: best.column, source, inputs: [input] })
  }
  return terms
}

/**
 * Whether a sent id may just as well mean another column, which only equalled the chosen one in every recording:
 * a translation's `product_id` beside its own id, or an issue's number beside its id.
 */
function isRival(
  evidence: KindEvidence,
  table: Table,
  column: Column,
  chosen: Column,
  input: ValueOrigin,
  samples: readonly Sample[],
  scope: readonly string[],
): boolean {
  const { schema } = evidence
  if (column === chosen || column.type === 'boolean') return false
  const isKey = (one: Column): boolean => schema.isOwnKey(table, one.name)
  const isChosenByName = !isKey(chosen) && alike(chosen.name, input.name) && !evidence.isSegment(input)
  if (isChosenByName) return false
  if (isKey(column)) return true
  if (!schema.refers(table, column)) {
    // A number that the save moves, such as a version, names no row.
    const moves = ({ change, columns, table: name }: RowChange): boolean =>
      name === table.name && change === 'changed' && columns.includes(column.name)
    if (evidence.saves.every(({ changes }) => changes.some(moves))) return false
    const varies = distinctCount(samples.map((sample) => storedIn(sample, column.name))) > 1
    const owners = table.columns.filter((one) => schema.refers(table, one)).map(({ name }) => [name])
    return varies && [scope, ...owners].some((within) => isUnique(evidence, table, [...within, column.name]))
  }
  // `/issues/7` names an issue, and not the one that is its root or its project.
  const target = schema.targetOf(table, column.name)
  const own = likeness(input.name, table.name)
  return own < WHOLE_NAME || (target !== undefined && likeness(input.name, target.name) > own)
}

function samePart(a: ValueOrigin, b: ValueOrigin): boolean {
  const part = ({ spelled }: ValueOrigin): string =>
    JSON.stringify(spelled).includes('"split"') ? JSON.stringify(spelled) : ''
  return a.spelled.param === b.spelled.param && (part(a) === part(b) || part(a) === '' || part(b) === '')
}

/** Small numbers collide, so a number needs a name or a role that fits as well. */
function numberRank(
  evidence: KindEvidence,
  table: Table,
  column: Column,
  input: ValueOrigin,
  samples: readonly Sample[],
  scope: readonly string[],
  depth: number,
): number {
  const { schema } = evidence
  const values = samples.map((sample) => storedIn(sample, column.name))
  if (values.some(isBlank)) return 0
  const namesTable = likeness(input.name, table.name) > 0
  const namesAnother = [...schema.tables.keys()].some((other) => likeness(input.name, other) > WHOLE_NAME)
  const meansThisRow =
    namesTable ||
    (depth === 0 &&
      !namesAnother &&
      (stemOf(input.name).length === 0 || distinctCount(values) > 1 || isDistinctive(values[0])))
  if (schema.isOwnKey(table, column.name)) return meansThisRow ? 2 : 0
  const named = alike(column.name, input.name) && !(namesTable && evidence.isSegment(input))
  if (named) return depth === 0 || scope.length > 0 ? 4 : 0
  if (schema.refers(table, column)) return 0
  // An issue's number within its project may equal its id in every recording, and then part from it.
  const rows = schema.rowsOf(table)
  const numbered = scope.length > 0 && isUnique(evidence, table, [...scope, column.name])
  const apart = rows.some((row) => plain(cell(row, column.name)) !== plain(cell(row, table.key[0] ?? '')))
  if (!meansThisRow || !numbered) return 0
  return apart && rows.length > 2 ? 3 : 1
}

export function isUnique(evidence: KindEvidence, table: Table, columns: readonly string[]): boolean {
  return isUniqueAmong(evidence.schema.rowsOf(table), columns)
}

export function isUniqueAmong(rows: readonly Row[], columns: readonly string[]): boolean {
  return (
    new Set(rows.map((row) => JSON.stringify(columns.map((column) => plain(cell(row, column)))))).size ===
    rows.length
  )
}

/** Whether the terms fit only each sample's own row. */
export function singlesOut(table: Table, terms: readonly Term[], samples: readonly Sample[]): boolean {
  const fit = (row: Row, sample: Sample): boolean =>
    terms.every(({ column, source }) =>
      source.at(sample).some((value) => isIntended(cell(row, column.name), value, column.type)),
    )
  return (
    terms.length > 0 &&
    samples.every((sample) => sample.save.before(table.name).filter((row) => fit(row, sample)).length === 1)
  )
}

/** A reference to a row of `target` that the inputs single out. */
export function lookupOf(
  evidence: KindEvidence,
  target: Table,
  column: Column,
  samples: readonly Sample[],
  inputs: readonly ValueOrigin[],
  depth = 1,
): Term | undefined {
  const [key] = target.key
  const parents = samples.flatMap((sample) => {
    const row = sample.save.find(target, storedIn(sample, column.name))
    return row ? [{ ...sample, row: unmoved(row) }] : []
  })
  if (key === undefined || inputs.length === 0 || parents.length < samples.length) return undefined
  const all = describe(evidence, target, parents, inputs, depth)
  const terms = withoutFormFields(evidence, target, all, parents)
  const [first] = terms
  if (!first || !singlesOut(target, terms, parents)) return undefined
  // The only issue of a project is not named by the project, unless every project has just one.
  const indirect = terms.every(({ source }) => source.kind === 'lookup')
  const oneToOne =
    evidence.schema.rowsOf(target).length > 1 &&
    isUnique(
      evidence,
      target,
      terms.map((term) => term.column.name),
    )
  if (indirect && !oneToOne) return undefined
  const used = terms.flatMap((term) => term.inputs)
  if (terms.length === 1 && first.column.name === key) return { column, source: first.source, inputs: used }
  const where = Object.fromEntries(terms.map((term) => [term.column.name, term.source.spelled]))
  const source: ValueOrigin = {
    spelled: { lookup: `${target.name}.${key}`, where },
    kind: 'lookup',
    name: first.source.name,
    space: target,
    demands: terms.flatMap((term) => term.source.demands ?? []),
    at: (sample) => {
      const parent = parents.find(({ save, item }) => save === sample.save && item === sample.item)
      return parent ? [storedIn(parent, key) ?? null] : []
    },
  }
  return { column, source, inputs: used }
}

/**
 * A form also posts fields that it leaves as they were. They describe the row today and may be edited
 * tomorrow, so they identify it only where nothing else does.
 */
export function withoutFormFields(
  evidence: KindEvidence,
  table: Table,
  terms: readonly Term[],
  samples: readonly Sample[],
): Term[] {
  const isField = ({ column, inputs }: Term): boolean =>
    !evidence.schema.isOwnKey(table, column.name) &&
    inputs.every((input) => !evidence.isSegment(input) && alike(input.name, column.name))
  const kept = terms.filter((term) => !isField(term))
  for (const field of terms.filter(isField)) if (!singlesOut(table, kept, samples)) kept.push(field)
  return kept
}

/** The params that may name a row: as sent, in lower case, with its spaces replaced, or one half of `owner/name`. */
export function identifyingParams(evidence: KindEvidence): ValueOrigin[] {
  const last = Object.keys(evidence.saves[0]?.segments ?? {}).at(-1)
  return evidence.params.filter((source) => {
    const habit = JSON.stringify(source.spelled.transform ?? '')
    // A form sends a stored password back, and may send a new one next time.
    const sent = evidence.saves.map((save) => plain(save.items(paramOf(source))[0]))
    if (sent.every((text) => holdsMask(text) && !isReferenceMask(text))) return false
    // A route's own words name a row only by chance, and a route must not be widened for that.
    if (evidence.isRouteWord(source)) return !source.transformed && source.spelled.param !== last
    return !source.transformed || habit === '"lower"' || /"split"|"replace":" ","with":"[_-]"/.test(habit)
  })
}
