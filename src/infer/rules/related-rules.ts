import { isJsonObject } from '../../model/json.js'
import type { RowChange } from '../../model/observation.js'
import type { DraftRule } from '../scaffold/draft.js'
import { type RulePlan, planAddedRows } from './added-rows.js'
import { rivalLinks } from './assumed-values.js'
import { planAttributes } from './attributes.js'
import { planCacheEntries } from './caches.js'
import { chosenRows } from './chosen-rows.js'
import { keylessCounters, planAllocator, takeAllocators } from './counters.js'
import { declare, sightings } from './declare.js'
import type { KindEvidence, Group } from './evidence.js'
import { spelledColumns } from './explain-columns.js'
import { type Explanation, fromSource, readingsOf } from './explanation.js'
import { ownerOfList } from './form-fields.js'
import { type Link, STRENGTH } from './links.js'
import { scopesOfKey } from './key-scopes.js'
import { listEffect } from './list-effect.js'
import { soundsLikeLatest } from './names.js'
import { planOldRows } from './old-rows.js'
import { planNamedRow, planPlumbing } from './plumbing.js'
import { replacedRow } from './replaced-rows.js'
import { planUpsert, upsertGuards } from './upserts.js'
import { bySave } from './indexed-save.js'
import { nextChoice } from './link-choice.js'

const LONGEST_STEADY_LITERAL = 48

export interface Rules {
  readonly effects: DraftRule[]
  readonly related: DraftRule[]
  /** The actor's rows whose moves no rule can bound. They keep the check a draft. */
  readonly bookkeeping: Group[]
}

/** Ties the other moved rows to the record, the strongest link first, so that each may build on those before. */
export function relatedRules(evidence: KindEvidence): Rules {
  const effects = [...replacedLists(evidence)]
  // An allocator's row holds the record's id, and would be linked by it.
  const counters = evidence.groups().flatMap((group) => keylessCounters(evidence, group))
  const allocators = takeAllocators(evidence)
  const rules: Rules = { effects, related: counters, bookkeeping: [] }
  for (let choice = nextChoice(evidence); choice; choice = nextChoice(evidence)) {
    const group = { ...choice.group, samples: choice.link.samples }
    // To share a type or a parent with the record is a weak tie, if many other rows do so too.
    const isWeak =
      choice.bystanders > 0 && choice.link.strength <= STRENGTH.varyingParent && group.change === 'changed'
    const [named] =
      isWeak && evidence.saves.length > 1 && choice.link.source.kind !== 'actor'
        ? planNamedRow(evidence, group)
        : []
    if (named) rules.related.push(spell(evidence, named))
    else if (choice.link.source.kind === 'actor') actorRule(evidence, group, choice.link, rules)
    else rules.related.push(...linkedRules(evidence, group, choice.link))
  }
  for (const table of new Set(evidence.groups().map((group) => group.table)))
    for (const plans of planCacheEntries(evidence, table))
      rules.related.push(...scopesOfKey(evidence, plans[0]!), ...sharingCount(evidence, plans))
  for (const group of evidence.groups())
    for (const plan of planPlumbing(evidence, group))
      rules.related.push(...scopesOfKey(evidence, plan), spell(evidence, plan))
  for (const one of allocators) rules.related.push(...sharingCount(evidence, planAllocator(evidence, one)))
  rules.related.push(...ownerOfList(evidence))
  return rules
}

/** An edit that posts a whole list may remove link rows, which only an effect can explain. */
function* replacedLists(evidence: KindEvidence): Generator<DraftRule> {
  if (evidence.named[0]?.change !== 'changed') return
  for (const table of new Set(
    evidence
      .groups()
      .filter(({ change }) => change !== 'changed')
      .map((group) => group.table),
  )) {
    const key = evidence.rows.find(
      ({ space, named, kind }) => kind === 'same_as' && named === evidence.named[0] && space === named?.table,
    )
    const column = table.columns.find(
      ({ name }) => key && evidence.schema.targetOf(table, name) === key.space,
    )
    const effect =
      key &&
      column &&
      listEffect(evidence, table, new Map([[column.name, fromSource(key, column, 'copy')]]), true)
    if (effect) yield effect
  }
}

function linkedRules(evidence: KindEvidence, group: Group, link: Link): DraftRule[] {
  if (link.strength === STRENGTH.sameId)
    evidence.advice.add(
      `Record a save under another parent: ${group.table.name} is linked by an id that never varied.`,
    )
  const pair = planUpsert(evidence, group)
  if (pair) {
    const rules = sharingCount(evidence, pair.plans, pair.link)
    const names = rules.map(({ keys }) => String(keys.name))
    evidence.conditions.push(...upsertGuards(evidence, pair, names))
    return rules
  }
  const plans =
    group.change === 'added'
      ? planAddedRows(evidence, group, link.terms)
      : (planAttributes(evidence, group, link) ?? [planOldRows(evidence, group, link)])
  const assumptions = rivalLinks(evidence, group, link)
  const rules = [
    ...replacedRow(evidence, group, link),
    ...plans.map((plan) => spell(evidence, plan, link)),
    ...assumptions,
  ]
  const { through } = link
  if (!through || evidence.named.some(({ name }) => name === through.named.name)) return rules
  // Only the rule that found these rows builds on them: their other columns would agree with anything by chance.
  evidence.named.push(through.named)
  const keys = {
    name: through.named.name,
    table: through.named.table.name,
    change: 'none',
    link: through.link,
    count: 'all',
  }
  return [{ keys, comment: 'These rows do not move. The next rule links through them.' }, ...rules]
}

function sharingCount(
  evidence: KindEvidence,
  [plan, ...others]: readonly RulePlan[],
  link?: Link,
): DraftRule[] {
  const first = spell(evidence, plan!, link)
  return [first, ...others.map((one) => spell(evidence, { ...one, count: { with: first.keys.name } }, link))]
}

/** A rule for the actor's own rows. It is optional, unless every save moved a counter or added a log line. */
function actorRule(evidence: KindEvidence, group: Group, link: Link, rules: Rules): void {
  const plans =
    group.change === 'added'
      ? planAddedRows(evidence, group, link.terms)
      : [planOldRows(evidence, group, link)]
  const kinds = plans.flatMap(({ explained }) => [...explained.values()].map(({ kind }) => kind))
  const always = bySave(evidence.saves, group.samples).every((own) => own.length > 0)
  const [column] = group.table.columns.filter(({ name }) => link.terms.has(name))
  const through = evidence.rows.find(
    ({ kind, named, name }) =>
      kind === 'same_as' &&
      named?.single &&
      named.actorColumns.has(name) &&
      link.source.spelled.is === 'actor',
  )
  const isOwnRow = column !== undefined && evidence.schema.isOwnKey(group.table, column.name)
  const movedAlways = (name: string): boolean =>
    group.samples.every(({ row }) => (row as RowChange).columns.includes(name))
  const marksEvent = plans.some(
    ({ explained }) =>
      [...explained].some(
        ([name, { kind }]) => movedAlways(name) && (!soundsLikeLatest(name) || kind === 'literal'),
      ) && [...explained.values()].every((one) => isSteady(one) && (isOwnRow || one.kind !== 'form')),
  )
  const owed = group.change === 'added' || ((kinds.includes('step') || marksEvent) && !kinds.includes('any'))
  if (always && owed && through && column && (group.change === 'added' || isOwnRow)) {
    rules.related.push(
      ...linkedRules(evidence, group, {
        ...link,
        source: through,
        terms: new Map([[column.name, fromSource(through, column, 'actor')]]),
      }),
    )
    return
  }
  if (always && owed && evidence.saves.length > 1) {
    const required = linkedRules(evidence, group, link).map((rule) => ({
      ...rule,
      keys: { ...rule.keys, required: true },
    }))
    rules.related.push(...required)
    return
  }
  evidence.take(group.samples)
  const bounded =
    group.change === 'added'
      ? !kinds.includes('any')
      : plans.every(({ explained }) => [...explained.values()].every(isSteady))
  if (!bounded) rules.bookkeeping.push(group)
  const most = Math.max(...bySave(evidence.saves, group.samples).map((own) => own.length))
  for (const plan of bounded ? plans : []) {
    const count = group.change === 'added' ? plan.count : most
    const terms = group.change === 'added' ? plan.terms : link.terms
    rules.related.push(
      draftRule(
        evidence,
        evidence.newName(group.table.name),
        { ...plan, terms, count, present: false, exists: false, evidence: 'optional' },
        link,
      ),
    )
  }
}

/** A blob of settings fits a literal or a template only by chance, and a column that a rule names can never be learned. */
function isSteady({ kind, spelled }: Explanation): boolean {
  if (kind === 'literal') return JSON.stringify(spelled).length <= LONGEST_STEADY_LITERAL
  return (
    kind !== 'any' &&
    kind !== 'set' &&
    !readingsOf(spelled).some((one) => isJsonObject(one) && 'template' in one)
  )
}

function spell(evidence: KindEvidence, plan: RulePlan, link?: Link): DraftRule {
  const { group, count, listed = false } = plan
  const again = evidence.named.some(({ table }) => table === group.table)
  const name = evidence.newName(
    [group.table.name, plan.suffix ?? (again ? group.change : [])].flat().join('_'),
  )
  // A row that the record points at is one row, unless that reference may be empty.
  const pointedAt =
    count === 'all' &&
    link?.source.named?.single === true &&
    group.table.key.every((column) => plan.terms.has(column)) &&
    group.table.key.length > 0
  const once = bySave(evidence.saves, group.samples).every((own) => own.length === 1)
  declare(evidence, name, group, new Map([...plan.terms, ...plan.explained]), {
    isEffect: false,
    single: once && (count === 1 || pointedAt),
    listed,
  })
  if (typeof count === 'object' && count !== null && 'min' in count) {
    evidence.misses.add(
      `the number of rows ${group.change} in ${group.table.name} varied for no reason that the recordings show, so the check would pass a save that lacks one. Record a first and a later save of one record, or give each case a kind of its own`,
    )
  }
  if (plan.isChoice && typeof count === 'number')
    evidence.conditions.push(...chosenRows(evidence, name, plan, count))
  return draftRule(evidence, name, plan, link)
}

function draftRule(evidence: KindEvidence, name: string, plan: RulePlan, link?: Link): DraftRule {
  const { group, terms, columns, count, present, exists } = plan
  return {
    keys: {
      name,
      table: group.table.name,
      change: group.change,
      link: spelledColumns(terms),
      ...(count !== 1 && { count }),
      ...(present && { present: true }),
      ...(exists && { exists }),
      ...(!link && { required: true }),
      ...(Object.keys(columns).length > 0 && { columns }),
    },
    comment: `${[link?.evidence ?? 'No reference leads to it', plan.evidence, sightings(evidence, group)].filter(Boolean).join('; ')}.`,
  }
}
