// Some apps hand out ids themselves, from a table with a row for each table: its name, and the last or the next id.
import { movedBy } from '../../judge/ledger.js'
import { greatest, wholeOf } from '../../judge/values/arithmetic.js'
import { isJsonObject } from '../../model/json.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { explainStep } from './explain-motion.js'
import type { Explanation, Question } from './explanation.js'
import { distinctCount, type Sample, storedIn } from './indexed-save.js'
import { wordsOf } from './names.js'
import { withRivalLengths } from './rival-amounts.js'

const LEAST_STEPS = 2

/** The row that handed out a table's new ids. */
export interface Allocator {
  readonly served: Table
  readonly table: Table
  /** The column that names the served table, and the one that counts. */
  readonly name: Column
  readonly counter: Column
  readonly step: Explanation
  /** 0 if the counter holds the last id, and 1 if it holds the next. */
  readonly ahead: bigint
  /** One for each recording. The row may be added, when its first id is asked for. */
  readonly samples: readonly Sample[]
}

export function allocatorOf(evidence: KindEvidence, served: Table): Allocator | undefined {
  const { saves, schema } = evidence
  const [key = ''] = served.key
  const lastIds = saves.map((save) => greatest(save.added(served.name).map((row) => cell(row, key))))
  if (lastIds.includes(undefined) || !schema.isOwnKey(served, key)) return undefined
  const counting = (table: Table, name: Column, samples: readonly Sample[], counter: Column): Allocator[] => {
    const stepped = samples.filter(({ row }) => row.before)
    const ahead = [0n, 1n].find((by) =>
      samples.every((sample, at) => wholeOf(storedIn(sample, counter.name)) === (lastIds[at] ?? 0n) + by),
    )
    const skipsNone = ({ save, row }: Sample): boolean =>
      movedBy(row, counter.name)?.digits === BigInt(save.added(served.name).length)
    // A counter that refers to a tenant or a parent is one of many, and must be linked through that.
    const isSteady = (other: Column): boolean =>
      other === counter ||
      (!schema.refers(table, other) && distinctCount(samples.map((one) => storedIn(one, other.name))) === 1)
    const hasNamesake = ({ save }: Sample): boolean =>
      save.before(table.name).filter((row) => isNameOf(served, cell(row, name.name))).length > 1
    if (ahead === undefined || stepped.length < LEAST_STEPS || !stepped.every(skipsNone)) return []
    if (samples.some(hasNamesake)) return []
    const question = { evidence, table, column: counter, samples: stepped }
    const step = table.columns.every(isSteady) && explainStep(question, evidence.lengths)
    if (!step || step.isConditional) return []
    return [{ served, table, name, counter, step: withRivalLengths(question, step), ahead, samples }]
  }
  const moved = new Set(saves[0]?.changes.flatMap(({ table }) => schema.tables.get(table) ?? []))
  return [...moved].flatMap((table) =>
    table.columns.flatMap((name) => {
      const own = saves.map((save) =>
        save.changes
          .filter((row) => row.table === table.name && isNameOf(served, cell(row.after, name.name)))
          .map((row) => ({ save, row })),
      )
      if (table.key.length === 0 || own.some(({ length }) => length !== 1)) return []
      return table.columns.flatMap((counter) => counting(table, name, own.flat(), counter))
    }),
  )[0]
}

function isNameOf({ name }: Table, word: Value | undefined): boolean {
  if (typeof word !== 'string' || word.length > 2 * name.length) return false
  return wordsOf(word).join() === wordsOf(name.slice(name.lastIndexOf('.') + 1)).join()
}

/**
 * An id from an allocator does not follow the greatest so far, since that row may have been deleted. Where it cannot be
 * copied from the counter, it is new, until `withAllocatedIds` has the counter's rule to tie it to.
 */
export function explainAllocated(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  if (table.key[0] !== column.name || column.default.kind === 'counter') return undefined
  const allocator = allocatorOf(evidence, table)
  if (!allocator) return undefined
  const isCopy =
    allocator.ahead === 0n &&
    samples.every(({ item, partner }) => item === undefined && !partner) &&
    allocator.samples.every(({ save, row }) => row.before && save.added(table.name).length === 1)
  return isCopy ? undefined : { spelled: { is: 'fresh' }, kind: 'form', holds: () => true }
}

/** Each new id must be one that its counter passed, or the counter would hand it out again later. */
export function withAllocatedIds(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.map((rule) => {
    const { name, columns } = rule.keys
    const served = evidence.named.find((one) => one.name === name && one.change === 'added')?.table
    const [key = ''] = served?.key ?? []
    if (!served || !isJsonObject(columns) || JSON.stringify(cell(columns, key)) !== '{"is":"fresh"}')
      return rule
    const allocator = allocatorOf(evidence, served)
    const steps = evidence.named.find(
      ({ change, rows }) =>
        change === 'changed' &&
        allocator?.samples.some(({ save, row }) => rows[save.index]?.[0]?.after === row.after),
    )
    if (!allocator || !steps) return rule
    const id = {
      same_as: `${steps.name}.${allocator.counter.name}`,
      ...(allocator.ahead > 0n && { before: true }),
      passed: true,
    }
    return { ...rule, keys: { ...rule.keys, columns: { ...columns, ...Object.fromEntries([[key, id]]) } } }
  })
}
