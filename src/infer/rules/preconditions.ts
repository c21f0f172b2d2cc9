// What was true before every recorded save, and may be why the app did what it did. Each becomes a rule on unmoved
// rows, so that a write which finds the database otherwise is INDETERMINATE.
import { latest } from '../../judge/ledger.js'
import { distinct, mapValues } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { looksRandom } from '../../model/secret-names.js'
import { formatOf } from '../../model/value-format.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { willingAddressees } from './addressees.js'
import { borrowedKeys } from './borrowed-keys.js'
import { agreeingParents } from './agreeing-parents.js'
import { noChildrenToHide, noOtherChildren, noOtherParents } from './children.js'
import { clearedChildren } from './cleared-children.js'
import { dependencies } from './dependencies.js'
import type { KindEvidence } from './evidence.js'
import { followingChildren } from './following-children.js'
import { followingParents } from './following-parents.js'
import { followingTexts } from './following-texts.js'
import { isUnique } from './identify.js'
import type { Condition } from './condition.js'
import { earlierStates, hadAtMost, linkOf, valuesOf } from './earlier-states.js'
import { keptBands } from './kept-bands.js'
import { keptDerivations } from './kept-derivations.js'
import { keptLimits } from './kept-limits.js'
import { keptTotals } from './kept-totals.js'
import { keptShapes } from './kept-shapes.js'
import { linkConstants } from './link-constants.js'
import { linkedAlike } from './linked-alike.js'
import { sameTemplates } from './same-templates.js'
import { currentRows } from './settings.js'
import { sharedOwners } from './shared-owners.js'
import { steadyMembers } from './steady-members.js'
import { unbrokenRuns } from './unbroken-runs.js'
import { unmetReferences } from './unmet-references.js'
import { unmetStates } from './unmet-states.js'
import { sameRecipients } from './recipients.js'
import { absentRelatives } from './relatives.js'
import { repeatedItems } from './repeated-items.js'
import { textVariants } from './text-variants.js'
import { turningPoints } from './turning-points.js'
import { unseenRivals } from './unseen-rivals.js'
import { untickedBoxes } from './unticked-boxes.js'
import type { Named } from './value-origin.js'
import { forEach, requestedRows, taken, wasAlwaysNew, type Written } from './written-rows.js'
import { isBlank, plain } from './indexed-save.js'
import { markedSibling, noSiblings, takenMarks } from './first-child.js'

export function preconditions(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const [record] = evidence.named
  const lists = requestedRows(evidence, rules).filter(({ named }) => named.listed)
  const conditions = rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || !record) return []
    const isDeletion = named === record && evidence.saves.every((save) => save.method === 'DELETE')
    if (named.change === 'removed' || (isDeletion && named.change === 'changed'))
      return named.single || named === record
        ? [...noOtherChildren(evidence, named), ...onlyItem(evidence, named, rule)]
        : []
    if (named === record && named.change === 'changed') return noChildrenToHide(evidence, named)
    if (named === record)
      return named.change === 'added' && named.single
        ? [noSiblings, markedSibling, notThereYet].flatMap((find) => find(evidence, named, rule))
        : []
    if (named.change === 'changed')
      return [...oneLinkedRow(evidence, named, rule), ...oneRowEach(named, rule)]
    if (named.single && named.change === 'added') return notThereYet(evidence, named, rule)
    return named.listed && record.change === 'changed' ? noEarlierItems(evidence, named, rule) : []
  })
  const others = [
    earlierStates,
    absentRelatives,
    takenMarks,
    repeatedItems,
    clearedChildren,
    followingChildren,
    followingParents,
    followingTexts,
    unseenRivals,
    borrowedKeys,
    currentRows,
    steadyMembers,
    sameTemplates,
    sameRecipients,
    willingAddressees,
    textVariants,
    turningPoints,
    untickedBoxes,
    dependencies,
    keptBands,
    keptDerivations,
    keptLimits,
    keptShapes,
    keptTotals,
    linkConstants,
    linkedAlike,
    sharedOwners,
    agreeingParents,
    unmetReferences,
    unmetStates,
    unbrokenRuns,
  ].flatMap((find) => find(evidence, rules))
  const all = distinct(
    [
      ...evidence.conditions,
      ...conditions,
      ...lists.flatMap(noItemThereYet),
      ...(record ? noOtherParents(evidence, record) : []),
      ...others,
      ...demandedCells(evidence),
    ],
    ({ table, link, columns, name, among }) => JSON.stringify([table.name, link, columns, name, among]),
  )
  return all.map(({ table, link, columns, count, each, among, name, title, comment }) => ({
    keys: {
      name: name ?? evidence.newName(title ?? `earlier_${table.name}`),
      table: table.name,
      change: 'none',
      ...(among && { among }),
      link: each ? link : mapValues(link, (term) => pastNewRows(term, rules)),
      ...(each
        ? { count: { each, ...(typeof count === 'object' ? count : { exactly: count }) } }
        : count !== 1 && { count }),
      ...(Object.keys(columns ?? {}).length > 0 && { columns }),
    },
    comment: name ? comment : `${comment} Any other write is INDETERMINATE: record one.`,
  }))
}

function demandedCells({ cellDemands }: KindEvidence): Condition[] {
  return cellDemands.map(({ named: { table, name }, column, test }) => ({
    table,
    among: name,
    link: {},
    columns: { [column]: test },
    count: 'all',
    title: `${name}_with_covered_${column}`,
    comment: `The recordings and the older rows speak only for such a ${column}.`,
  }))
}

/** Where a precondition fails, the app may rightly add no row. So it names the row that the new one is linked to. */
function pastNewRows(term: unknown, rules: readonly DraftRule[]): unknown {
  if (!isJsonObject(term) || typeof term.same_as !== 'string' || Object.keys(term).length > 1) return term
  const [name, column = ''] = term.same_as.split('.')
  const rule = rules.find(({ keys }) => keys.name === name && keys.change === 'added' && !keys.count)
  const source = rule && cell(linkOf(rule), column)
  return isJsonObject(source) && 'same_as' in source ? source : term
}

/** An edit that only ever added to an empty list may be one that replaces it. */
function noEarlierItems(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const link = linkOf(rule)
  const parents = Object.keys(link)
  const isAnchored =
    parents.length > 0 &&
    !JSON.stringify(link).includes('"item"') &&
    isJsonObject(rule.keys.count) &&
    isJsonObject(rule.keys.count.each)
  if (!isAnchored || !hadAtMost(evidence, named.table, 0, valuesOf(named, parents))) return []
  const comment = 'The list was always empty before, so the save may add to it or replace it.'
  return [{ table: named.table, link, count: 0, comment }]
}

/** "Every linked row" and "the only one" look the same until there are two. */
function oneLinkedRow(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const link = linkOf(rule)
  const columns = Object.keys(link)
  const isPlain =
    rule.keys.count === 'all' &&
    !JSON.stringify(link).includes('one_of') &&
    named.rows.every((rows) => rows.length === 1)
  if (
    !isPlain ||
    isUnique(evidence, named.table, columns) ||
    !hadAtMost(evidence, named.table, 1, valuesOf(named, columns))
  )
    return []
  const comment = 'The link always selected one row, and elsewhere it selects several.'
  return [{ table: named.table, link, count: { max: 1 }, comment }]
}

/** An edit of a list that always had one item looks like the deletion of that item. */
function onlyItem(
  evidence: KindEvidence,
  { table, single }: Named,
  { keys: { match } }: DraftRule,
): Condition[] {
  const columns = table.columns.filter(({ name }) => isJsonObject(match) && name in match)
  const isOfParent =
    single &&
    columns.every((column) => evidence.schema.refers(table, column)) &&
    !isUnique(
      evidence,
      table,
      columns.map(({ name }) => name),
    )
  const comment = 'The request always selected one row, and elsewhere it selects several.'
  return isJsonObject(match) && isOfParent ? [{ table, link: match, count: { max: 1 }, comment }] : []
}

/** An index had one row for each record, and may have one for each of its languages. */
function oneRowEach({ table }: Named, rule: DraftRule): Condition[] {
  const { count } = rule.keys
  const link = linkOf(rule)
  if (!isJsonObject(count) || typeof count.each !== 'string' || table.key.every((key) => key in link))
    return []
  return [{ table, link, count: { each: count.each }, comment: 'The link always selected one row for each.' }]
}

/** A key that the client makes for one request. A second row with it is a retry that was carried out again. */
function isRequestKey(evidence: KindEvidence, named: Named, [column, term]: [string, unknown]): boolean {
  const param = isJsonObject(term) ? String(term.param) : ''
  const isNamed = /^(request|client|message)?_?(key|token|nonce)$|^request_?id$/i
  return evidence.saves.every((save) => {
    const value = cell(valuesOf(named, [column])(save), column)
    const format = formatOf(value)
    const isKey =
      format?.alphabet === 'uuid' ||
      [column, param].some(
        (name) => /idempoten/i.test(name) || (isNamed.test(name) && looksRandom(plain(value))),
      )
    const isOlder = (table: string): boolean =>
      save.before(table).some((row) => Object.values(row).some((other) => sameValue(other, value)))
    return isKey && !isBlank(value) && ![...evidence.schema.tables.keys()].some(isOlder)
  })
}

function inEitherCase(term: unknown): unknown {
  return isJsonObject(term) && Object.keys(term).length === 1
    ? { one_of: [term, { ...term, transform: 'lower' }] }
    : term
}

function isAddress({ rows }: Named, column: string): boolean {
  return rows.flat().every((row) => /^\S+@\S+$/.test(plain(cell(latest(row), column))))
}

function isSlug(term: unknown): boolean {
  return isJsonObject(term) && [term.transform].flat().includes('slug')
}

/** `notThereYet`, for each item of a list. */
function noItemThereYet({ evidence, named, terms, sent, replaces }: Written): Condition[] {
  const { table } = named
  return [...(named.change === 'added' && !replaces ? sent : [])]
    .filter((column) => isAddress(named, column) || isSlug(cell(terms, column)))
    .filter((column) => isUnique(evidence, table, [column]) && wasAlwaysNew(evidence, named, [column]))
    .flatMap((column) => {
      const own = { same_as: `${named.name}.${column}` }
      const link = { [column]: isAddress(named, column) ? inEitherCase(own) : own }
      return forEach(
        named,
        taken(named, { table, link, count: 0, comment: 'No older row ever had this value.' }),
      )
    })
}

/** A customer, or a new row that the record points at, may be made only where there is none with that address, name or slug. */
function notThereYet(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const { table } = named
  const isPointedAt = Object.keys(linkOf(rule)).some((column) => evidence.schema.isOwnKey(table, column))
  const terms = Object.entries({ ...(rule.keys.match as object), ...(rule.keys.columns as object) }).filter(
    (term) =>
      isPointedAt ||
      (named.isEffect && (isAddress(named, term[0]) || isSlug(term[1]))) ||
      isRequestKey(evidence, named, term),
  )
  return terms
    .filter(([column, term]) => isJsonObject(term) && 'param' in term && isUnique(evidence, table, [column]))
    .filter(([column]) => hadAtMost(evidence, table, 0, valuesOf(named, [column])))
    .map(([column, term]) => ({
      table,
      link: Object.fromEntries([[column, isAddress(named, column) ? inEitherCase(term) : term]]),
      count: 0,
      comment: 'No older row ever had this value.',
    }))
}
