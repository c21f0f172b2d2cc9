import { latest, unmoved } from '../../judge/ledger.js'
import { cell, rowFingerprint, sameValue } from '../../model/value.js'
import type { RulePlan } from './added-rows.js'
import { linkedPeriod } from './calendar-values.js'
import { closingStamp } from './closing-stamp.js'
import type { KindEvidence, Group } from './evidence.js'
import { explainColumns, spelledColumns } from './explain-columns.js'
import { steadySet } from './steady-values.js'
import {
  type Explanation,
  fromSource,
  fromValues,
  isSpellable,
  type Question,
  valuesIn,
} from './explanation.js'
import { formFields } from './form-fields.js'
import { type Link, selectedBefore, selects } from './links.js'
import { bindToRule } from './lists.js'
import { cellsOnTheWay, withRivalAmounts, withRivalLengths } from './rival-amounts.js'
import { hasRivals } from './rival-readings.js'
import { explains } from './value-origin.js'
import { bySave, isBlank, distinctCount, storedIn } from './indexed-save.js'

/** A rule for changed or removed rows: all that the link selects, if the recordings bear that out. */
export function planOldRows(evidence: KindEvidence, group: Group, link: Link): RulePlan {
  const { table, change, samples } = group
  const lists = evidence.named.filter(
    (one) => one.listed && (!link.source.named?.listed || one === link.source.named),
  )
  const bound = bindToRule(evidence, table, samples, lists)
  const listed = bound && link.terms.has(bound.column) ? bound : undefined
  const moves = new Map(explainColumns(evidence, { ...group, samples: listed?.samples ?? samples }))
  for (const column of table.columns) {
    const move = moves.get(column.name)
    if (!move) continue
    const question = { evidence, table, column, samples }
    const found = flagOfAll(question, move, link) ?? withRivalAmounts(question, move, cellsOnTheWay(link))
    moves.set(column.name, link.source.named?.single ? withRivalLengths(question, found) : found)
  }
  askAboutOldReference(evidence, group, link)
  const isParent =
    change === 'changed' &&
    link.source.named?.isEffect === true &&
    link.source.named.listed &&
    table.key.every((key) => link.terms.has(key))
  const explained = new Map([
    ...moves,
    ...(isParent ? formFields(evidence, table, samples, [...moves.keys()]) : []),
  ])
  const columns = spelledColumns(explained)
  // A clock that is already in this second does not move, and nor does a value that is already as sent.
  const present =
    change === 'changed' &&
    [...explained.values()].every(
      ({ kind, spelled }) => kind !== 'step' || (typeof spelled !== 'string' && spelled.optional),
    )
  const plan = { group, terms: link.terms, explained, columns, present }
  if (listed && JSON.stringify(columns).includes(`"${String(listed.count.each)}.`)) {
    // An item may name several rows, as a part does its stock in each depot.
    const selectsNoOther = (terms: Link['terms']): boolean =>
      selectedBefore(evidence, table, terms).flat().length <= samples.length
    const narrowed = selectsNoOther(link.terms)
      ? []
      : narrower(evidence, group, link.terms).filter(selectsNoOther)
    askWhichTerm(evidence, group, link, narrowed)
    const terms = new Map(narrowed[0] ?? link.terms).set(listed.column, {
      ...link.terms.get(listed.column)!,
      spelled: listed.spelled,
    })
    return { ...plan, terms, count: listed.count, evidence: listed.evidence }
  }

  const moved = bySave(evidence.saves, samples)
  const chosenBy = closingStamp(evidence, plan)
  if (chosenBy !== undefined) return { ...plan, count: moved[0]?.length, isChoice: true, chosenBy }
  // An unexplained column fits every row, so it cannot show why a linked row did not move.
  const mayStandStill = (terms: Link['terms']): boolean =>
    present &&
    ([...explained.values()].every(({ kind }) => kind !== 'any') ||
      selectedBefore(evidence, table, terms).every((rows) => rows.length < 2))
  const movesAll = (terms: Link['terms']): boolean =>
    selectedBefore(evidence, table, terms).every((rows, at) => {
      const own = new Set(moved[at]?.map(({ row }) => rowFingerprint(row.before ?? {})))
      return rows.every(
        (sample) =>
          own.has(rowFingerprint(latest(sample.row))) ||
          ([...explained.values()].every((one) => one.holds(sample)) && mayStandStill(terms)),
      )
    })
  // Of the linked rows, those that move may be told by the set that they belong to.
  const [set] = table.columns.flatMap((column): [string, Explanation][] => {
    const open =
      !link.terms.has(column.name) && !explained.has(column.name) && evidence.schema.refers(table, column)
    const found = open ? steadySet({ evidence, table, column, samples }) : undefined
    return found ? [[column.name, found]] : []
  })
  const inSet = new Map([...link.terms, ...(set ? [set] : [])])
  // If the app skips the actor's row, the link must exclude it even where no recording had one.
  const sparesActor =
    change === 'changed' && typeof set?.[1].spelled === 'object' && 'except' in set[1].spelled
  const narrowed =
    sparesActor || movesAll(link.terms) ? [] : narrower(evidence, group, link.terms).filter(movesAll)
  const all = (sparesActor ? [inSet] : [link.terms, ...narrowed, inSet]).find(movesAll)
  askWhichTerm(evidence, group, link, narrowed)
  if (all) {
    // A deletion that finds no children loses nothing.
    const exists =
      change === 'changed' && selectedBefore(evidence, table, all).every((rows) => rows.length > 0)
    return { ...plan, terms: all, count: 'all', exists, evidence: 'every linked row' }
  }
  const counts = moved.map((own) => own.length)
  const [min, max] = [Math.min(...counts), Math.max(...counts)]
  return { ...plan, terms: inSet, count: min === max ? max : { min, max }, isChoice: true }
}

/** A flag is set, and not stepped, if other linked rows had its new value already and stood still. */
function flagOfAll(question: Question, move: Explanation, { terms }: Link): Explanation | undefined {
  const { evidence, table, column, samples } = question
  if (move.kind !== 'literal' || !hasRivals(move)) return undefined
  const constant = fromValues([valuesIn(question)[0] ?? null], column)
  const linked = selectedBefore(evidence, table, terms).flat()
  const isStep = JSON.stringify(move.spelled).includes('"step"')
  return isStep && linked.length > samples.length && linked.some((row) => constant.holds(row))
    ? constant
    : undefined
}

/** A link holds before and after, so it cannot select rows by a reference that the save clears or replaces. */
function askAboutOldReference(evidence: KindEvidence, { table, change, samples }: Group, link: Link): void {
  if (change !== 'changed' || table.key.every((key) => link.terms.has(key))) return
  for (const column of table.columns) {
    const space = evidence.schema.targetOf(table, column.name)
    const isReplaced = samples.every(
      ({ row }) =>
        !isBlank(cell(row.before, column.name)) &&
        !sameValue(cell(row.before, column.name), cell(row.after, column.name)),
    )
    if (!space || !isReplaced) continue
    const earlier = samples.map((sample) => ({ ...sample, row: unmoved(sample.row.before ?? {}) }))
    const source = evidence.rows.find(
      (one) =>
        one.kind === 'same_as' &&
        one.space === space &&
        one.named?.isEffect &&
        !one.named.actorColumns.has(one.name) &&
        earlier.every((sample) => explains(one, column, sample)),
    )
    if (source)
      evidence.misses.add(
        `the rows of ${table.name} that moved all had ${source.named?.name}.${source.name} as their ${column.name} before, and the check does not select them by that. Name them in a rule with "change: none", and link to its rows`,
      )
  }
}

/** The link, with one more term that every moved row meets: the actor, a constant, or a reference that a named row has too. */
function narrower(evidence: KindEvidence, { table, samples }: Group, terms: Link['terms']): Link['terms'][] {
  return table.columns.flatMap((column) => {
    if (terms.has(column.name) || table.key.includes(column.name)) return []
    const values = samples.map((sample) => storedIn(sample, column.name))
    const actor = evidence.actorIn(table, column, samples)
    const [value] = values
    const constant =
      distinctCount(values) === 1 &&
      isSpellable(value) &&
      evidence.saves.length > 1 &&
      !evidence.schema.refers(table, column)
    const space = evidence.schema.targetOf(table, column.name)
    const shared =
      space &&
      distinctCount(values) > 1 &&
      evidence.rows.find(
        (one) =>
          one.space === space &&
          one.named?.single &&
          samples.every((sample) => explains(one, column, sample)),
      )
    const term =
      (actor && fromSource(actor, column, 'actor')) ??
      (shared
        ? fromSource(shared, column, 'copy')
        : constant
          ? fromValues([value], column)
          : linkedPeriod({ evidence, table, column, samples }))
    const more = term && new Map([...terms, [column.name, term]])
    return more && samples.every((sample) => selects(more, sample)) ? [more] : []
  })
}

/** Where several terms pick out the moved rows, and pick different rows elsewhere, any of them may be chance. */
function askWhichTerm(
  evidence: KindEvidence,
  { table }: Group,
  link: Link,
  narrowed: readonly Link['terms'][],
): void {
  const added = narrowed.map((terms) => new Map([...terms].filter(([column]) => !link.terms.has(column))))
  const selections = added.map((terms) =>
    JSON.stringify(
      selectedBefore(evidence, table, terms)
        .flat()
        .map(({ row }) => row),
    ),
  )
  if (new Set(selections).size < 2) return
  const columns = added.flatMap((terms) => [...terms.keys()]).join(', ')
  evidence.misses.add(
    `the rows of ${table.name} that moved can be told from the others by any of ${columns}, and the check takes the first. Record a save in which these pick different rows`,
  )
}
