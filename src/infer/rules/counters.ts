// Counters that every save steps, though no reference leads to them: a site's totals, or the next id of a table.
import { latest } from '../../judge/ledger.js'
import { groupBy } from '../../model/collections.js'
import type { Column } from '../../model/schema.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { RulePlan } from './added-rows.js'
import { type Allocator, allocatorOf } from './allocators.js'
import type { Group, KindEvidence } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { type Explanation, fromValues } from './explanation.js'
import { distinctCount, plain, type Sample, storedIn } from './indexed-save.js'
import { wordsOf } from './names.js'
import { withRivalLengths } from './rival-amounts.js'

/** With fewer, another writer's rows could come alike by chance. */
export const LEAST_SAVES = 3

/** A site's totals are a table's only row. A named counter, such as a cache's generation, has a word for its name. */
export function planTotals(evidence: KindEvidence, group: Group): RulePlan[] {
  const { table, samples } = group
  const isOnlyRow = samples.every(({ save }) => save.before(table.name).length === 1)
  const name = isOnlyRow
    ? table.columns.find((one) => one.name === table.key[0])
    : nameColumn(evidence, group)
  if (!name) return []
  const plans = [...groupBy(samples, (sample) => plain(storedIn(sample, name.name))).values()].map(
    (own): RulePlan => {
      const explained = stepsOf(evidence, { ...group, samples: own })
      return {
        group: { ...group, samples: own },
        terms: new Map([[name.name, fromValues([storedIn(own[0]!, name.name) ?? null], name)]]),
        explained,
        columns: spelledColumns(explained),
        count: 1,
        evidence: isOnlyRow ? "the table's only row" : 'every save steps the counter of this name',
      }
    },
  )
  const isBound = ({ explained, group: { samples: own } }: RulePlan): boolean => {
    const moves = [...explained.values()]
    return (
      own.length === evidence.saves.length &&
      moves.every(({ kind, isConditional }) => !isConditional && ['step', 'clock'].includes(kind)) &&
      moves.some(({ kind }) => kind === 'step')
    )
  }
  return plans.every(isBound) ? plans : []
}

/** The allocators of the write's new rows. Their rows are taken at once, or an id would link them. */
export function takeAllocators(evidence: KindEvidence): Allocator[] {
  const grown = new Set(evidence.saves[0]?.changes.flatMap(({ table, before }) => (before ? [] : table)))
  const found = [...evidence.schema.tables.values()].flatMap(
    (table) => (grown.has(table.name) && allocatorOf(evidence, table)) || [],
  )
  for (const { samples } of found) evidence.take(samples)
  return found
}

/** A rule for the allocator's step. If a recording showed its row being made, a rule for that may stand in for it. */
export function planAllocator(
  evidence: KindEvidence,
  { served, table, name, counter, step, ahead, samples }: Allocator,
): RulePlan[] {
  const constant = (column: Column): Explanation =>
    fromValues([storedIn(samples[0]!, column.name) ?? null], column)
  const plan = (change: Group['change'], explained: Explanations, suffix: string, why: string): RulePlan => ({
    group: { table, change, samples: samples.filter(({ row }) => !row.before === (change === 'added')) },
    terms: new Map([[name.name, constant(name)]]),
    explained,
    columns: spelledColumns(explained),
    count: 1,
    suffix,
    evidence: why,
  })
  const why = `it hands out the ids of ${served.name}`
  const steps = plan('changed', new Map([[counter.name, step]]), served.name, why)
  const rule = evidence.named.find((one) => one.table === served && one.change === 'added' && one.single)
  if (!rule || samples.every(({ row }) => row.before)) return [steps]
  const id = { same_as: `${rule.name}.${served.key[0]}` }
  const first: Explanation = { spelled: ahead ? { sum: [id, '1'] } : id, kind: 'copy', holds: () => true }
  const cells = table.columns
    .filter((column) => column !== name)
    .map((column) => [column.name, column === counter ? first : constant(column)] as const)
  return [steps, plan('added', new Map(cells), `${served.name}_first`, 'it is added for the first id')]
}

/**
 * The column that names each row by a word of the app's own. A word that was sent, or that the write's rows hold, may be
 * a shop's or a user's, and another write would then step another row.
 */
function nameColumn(evidence: KindEvidence, { table, samples }: Group): Column | undefined {
  const { schema } = evidence
  if (table.columns.some((column) => schema.refers(table, column))) return undefined
  const isAppsOwn = (word: string): boolean =>
    /^[a-z_][\w.:-]+$/i.test(word) &&
    evidence.saves.every(
      (save) =>
        [
          ...save.constants,
          ...Object.keys(save.params).flatMap((name) => (name in save.segments ? [] : save.items(name))),
        ].every((sent) => plain(sent) !== word) &&
        save.changes.every(
          (change) =>
            change.table === table.name ||
            Object.values(latest(change)).every((value) => plain(value) !== word),
        ),
    ) &&
    !evidence.rows.concat(evidence.actors).some((source) => plain(source.at(samples[0]!)[0]) === word)
  const isTable = (word: string): boolean =>
    [...schema.tables.keys()].some((name) => wordsOf(name).join() === wordsOf(word).join())
  const isOnce = (name: string): boolean =>
    evidence.saves.every((save) => {
      const rows = save.before(table.name)
      return distinctCount(rows.map((row) => cell(row, name))) === rows.length
    })
  return table.columns.find(
    ({ name }) =>
      isOnce(name) &&
      samples
        .map((sample) => plain(storedIn(sample, name)))
        .every((word) => isTable(word) || isAppsOwn(word)),
  )
}

/** In a table with no key, a step shows as one row that goes and one that comes. Each counter gets a rule for both. */
export function keylessCounters(evidence: KindEvidence, removed: Group): DraftRule[] {
  const { table } = removed
  const added =
    evidence.groups().find((group) => group.table === table && group.change === 'added')?.samples ?? []
  if (removed.change !== 'removed' || table.key.length > 0 || evidence.saves.length < LEAST_SAVES) return []
  if (added.length !== removed.samples.length || table.columns.some(({ name }) => name.includes('.')))
    return []
  const isOnlyRow = evidence.saves.every((save) => save.before(table.name).length === 1)
  const name = isOnlyRow ? undefined : nameColumn(evidence, removed)?.name
  const edits = removed.samples.flatMap(({ save, row: { before } }): Sample[] => {
    const next = added.find(
      (one) =>
        one.save === save &&
        (isOnlyRow || (name !== undefined && sameValue(storedIn(one, name), cell(before, name)))),
    )
    return next ? [{ save, row: { before, after: next.row.after } }] : []
  })
  const counters = [...groupBy(edits, (edit) => plain(storedIn(edit, name ?? ''))).values()].map(
    (samples) => ({
      samples,
      steps: [...stepsOf(evidence, { table, change: 'changed', samples })].map(
        ([column, { spelled }]) =>
          [column, /^\{"step":(-?\d+)\}$/.exec(JSON.stringify(spelled))?.[1]] as const,
      ),
    }),
  )
  const isBound = counters.every(
    ({ samples, steps }) =>
      samples.length === evidence.saves.length && steps.every(([, by]) => by !== undefined),
  )
  if (edits.length < added.length || !isBound) return []
  evidence.take([...removed.samples, ...added])
  return counters.flatMap(({ samples: [first], steps }) => {
    const [old, next] = ['before', 'after'].map((side) => evidence.newName(`${table.name}_${side}`))
    const link = name === undefined ? {} : Object.fromEntries([[name, plain(storedIn(first!, name))]])
    const columns = table.columns.map(({ name: column }) => {
      const [was, by] = [{ same_as: `${old}.${column}` }, new Map(steps).get(column)]
      return [column, by === undefined ? was : { sum: [was, by] }]
    })
    const shared = { table: table.name, link, required: true }
    return [
      {
        keys: { name: old, change: 'removed', ...shared },
        comment: 'Every save steps this counter. Its table has no key, so the old row goes,',
      },
      {
        keys: {
          name: next,
          change: 'added',
          ...shared,
          columns: Object.fromEntries(columns.filter(([column]) => column !== name)),
        },
        comment: 'and this one comes.',
      },
    ]
  })
}

/** A counter may step once for the write, or once for each item of a list that was always as long. */
function stepsOf(evidence: KindEvidence, group: Group): Explanations {
  const { table, samples } = group
  const moves = explainColumns(evidence, group)
  return new Map(
    table.columns.flatMap((column) => {
      const move = moves.get(column.name)
      return move
        ? [[column.name, withRivalLengths({ evidence, table, column, samples }, move)] as const]
        : []
    }),
  )
}
