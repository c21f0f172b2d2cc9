import { latest, type RowPair } from '../../judge/ledger.js'
import { firstPlace, keptOrder } from './list-order.js'
import { Remembered } from '../../judge/remembered.js'
import { groupBy } from '../../model/collections.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, fingerprint, isList, type Row } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { isNamedFor } from './explanation.js'
import { likeness } from './names.js'
import { paramNames } from './param-sources.js'
import { explains, type Named, type ValueOrigin, type Spelled } from './value-origin.js'
import { bySave, distinctCount, isDistinctive, plain, type Sample, storedIn } from './indexed-save.js'

/** Rows that stand for the items of a list, or for the rows of an earlier rule, one each. */
export interface ListBinding {
  readonly count: Readonly<Record<string, unknown>>
  readonly column: string
  readonly spelled: Spelled
  /** The same rows, each with its item or its partner. */
  readonly samples: readonly Sample[]
  /** The lists that run beside this one. */
  readonly items: readonly ValueOrigin[]
  readonly evidence: string
}

/** Pairs each sample with one of its recording's candidates, if that uses them all. */
function pairUp<T>(
  evidence: KindEvidence,
  samples: readonly Sample[],
  candidates: (save: number) => readonly T[],
  fits: (sample: Sample, candidate: T) => boolean,
): [Sample, T][] | undefined {
  const pairs: [Sample, T][] = []
  for (const [save, own] of bySave(evidence.saves, samples).entries()) {
    const left = [...candidates(save)]
    if (left.length !== own.length) return undefined
    for (const sample of own) {
      const at = left.findIndex((candidate) => fits(sample, candidate))
      const [candidate] = at < 0 ? [] : left.splice(at, 1)
      if (candidate === undefined) return undefined
      pairs.push([sample, candidate])
    }
  }
  return pairs
}

function listNames({ saves }: KindEvidence): string[] {
  return paramNames(saves).filter((name) => saves.some((save) => isList(cell(save.params, name))))
}

export function bindToList(
  evidence: KindEvidence,
  table: Table,
  samples: readonly Sample[],
  bound: readonly string[],
  mayHoldItem = (column: string): boolean => !evidence.schema.isOwnKey(table, column),
): ListBinding | undefined {
  const { saves, schema } = evidence
  const lists = listNames(evidence)
  const columns = table.columns.filter(
    ({ name }) => lists.length > 0 && !bound.includes(name) && mayHoldItem(name),
  )
  const bindings = lists.flatMap((list) =>
    columns.flatMap((column) => {
      const own = evidence.itemsOf(list).map(asCounted)
      const items = saves.flatMap((save) => save.items(list))
      const named = isNamedFor(own[0]!, { evidence, table, column }) || likeness(list, table.name) > 0
      if (!named && !items.some(isDistinctive) && distinctCount(items) < 3) return []
      for (const { spelled, read } of readings(evidence, table, column, list)) {
        const pairs = pairUp(
          evidence,
          samples,
          (save) => [...(saves[save]?.items(list).entries() ?? [])],
          (sample, [item]) => read({ ...sample, item }),
        )
        if (!pairs) continue
        const beside = lists.filter(
          (other) =>
            other !== list && saves.every((save) => save.items(other).length === save.items(list).length),
        )
        const binding: ListBinding = {
          count: { each: { param: list } },
          column: column.name,
          spelled,
          samples: pairs.map(([sample, [item]]) => ({ ...sample, item })),
          items: saves.some((save) => save.items(list).length > 1)
            ? asSentFirst([...own, ...beside.flatMap((other) => evidence.itemsOf(other))])
            : own,
          evidence: `one for each item of ${list}`,
        }
        return [
          {
            binding,
            rank: Number(named) + Number(schema.refers(table, column) || items.some(isDistinctive)),
          },
        ]
      }
      return []
    }),
  )
  return bindings.sort((a, b) => b.rank - a.rank)[0]?.binding
}

/** Several lists may share one link table, as sections and keywords do. Together they must account for every row. */
export function bindToLists(
  evidence: KindEvidence,
  table: Table,
  samples: readonly Sample[],
  bound: readonly string[],
): ListBinding[] {
  const lists = listNames(evidence)
  const columns = table.columns.filter(
    ({ name }) => lists.length > 1 && !bound.includes(name) && !evidence.schema.isOwnKey(table, name),
  )
  for (const column of columns) {
    const bindings: ListBinding[] = []
    let left = samples
    for (const list of lists) {
      for (const { spelled, read } of readings(evidence, table, column, list)) {
        const part = left.filter((sample) =>
          sample.save.items(list).some((_, item) => read({ ...sample, item })),
        )
        const pairs = pairUp(
          evidence,
          part,
          (save) => [...(evidence.saves[save]?.items(list).entries() ?? [])],
          (sample, [item]) => read({ ...sample, item }),
        )
        if (!pairs || part.length === 0) continue
        bindings.push({
          count: { each: { param: list } },
          column: column.name,
          spelled,
          samples: pairs.map(([sample, [item]]) => ({ ...sample, item })),
          items: [],
          evidence: `one for each item of ${list}`,
        })
        left = left.filter((sample) => !part.includes(sample))
        break
      }
    }
    if (left.length === 0 && bindings.length > 1) return bindings
  }
  return []
}

/** The item of the list that the rule counts needs no name. */
function asCounted(source: ValueOrigin): ValueOrigin {
  return { ...source, spelled: { ...source.spelled, item: true }, rivals: source.rivals?.map(asCounted) }
}

function asSentFirst(sources: readonly ValueOrigin[]): ValueOrigin[] {
  return sources.toSorted((a, b) => Number(a.transformed) - Number(b.transformed))
}

const grouped = new Remembered<string, Map<string, Row[]>>()

function byCell(rows: readonly Row[], column: string): Map<string, Row[]> {
  return grouped.of(rows, column, () => groupBy(rows, (row) => fingerprint(cell(row, column))))
}

/** How a column may hold an item: as it is, converted, or as the key of the row that the item names. */
function readings(
  evidence: KindEvidence,
  table: Table,
  column: Column,
  list: string,
): { spelled: Spelled; read(sample: Sample): boolean }[] {
  const { schema } = evidence
  // What keeps little of an item, or has rivals, cannot tell its row from the others.
  const direct = evidence
    .itemsOf(list)
    .filter(
      ({ spelled, rivals = [] }) =>
        rivals.length === 0 && !/"(flag|date)"/.test(JSON.stringify(spelled.transform)),
    )
    .map((source) => ({
      spelled: asCounted(source).spelled,
      read: (sample: Sample) => explains(source, column, sample),
    }))
  if (!schema.refers(table, column)) return direct
  const itemOf = ({ save, item = -1 }: Sample): string => plain(save.items(list)[item])
  const target = schema.targetOf(table, column.name)
  const users = evidence.actors[0]?.space
  const targets = target
    ? [target]
    : [...schema.tables.values()].sort((a, b) => Number(b === users) - Number(a === users))
  const lookups = targets.flatMap((parent) =>
    parent.columns
      .filter(({ type, name }) => type === 'text' && !parent.key.includes(name))
      .map(({ name }) => ({
        spelled: { lookup: `${parent.name}.${parent.key[0]}`, where: { [name]: { item: true } } },
        read: (sample: Sample) =>
          cell(sample.save.find(parent, storedIn(sample, column.name)), name) === itemOf(sample) &&
          byCell(sample.save.before(parent.name), name).get(fingerprint(itemOf(sample)))?.length === 1,
      })),
  )
  return [...direct, ...lookups]
}

/** One row for each row of an earlier rule whose number of rows depends on the write. */
export function bindToRule(
  evidence: KindEvidence,
  table: Table,
  samples: readonly Sample[],
  named: readonly Named[],
  link?: ReadonlyMap<string, { readonly source?: ValueOrigin }>,
): ListBinding | undefined {
  for (const source of evidence.rows) {
    const rule = source.named
    if (source.kind !== 'same_as' || !rule || !named.includes(rule) || !source.space) continue
    // A log's column may hold the ids of any table, and only its link tells whose these are.
    const holdsIds = ({ name }: { name: string }): boolean =>
      evidence.schema.spaceOf(table, name) === source.space ||
      (rule.listed && link?.get(name)?.source === source)
    for (const { name } of table.columns.filter(holdsIds)) {
      const valueIn = (row: RowPair): string => plain(cell(latest(row), source.name))
      const values = rule.rows.map((rows) => rows.map(valueIn))
      // A column that all of a rule's rows share, such as their parent, tells none of them apart.
      const shared = evidence.rows.some(
        (other) =>
          other.named?.single &&
          other.space === source.space &&
          evidence.saves.every((save) =>
            values[save.index]?.every((value) => value === plain(other.at({ save, row: {} })[0])),
          ),
      )
      const isAlike = values.some(({ length }) => length > 1) && values.every((own) => new Set(own).size < 2)
      if (shared || isAlike) continue
      // Two lines may lead to one older row, but a new row is added for each.
      const isEdit = samples.every(({ row }) => row.before && row.after)
      const partners = rule.rows.map((rows) =>
        isEdit ? [...groupBy(rows, valueIn).values()] : rows.map((row) => [row]),
      )
      const pairs = pairUp(
        evidence,
        samples,
        (save) => partners[save] ?? [],
        (sample, [row]) => plain(storedIn(sample, name)) === valueIn(row!),
      )
      if (!pairs) continue
      return {
        count: { each: rule.name },
        column: name,
        spelled: source.spelled,
        samples: pairs.map(([sample, rows]) => ({ ...sample, partner: { rule: rule.name, rows } })),
        items: [],
        evidence: `one for each row of ${rule.name}`,
      }
    }
  }
  return undefined
}

/** The count, with the parallel lists that the rule's columns read. */
export function countOf(
  binding: ListBinding,
  columns: Readonly<Record<string, Spelled>>,
): Record<string, unknown> {
  const text = JSON.stringify(columns)
  const beside = binding.items
    .filter(({ spelled }) => spelled.item !== true && text.includes(`"item":${JSON.stringify(spelled.item)}`))
    .map(({ name }) => name)
  const first = firstPlace(binding, columns)
  return {
    ...binding.count,
    ...(beside.length > 0 && { beside: [...new Set(beside)] }),
    // Where a column holds the order, the keys need not.
    ...(first === undefined ? keptOrder(binding) && { in_order: true } : { numbered_from: first }),
  }
}
