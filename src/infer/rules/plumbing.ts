// Rows that every save moves alike, though no reference leads to them: a queue's jobs, and a site's totals.
import type { Transform } from '../../contract/expression.js'
import { unmoved } from '../../judge/ledger.js'
import { documentItems, keysOfDocument } from '../../judge/values/documents.js'
import { containsText } from '../../judge/values/text-tests.js'
import { jsonOf } from '../../model/json.js'
import { holdsMask } from '../../model/mask.js'
import { cell, isJson, type Value } from '../../model/value.js'
import { planAddedRows, type RulePlan } from './added-rows.js'
import { isReferredTo } from './caches.js'
import { LEAST_SAVES, planTotals } from './counters.js'
import type { Group, KindEvidence } from './evidence.js'
import { explainColumns, spelledColumns } from './explain-columns.js'
import { withPattern } from './explain-contents.js'
import { clockBehind } from './explain-motion.js'
import {
  agreeing,
  type Explanation,
  fromSource,
  fromValues,
  isSpellable,
  type Question,
  valuesIn,
} from './explanation.js'
import { describe, identifyingParams, singlesOut } from './identify.js'
import { bySave, distinctCount, plain, type Sample, storedIn } from './indexed-save.js'
import { selectedBefore } from './links.js'
import { likeness, WHOLE_NAME } from './names.js'
import { paramNames, paramSource } from './param-sources.js'
import { hasRivals } from './rival-readings.js'
import { patternOf } from './text-pattern.js'
import { explains, type Spelled, type ValueOrigin } from './value-origin.js'

/** Rules for a group that no link reaches. There are none unless they fix its number of rows and explain each cell. */
export function planPlumbing(evidence: KindEvidence, group: Group): RulePlan[] {
  const counts = bySave(evidence.saves, group.samples).map(({ length }) => length)
  if (counts.length < LEAST_SAVES) return []
  if (new Set(counts).size > 1) return group.change === 'added' ? planWaitingJobs(evidence, group) : []
  if (group.change === 'added') return planJobs(evidence, group)
  if (group.change !== 'changed') return []
  const totals = planTotals(evidence, group)
  return totals.length > 0 ? totals : planNamedRow(evidence, group)
}

/** A row that the request names, though the record holds no reference to it: a parent in a tree of paths. */
export function planNamedRow(evidence: KindEvidence, group: Group): RulePlan[] {
  const { table, samples } = group
  const earlier = samples.map((sample) => ({ ...sample, row: unmoved(sample.row.before ?? {}) }))
  const inputs = identifyingParams(evidence).filter((source) => !evidence.isRouteWord(source))
  const found = describe(evidence, table, earlier, inputs).filter(({ column, source }) =>
    samples.every((sample) => explains(source, column, sample)),
  )
  const explained = explainColumns(evidence, group)
  const isBound = [...explained.values()].every(({ kind, isConditional }) => kind !== 'any' && !isConditional)
  const isOneEach = bySave(evidence.saves, samples).every(({ length }) => length === 1)
  if (!isOneEach || !isBound || !singlesOut(table, found, earlier)) return []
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
    count === 1 &&
    terms.size > 0 &&
    [...explained.values()].every(({ kind, isConditional }) => kind !== 'any' && !isConditional)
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

/** One member of a payload, as its text must hold it. */
interface Member {
  readonly spelled: Spelled
  /** Another reading that fits as well. */
  readonly rival?: Spelled
  /** The sent list that it holds, as joined there. */
  readonly list?: ValueOrigin
  textAt(sample: Sample): string
}

/** A JSON payload must hold each of its plain members, and the nested ones that follow the write. */
function payloadOf(question: Question): Explanation | undefined {
  const { column, samples } = question
  const members = membersOf(question, valuesIn(question))
  if (!members.every((one) => one !== undefined)) return undefined
  const holds = (sample: Sample): boolean =>
    members.every(({ textAt }) => containsText(plain(storedIn(sample, column.name)), textAt(sample)))
  const lists = members.flatMap(({ list }) => list ?? [])
  if (members.length === 0 || !samples.every(holds)) return undefined
  const containing = (parts: readonly Spelled[]): Explanation => ({
    spelled: { contains: parts },
    kind: 'form',
    holds,
  })
  const rivals = members.some(({ rival }) => rival)
    ? [members.map(({ rival, spelled }) => rival ?? spelled)]
    : []
  const found = agreeing(containing(members.map(({ spelled }) => spelled)), rivals.map(containing))
  return withPattern(question, found, lists)
}

/** A nested mapping may carry the caller's context, so what is steady or random there is left to the pattern. */
function membersOf(
  question: Question,
  mappings: readonly (Value | undefined)[],
  isNested = false,
): (Member | undefined)[] {
  const documents = mappings.map(keysOfDocument)
  return [...new Set(documents.flatMap((one) => Object.keys(one ?? {})))].flatMap((key) => {
    const values = documents.map((one) => cell(one, key))
    if (values.every(isMapping)) return membersOf(question, values, true)
    if (!isNested) return [memberOf(question, key, values)]
    if (distinctCount(values) === 1) return []
    return memberOf(question, key, values) ?? (patternOf(question, values.map(plain), []) ? [] : [undefined])
  })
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
  if (values.every((value) => documentItems(value))) return listMember(evidence, name, samples, values)
  const fitting = [
    ...evidence.rows.filter(({ named }) => named?.single),
    ...evidence.params,
    ...evidence.actors,
  ].filter((source) => samples.every((sample, at) => plain(source.at(sample)[0]) === plain(values[at])))
  const source = fitting.find((one) => likeness(key, one.space?.name ?? '') > WHOLE_NAME) ?? fitting[0]
  if (source && clockBehind(source, samples)) return { spelled: name, textAt: () => name }
  const quote = typeof values[0] === 'string' ? '"' : ''
  return (
    source && {
      spelled: { template: [name + quote, source.spelled, ...(quote ? [quote] : [])] },
      textAt: (sample) => name + quote + plain(source.at(sample)[0]) + quote,
    }
  )
}

/** A sent list of ids, in a payload that may keep their order or sort them. */
function listMember(
  { saves }: KindEvidence,
  name: string,
  samples: readonly Sample[],
  values: readonly (Value | undefined)[],
): Member | undefined {
  const quote = typeof documentItems(values[0])?.[0] === 'string' ? '"' : ''
  const [start, end] = [`${name}[${quote}`, `${quote}]`]
  const join: Extract<Transform, { name: 'join' }> = {
    name: 'join',
    separator: `${quote},${name.endsWith(' ') ? ' ' : ''}${quote}`,
  }
  const [first, ...rivals] = paramNames(saves)
    .flatMap((param) =>
      [[join], [{ name: 'sort' } as const, join]].flatMap((habit) => paramSource(saves, param, habit) ?? []),
    )
    .filter((source) =>
      samples.every(
        (sample, at) =>
          plain(source.at(sample)[0]) === documentItems(values[at])?.map(plain).join(join.separator),
      ),
    )
    .map((source) => ({
      spelled: { template: [start, source.spelled, end] },
      list: source,
      textAt: (sample: Sample) => start + plain(source.at(sample)[0]) + end,
    }))
  return first && { ...first, rival: rivals[0]?.spelled }
}

function isMapping(value: Value | undefined): boolean {
  return isJson(value) && value.json.startsWith('{')
}
