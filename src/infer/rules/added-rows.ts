import { clockOf } from '../../judge/values/time.js'
import { holdsDates } from './calendar-values.js'
import type { KindEvidence, Group } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { fromValues, isSpellable } from './explanation.js'
import { type Link, selectedBefore } from './links.js'
import { withPlaces } from './list-order.js'
import { type ListBinding, bindToList, bindToLists, bindToRule, countOf } from './lists.js'
import type { Spelled } from './value-origin.js'
import { bySave, distinctCount, plain, storedIn } from './indexed-save.js'

/** A related rule, before it is named and spelled out. */
export interface RulePlan {
  /** Its link may select rows that did not move. */
  readonly isChoice?: boolean
  /** The column whose earlier value tells the rows that move, where only older rows show others. */
  readonly chosenBy?: string
  readonly group: Group
  readonly terms: Link['terms']
  readonly explained: Explanations
  readonly columns: Readonly<Record<string, Spelled>>
  readonly count: unknown
  readonly present?: boolean
  readonly exists?: boolean
  readonly listed?: boolean
  readonly oncePer?: string
  /** What sets it apart from other rules on its table. */
  readonly suffix?: string
  readonly evidence?: string
}

/** A column with more values than this holds data, and nobody could review a rule for each. */
const MOST_KINDS = 200

/** One rule for the new rows, or one for each kind of row among them if that leaves less open. */
export function planAddedRows(evidence: KindEvidence, group: Group, terms: Link['terms']): RulePlan[] {
  const { table, samples } = group
  const whole = [planOne(evidence, group, terms)]
  const most = Math.max(...bySave(evidence.saves, samples).map((own) => own.length))
  const lists = whole[0]?.listed ? [] : bindToLists(evidence, table, samples, [...terms.keys()])
  if (lists.length > 0)
    return lists.map((binding, at) => ({
      ...planListed(evidence, { ...group, samples: binding.samples }, terms, binding),
      suffix: `list_${at + 1}`,
    }))
  if (most < 2 || openness(whole) === 0) return whole
  const splits = table.columns.flatMap((column) => {
    const values = [
      ...new Map(
        samples.map((sample) => storedIn(sample, column.name)).map((value) => [plain(value), value]),
      ).values(),
    ]
    const isKind =
      values.length > 1 &&
      values.length <= Math.min(most + 1, MOST_KINDS) &&
      values.every((value) => plain(value).length <= 64)
    if (
      !isKind ||
      !values.every(isSpellable) ||
      evidence.schema.isOwnKey(table, column.name) ||
      evidence.schema.refers(table, column)
    )
      return []
    if (whole[0]?.explained.get(column.name)?.kind === 'sent') return []
    // Saves that a script records within a second or two have few stamps among them, which no later save repeats.
    if (samples.some((one) => clockOf(storedIn(one, column.name), one.save.database.period))) return []
    if (holdsDates({ evidence, table, column, samples })) return []
    const parts = values.map((value) => {
      const term = fromValues([value], column)
      const part = { ...group, samples: samples.filter((sample) => term.holds(sample)) }
      // Rule names appear in receipts, so a name includes a stored value only if that is plainly a constant of the app.
      const isWord =
        /^[a-z_]{1,24}$/i.test(plain(value)) && new Set(part.samples.map(({ save }) => save)).size > 2
      const suffix = isWord
        ? plain(value)
        : /^\d{1,3}$/.test(plain(value))
          ? `${column.name}_${plain(value)}`
          : column.name
      return { ...planOne(evidence, part, new Map([...terms, [column.name, term]])), suffix }
    })
    // A value that only one recording shows is that save's data, and no kind of row.
    const recurring = parts.filter(
      (part) => new Set(part.group.samples.map(({ save }) => save)).size > 1,
    ).length
    return evidence.saves.length === 1 || recurring * 2 >= parts.length ? [parts] : []
  })
  const tighter = splits.filter((split) => openness(split) < openness(whole))
  return (
    tighter.sort(
      (a, b) => openness(a) - openness(b) || b.length - a.length || literalText(a) - literalText(b),
    )[0] ?? whole
  )
}

/** How many recorded cells the rules would let be something else. */
function openness(plans: readonly RulePlan[]): number {
  const cells = plans.map(({ explained, group, oncePer }) => {
    const open = [...explained].filter(
      ([column, { kind }]) => kind === 'any' || kind === 'form' || (kind === 'set' && column !== oncePer),
    )
    return open.length * group.samples.length
  })
  return cells.reduce((sum, count) => sum + count, 0)
}

/** Of two equally tight splits, the one that freezes less text is likelier to hold next time. */
function literalText(plans: readonly RulePlan[]): number {
  const terms = plans.flatMap((plan) => [...plan.terms.values(), ...plan.explained.values()])
  return terms
    .filter(({ kind }) => kind === 'literal')
    .map(({ spelled }) => JSON.stringify(spelled))
    .join('').length
}

function planListed(
  evidence: KindEvidence,
  group: Group,
  terms: Link['terms'],
  binding: ListBinding,
): RulePlan {
  const bound = [...terms.keys()]
  const boundGroup = { ...group, samples: binding.samples }
  const found = explainColumns(evidence, boundGroup, {
    items: binding.items,
    bound: [...bound, binding.column],
  })
  // Under an older parent, the places may go on from those that are taken.
  const isWhole = [...terms.values()].some(
    ({ source }) =>
      source?.kind === 'same_as' &&
      source.named?.single &&
      source.named.change === 'added' &&
      source.space === source.named.table,
  )
  const explained =
    isWhole && binding.samples.every(({ item }) => item !== undefined) ? withPlaces(binding, found) : found
  const columns = {
    ...(!bound.includes(binding.column) && { [binding.column]: binding.spelled }),
    ...spelledColumns(explained),
  }
  return {
    group,
    terms,
    explained,
    columns,
    count: countOf(binding, columns),
    listed: true,
    evidence: binding.evidence,
  }
}

function planOne(evidence: KindEvidence, group: Group, terms: Link['terms']): RulePlan {
  const { table } = group
  const bound = [...terms.keys()]
  const plural = evidence.named.filter(({ single, listed }) => listed || !single)
  const steady = new Set(bySave(evidence.saves, group.samples).map((own) => own.length)).size === 1
  const binding =
    bindToRule(
      evidence,
      table,
      group.samples,
      plural.filter(({ listed }) => listed || !steady),
      terms,
    ) ?? bindToList(evidence, table, group.samples, bound)
  if (binding) return planListed(evidence, group, terms, binding)
  const explained = explainColumns(evidence, group, { bound })
  const own = bySave(evidence.saves, group.samples)
  const counts = own.map((rows) => rows.length)
  const max = Math.max(...counts)
  const oncePer = max > 1 ? oncePerColumn(evidence, group, explained) : undefined
  // Only the column that tells the rows apart may take its values in any order.
  const bounded = new Map(
    [...explained].map(([name, one]) => [
      name,
      one.kind === 'set' && name !== oncePer ? { ...one, isConditional: true } : one,
    ]),
  )
  const plan = { group, terms, explained: bounded, columns: spelledColumns(explained), oncePer }
  const exactly = oncePer === undefined ? max : { exactly: max, once_per: oncePer }

  const copiesOldValue = [...explained.values()].some(({ source }) => source?.kind === 'before')
  const lasting = [...explained.values()].filter(
    ({ kind, source }) => kind !== 'clock' && source?.kind !== 'before',
  )
  const earlier = selectedBefore(evidence, table, terms).map(
    (rows) => rows.filter((sample) => lasting.every((one) => one.holds(sample))).length,
  )
  const isState =
    [...explained.values()].every(({ kind }) => kind !== 'sent') &&
    counts.every((count, at) => count + (earlier[at] ?? 0) === max)
  // A row that keeps the first version of a record is written once, whether or not a recording shows a second edit.
  const isFirstVersion =
    copiesOldValue &&
    [...explained.values()].every(({ kind }) => kind !== 'clock') &&
    bound.length > 1 &&
    max === 1 &&
    isFlagged(terms)
  if (isState && (!steady || isFirstVersion))
    return { ...plan, count: exactly, present: true, evidence: 'added only where absent' }
  if (steady) return { ...plan, count: exactly }
  return {
    ...plan,
    count: { min: Math.min(...counts), max, ...(oncePer !== undefined && { once_per: oncePer }) },
  }
}

function isFlagged(terms: Link['terms']): boolean {
  return [...terms.values()].some(({ spelled }) => spelled === '1' || spelled === 'true')
}

/** The column that tells the rows of a fan-out apart. */
function oncePerColumn(
  evidence: KindEvidence,
  { samples }: Group,
  explained: Explanations,
): string | undefined {
  const own = bySave(evidence.saves, samples)
  const sets = [...explained]
    .filter(([, { kind }]) => kind === 'set' || kind === 'copy')
    .map(([column]) => column)
  return sets.find((column) =>
    own.every((rows) => distinctCount(rows.map((sample) => storedIn(sample, column))) === rows.length),
  )
}
