// Rows that every save moves alike, though no reference leads to them: a queue's jobs, and a site's totals.
import { unmoved } from '../../judge/ledger.js'
import { containsText } from '../../judge/values/text-tests.js'
import { planAddedRows, type RulePlan } from './added-rows.js'
import { isReferredTo } from './caches.js'
import { linkedPeriod } from './calendar-values.js'
import { LEAST_SAVES, planTotals } from './counters.js'
import type { Group, KindEvidence } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import {
  type Explanation,
  fromSource,
  fromValues,
  isSpellable,
  type Question,
  valuesIn,
} from './explanation.js'
import { describe, identifyingParams, isUnique, singlesOut } from './identify.js'
import { bySave, plain, type Sample, storedIn } from './indexed-save.js'
import { selectedBefore } from './links.js'
import { hasRivals } from './rival-readings.js'
import { explains } from './value-origin.js'
import { payloadOf } from './job-payloads.js'

/** Rules for a group that no link reaches. There are none unless they fix its number of rows and explain each cell. */
export function planPlumbing(evidence: KindEvidence, group: Group): RulePlan[] {
  const counts = bySave(evidence.saves, group.samples).map(({ length }) => length)
  if (counts.length < LEAST_SAVES) return []
  if (new Set(counts).size > 1) return group.change === 'added' ? planWaitingJobs(evidence, group) : []
  if (group.change === 'added') return planJobs(evidence, group)
  if (group.change !== 'changed') return []
  const totals = planTotals(evidence, group)
  if (totals.length > 0) return totals
  const explained = explainColumns(evidence, group)
  const named = planNamedRow(evidence, group, explained)
  return named.length > 0 ? named : planPeriodRow(evidence, group, explained)
}

/** The one row of the present day or month, in a table of totals. */
function planPeriodRow(evidence: KindEvidence, group: Group, explained: Explanations): RulePlan[] {
  const { table, samples } = group
  if (samples.length !== evidence.saves.length || !bindsAll(explained)) return []
  return table.columns
    .filter(({ name }) => !explained.has(name) && isUnique(evidence, table, [name]))
    .flatMap((column): RulePlan[] => {
      const period = linkedPeriod({ evidence, table, column, samples })
      const [terms, columns] = [new Map(period && [[column.name, period]]), spelledColumns(explained)]
      const plan = { group, terms, explained, columns, count: 1, exists: true }
      return period ? [{ ...plan, evidence: 'it is that of the present' }] : []
    })
    .slice(0, 1)
}

function bindsAll(explained: Explanations): boolean {
  return [...explained.values()].every(({ kind, isConditional }) => kind !== 'any' && !isConditional)
}

/** A row that the request names, though the record holds no reference to it: a parent in a tree of paths. */
export function planNamedRow(
  evidence: KindEvidence,
  group: Group,
  explained = explainColumns(evidence, group),
): RulePlan[] {
  const { table, samples } = group
  const earlier = samples.map((sample) => ({ ...sample, row: unmoved(sample.row.before ?? {}) }))
  const inputs = identifyingParams(evidence).filter((source) => !evidence.isRouteWord(source))
  const found = describe(evidence, table, earlier, inputs).filter(({ column, source }) =>
    samples.every((sample) => explains(source, column, sample)),
  )
  const isOneEach = bySave(evidence.saves, samples).every(({ length }) => length === 1)
  if (!isOneEach || !bindsAll(explained) || !singlesOut(table, found, earlier)) return []
  const terms = new Map(found.map(({ column, source }) => [column.name, fromSource(source, column, 'sent')]))
  return [
    {
      group,
      terms,
      explained,
      columns: spelledColumns(explained),
      count: 1,
      evidence: 'the request names it',
    },
  ]
}

/** A job is a row that nothing refers to, and that names the record in its payload, if at all. */
function planJobs(evidence: KindEvidence, group: Group): RulePlan[] {
  const { table } = group
  if (isReferredTo(evidence, table)) return []
  const plans = planAddedRows(evidence, group, new Map()).map((plan) => withPayloads(evidence, plan))
  const isBound = ({ explained, terms, count }: RulePlan): boolean =>
    count === 1 && terms.size > 0 && bindsAll(explained)
  return plans.every(isBound) ? plans : []
}

/** A queue takes some jobs only while no such job waits. The first save added these, and the others found them there. */
function planWaitingJobs(evidence: KindEvidence, group: Group): RulePlan[] {
  const { table, samples } = group
  const [first, ...later] = evidence.saves
  const isQueue = evidence.saves.every((save) => save.added(table.name).length > 0)
  if (!isQueue || isReferredTo(evidence, table) || samples.some(({ save }) => save !== first)) return []
  const plans = samples.flatMap((sample): RulePlan[] => {
    const own = { ...group, samples: [sample] }
    const all = new Map(explainColumns(evidence, own))
    const payloads = new Map<string, Explanation>()
    for (const column of table.columns.filter(({ name }) => all.get(name)?.kind === 'any')) {
      const payload = aroundTokens({ evidence, table, column, samples: [sample] })
      if (!payload) return []
      all.set(column.name, payload)
      payloads.set(column.name, payload)
    }
    const terms = new Map([...all].filter(([, one]) => one.kind === 'literal' && !hasRivals(one)))
    const explained = new Map([...all].filter(([name]) => !terms.has(name)))
    // A job that has run, or has failed, no longer holds its defaults, and does not stand in for one that waits.
    for (const column of terms.size > 0 ? table.columns : []) {
      const value = storedIn(sample, column.name) ?? null
      const isDefault =
        !all.has(column.name) &&
        !table.key.includes(column.name) &&
        column.default.kind !== 'expression' &&
        column.default.kind !== 'counter'
      if (isDefault && !column.name.includes('.') && isSpellable(value))
        terms.set(column.name, fromValues([value], column))
    }
    const waiting = selectedBefore(evidence, table, new Map([...terms, ...payloads])).map(
      ({ length }) => length,
    )
    const isOnce = terms.size > 0 && waiting.join() === [0, ...later.map(() => 1)].join()
    // One sighting shows nothing of how a cell follows the write.
    const isConstant = [...explained.values()].every(({ kind }) => kind === 'clock' || kind === 'form')
    const columns = spelledColumns(explained)
    return isOnce && isConstant
      ? [
          {
            group: own,
            terms,
            explained,
            columns,
            count: 1,
            present: true,
            evidence: 'queued where none waits',
          },
        ]
      : []
  })
  return plans.length === samples.length ? plans : []
}

/** All of a payload's text but for the random tokens in it, such as the id of a request. */
function aroundTokens(question: Question): Explanation | undefined {
  const [value] = valuesIn(question)
  const parts = plain(value).split(/\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{16,}\b/)
  if (parts.length < 2 || parts.includes('') || !isSpellable(value)) return undefined
  const holds = (sample: Sample): boolean =>
    parts.every((part) => containsText(plain(storedIn(sample, question.column.name)), part))
  return { spelled: { contains: parts }, kind: 'form', holds }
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
