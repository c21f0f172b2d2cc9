// Rows that every save moves alike, though no reference leads to them: a queue's jobs, and a site's totals.
import { containsText, keysOfDocument } from '../../judge/values/text-tests.js'
import { jsonOf } from '../../model/json.js'
import { holdsMask } from '../../model/mask.js'
import { cell, isJson, type Value } from '../../model/value.js'
import { planAddedRows, type RulePlan } from './added-rows.js'
import type { Group, KindEvidence } from './evidence.js'
import { explainColumns, spelledColumns } from './explain-columns.js'
import { type Explanation, fromValues, type Question } from './explanation.js'
import { bySave, distinctCount, plain, type Sample, storedIn } from './indexed-save.js'
import { likeness, WHOLE_NAME } from './names.js'
import type { Spelled } from './value-origin.js'

/** With fewer, another writer's rows could come alike by chance. */
const LEAST_SAVES = 3

/** Rules for a group that no link reaches. There are none unless they fix its number of rows and explain each cell. */
export function planPlumbing(evidence: KindEvidence, group: Group): RulePlan[] {
  const counts = bySave(evidence.saves, group.samples).map(({ length }) => length)
  if (counts.length < LEAST_SAVES || new Set(counts).size > 1) return []
  if (group.change === 'added') return planJobs(evidence, group)
  return group.change === 'changed' ? planTotals(evidence, group) : []
}

/** A table of one row has no other that the save might have meant. */
function planTotals(evidence: KindEvidence, group: Group): RulePlan[] {
  const { table, samples } = group
  const key = table.columns.find(({ name }) => name === table.key[0])
  if (!key || samples.some(({ save }) => save.before(table.name).length !== 1)) return []
  const explained = explainColumns(evidence, group)
  const moves = [...explained.values()]
  const isBound = moves.every(({ kind, isConditional }) => !isConditional && ['step', 'clock'].includes(kind))
  if (!isBound || !moves.some(({ kind }) => kind === 'step')) return []
  const terms = new Map([[key.name, fromValues([storedIn(samples[0]!, key.name) ?? null], key)]])
  const columns = spelledColumns(explained)
  return [{ group, terms, explained, columns, count: 1, evidence: "the table's only row" }]
}

/** A job is a row that nothing refers to, and that names the record in its payload, if at all. */
function planJobs(evidence: KindEvidence, group: Group): RulePlan[] {
  const { table } = group
  const { schema } = evidence
  const isReferredTo = [...schema.tables.values()].some((other) =>
    other.columns.some(({ name }) => schema.targetOf(other, name) === table),
  )
  if (isReferredTo) return []
  const plans = planAddedRows(evidence, group, new Map()).map((plan) => withPayloads(evidence, plan))
  const isBound = ({ explained, terms, count }: RulePlan): boolean =>
    count === 1 &&
    terms.size > 0 &&
    [...explained.values()].every(({ kind, isConditional }) => kind !== 'any' && !isConditional)
  return plans.every(isBound) ? plans : []
}

function withPayloads(evidence: KindEvidence, plan: RulePlan): RulePlan {
  const { table, samples } = plan.group
  const explained = new Map(plan.explained)
  for (const column of table.columns) {
    const payload =
      explained.get(column.name)?.kind === 'any' && payloadOf({ evidence, table, column, samples })
    if (payload) explained.set(column.name, payload)
  }
  const terms = new Map(plan.terms)
  // A rule needs a link, and a job's first constant says which kind of job it is.
  const constant = [...explained].find(
    ([, { kind, spelled }]) => kind === 'literal' && typeof spelled === 'string',
  )
  if (terms.size === 0 && constant && explained.delete(constant[0])) terms.set(...constant)
  return { ...plan, terms, explained, columns: spelledColumns(explained), evidence: 'every save queues it' }
}

/** One member of a payload, as its text must hold it. */
interface Member {
  readonly spelled: Spelled
  textAt(sample: Sample): string
}

/** A JSON payload must hold each of its plain members. Its nested mappings carry the caller's context, and go unchecked. */
function payloadOf(question: Question): Explanation | undefined {
  const { column, samples } = question
  const documents = samples.map((sample) => keysOfDocument(storedIn(sample, column.name)))
  const keys = Object.entries(documents[0] ?? {}).filter(([, value]) => !isMapping(value))
  const members = keys.map(([key]) =>
    memberOf(
      question,
      key,
      documents.map((one) => cell(one, key)),
    ),
  )
  if (!members.every((one) => one !== undefined)) return undefined
  const holds = (sample: Sample): boolean =>
    members.every(({ textAt }) => containsText(plain(storedIn(sample, column.name)), textAt(sample)))
  return members.length > 0 && samples.every(holds)
    ? { spelled: { contains: members.map(({ spelled }) => spelled) }, kind: 'form', holds }
    : undefined
}

function memberOf(
  { evidence, column, samples }: Question,
  key: string,
  values: readonly (Value | undefined)[],
): Member | undefined {
  const stored = plain(storedIn(samples[0]!, column.name))
  const name = `${JSON.stringify(key)}:${stored.includes(`${JSON.stringify(key)}: `) ? ' ' : ''}`
  if (distinctCount(values) === 1) {
    const text = name + (holdsMask(plain(values[0])) ? '' : jsonOf(values[0] ?? null))
    return { spelled: text, textAt: () => text }
  }
  const fitting = [...evidence.rows.filter(({ named }) => named?.single), ...evidence.params].filter(
    (source) => samples.every((sample, at) => plain(source.at(sample)[0]) === plain(values[at])),
  )
  const source = fitting.find((one) => likeness(key, one.space?.name ?? '') > WHOLE_NAME) ?? fitting[0]
  const before = name + (typeof values[0] === 'string' ? '"' : '')
  return (
    source && {
      spelled: { template: [before, source.spelled] },
      textAt: (sample) => before + plain(source.at(sample)[0]),
    }
  )
}

function isMapping(value: Value): boolean {
  return isJson(value) && value.json.startsWith('{')
}
