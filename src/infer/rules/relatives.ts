// Rows that no recorded save had around it: a second child of the parent, or an older row with the new one's natural
// key. The recordings cannot show what the app does then, so each is a precondition.
import { movedBy } from '../../judge/ledger.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import type { Condition } from './condition.js'
import { hadAtMost, isMoved, isStep, valuesOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { soundsLikeLatest, wordsOf, soundsLikeMembership } from './names.js'
import { BY_LOOSE_CHANCE } from './regularities.js'
import type { Named } from './value-origin.js'
import { forEach, requestedRows, taken, wasAlwaysNew, type Written, writtenRows } from './written-rows.js'

const ENOUGH_ROWS = 3

export function absentRelatives(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const singles = writtenRows(evidence, rules).filter(
    ({ named }) => named.change !== 'none' && !named.listed && named.rows.every(({ length }) => length === 1),
  )
  const lists = requestedRows(evidence, rules).filter(({ named, replaces }) => named.listed && !replaces)
  const ofRow = (one: Written): Condition[] =>
    one.named.change === 'added' && (one.named.single || one.named.listed)
      ? [...naturalKey(evidence, one), ...currentRow(evidence, one)]
      : []
  return [
    ...singles.flatMap((one) => [
      ...singles.flatMap((parent) => onlyChild(evidence, one, parent)),
      ...ofRow(one),
    ]),
    ...lists.flatMap((one) => forEach(one.named, ofRow(one))),
  ]
}

export function references({ schema }: KindEvidence, table: Table, target?: Table): string[] {
  return table.columns
    .filter((one) => (target ? schema.targetOf(table, one.name) === target : schema.refers(table, one)))
    .map(({ name }) => name)
    .filter((name) => !name.includes('.'))
}

/** The references to rows that were there before. A new parent can have no older children. */
function olderParents(
  evidence: KindEvidence,
  { named: { table }, saved: rows, savedBy, terms }: Written,
): string[] {
  return references(evidence, table).filter((column) => {
    const target = evidence.schema.targetOf(table, column)
    return target
      ? savedBy.every((save, at) => save.find(target, cell(rows[at], column)))
      : !JSON.stringify(cell(terms, column) ?? '').includes('"same_as"')
  })
}

export function sameAs({ name }: Named, column: string): unknown {
  return { same_as: `${name}.${column}` }
}

/** A new row's value by what gave it, where a link can say that: the app may rightly add no such row. */
function givenBy({ named, terms }: Written, column: string): unknown {
  const term = cell(terms, column)
  const isPlain = isJsonObject(term) && !/"(agree|optional|if_sent)":|"self\./.test(JSON.stringify(term))
  return isPlain && ('param' in term || term.is === 'actor') ? term : sameAs(named, column)
}

function olderRows({ saves }: KindEvidence, { name }: Table): readonly Row[] {
  return saves[0]?.before(name) ?? []
}

function groupsOf(rows: readonly Row[], ...columns: string[]): Row[][] {
  const filled = rows.filter((row) => columns.every((column) => (cell(row, column) ?? '') !== ''))
  return [...groupBy(filled, (row) => columns.map((column) => plain(cell(row, column))).join('\0')).values()]
}

/** With one child, a parent's total or average is that child's amount, and "all are shipped" is "this one is". */
function onlyChild(evidence: KindEvidence, child: Written, parent: Written): Condition[] {
  const { table, change, isEffect } = child.named
  const [key = ''] = parent.named.table.key
  if (parent.named.change !== 'changed' || parent === child || !(isEffect || change === 'added')) return []
  const mayBeOfAll = parent.named.table.columns.some((column) => {
    const { name } = column
    const term = cell(parent.terms, name)
    const values = parent.saved.map((row) => cell(row, name))
    const isOfAll = values.every(isNumber) || (change !== 'added' && distinctCount(values) === 1)
    return (
      term !== undefined &&
      isMoved(parent.named, name) &&
      isOfAll &&
      !(isStep(term) || /"is":"(clock|actor)"|"total":/.test(JSON.stringify(term))) &&
      !(soundsLikeLatest(name) || /last|latest|current/i.test(name)) &&
      !evidence.schema.refers(parent.named.table, column)
    )
  })
  if (change === 'added') askIfExtreme(evidence, child, parent)
  const max = change === 'added' ? 0 : 1
  return (mayBeOfAll ? references(evidence, table, parent.named.table) : [])
    .filter((column) =>
      child.saved.every((row, at) => sameValue(cell(row, column), cell(parent.saved[at], key))),
    )
    .filter(
      (column) =>
        column !== table.key.join() && hadAtMost(evidence, table, max, valuesOf(child.named, [column])),
    )
    .map((column) => ({
      table,
      link: Object.fromEntries([[column, sameAs(child.named, column)]]),
      count: { max },
      comment: `The row was always the only one of its ${parent.named.table.name}, whose new values may depend on them all.`,
    }))
}

/** A `top_bid` that took each recorded bid may take only a higher one, and no rule can say "the greater of the two". */
function askIfExtreme(evidence: KindEvidence, child: Written, { named, saved: rows }: Written): void {
  for (const name of named.sentColumns) {
    const moves = named.rows.flat().map((row) => movedBy(row, name)?.digits ?? 0n)
    const isExtreme =
      wordsOf(name).some((word) => /^(top|best|high|highest|low|lowest|peak)$/.test(word)) &&
      (moves.every((move) => move >= 0n) || moves.every((move) => move <= 0n)) &&
      [...child.named.sentColumns].some((own) =>
        rows.every(
          (row, at) => isNumber(cell(row, name)) && sameValue(cell(row, name), cell(child.saved[at], own)),
        ),
      )
    if (isExtreme)
      evidence.misses.add(
        `${named.table.name}.${name} took the sent number in every save, and may keep only the highest or the lowest. Accept this if the app refuses any other number`,
      )
  }
}

/** Two columns that older rows each repeat, but never together: one vote for a user and a post, one value for a name. */
function naturalKey(evidence: KindEvidence, one: Written): Condition[] {
  const { named, saved: rows, terms, sent } = one
  const { table } = named
  const older = olderRows(evidence, table)
  const pairsIn = (column: string): number =>
    groupsOf(older, column).reduce((sum, { length }) => sum + (length * (length - 1)) / 2, 0)
  const byChance = (a: string, b: string): number =>
    (pairsIn(a) * pairsIn(b)) / ((older.length * (older.length - 1)) / 2)
  const isGiven = (column: string): boolean =>
    /"(param|item|same_as)"|"is":"actor"/.test(JSON.stringify(cell(terms, column) ?? '')) &&
    rows.every((row) => !isBlank(cell(row, column)))
  const parents = olderParents(evidence, one).filter(isGiven)
  const values = [...sent].filter((name) => !parents.includes(name) && !name.includes('.'))
  const isName = (column: string): boolean => rows.every((row) => /^\S+$/.test(plain(cell(row, column))))
  // A person may well write twice to one thread, so two references are a key only of a row that holds little else.
  const rest = Object.entries(terms)
    .filter(([name, term]) => !parents.includes(name) && !/"clock"/.test(JSON.stringify(term)))
    .map(([, term]) => term)
  const isBare = rest.every((term) => typeof term === 'string' && soundsLikeMembership(table.name))
  const isRequested = named.isEffect || named.listed
  const isLink = values.every((name) => rows.every((row) => isChoice(cell(row, name) ?? '')))
  // Any other row beside the record may be a log's, so its older pairs must differ by more than chance.
  const enough = isRequested || isBare ? 1 : -Math.log(BY_LOOSE_CHANCE)
  // A second row that holds nothing but the pair says nothing new, however few the older ones are.
  const isPair = isBare && parents.length === 2
  return parents
    .flatMap((a, at) => [
      ...(isLink ? parents.slice(at + 1) : [])
        .filter((b) => isPair || byChance(a, b) >= enough)
        .map((b) => [a, b]),
      ...(isRequested ? values.filter(isName) : []).filter((b) => byChance(a, b) >= 2).map((b) => [a, b]),
    ])
    .filter((key) => groupsOf(evidence.schema.rowsOf(table), ...key).every(({ length }) => length === 1))
    .flatMap((key) =>
      taken(named, {
        table,
        link: Object.fromEntries(key.map((column) => [column, givenBy(one, column)])),
        count: 0,
        comment: `No two rows share ${key.join(' and ')}, so the app may edit or move an older one.`,
      }),
    )
}

/** Each parent has one row in the new one's state, such as a price with no end, so the app may retire that one. */
function currentRow(evidence: KindEvidence, one: Written): Condition[] {
  const { named, saved: rows } = one
  const { table } = named
  const isCurrent = (families: readonly Row[][], column: string): boolean =>
    distinctCount(rows.map((row) => cell(row, column))) === 1 &&
    families.every(
      (own) => own.filter((row) => sameValue(cell(row, column), cell(rows[0], column))).length === 1,
    )
  return olderParents(evidence, one)
    .filter((parent) => {
      const families = groupsOf(olderRows(evidence, table), parent).filter(({ length }) => length > 1)
      if (families.length === 0) return isOnePerParent(evidence, one, parent)
      return families.length > 1 && table.columns.some(({ name }) => isCurrent(families, name))
    })
    .filter((parent) => wasAlwaysNew(evidence, named, [parent]))
    .map((parent) => ({
      table,
      link: Object.fromEntries([[parent, givenBy(one, parent)]]),
      count: 0,
      comment: 'The row was always the first under its parent, and elsewhere only one is in its state.',
    }))
}

/** A row that only ties something to the sent parent, as a logo to its team, and of which no parent has two. */
function isOnePerParent(evidence: KindEvidence, { named, terms }: Written, parent: string): boolean {
  const sent = Object.keys(terms).filter((name) => /"(param|item)"/.test(JSON.stringify(cell(terms, name))))
  return sent.join() === parent && groupsOf(olderRows(evidence, named.table), parent).length > ENOUGH_ROWS
}
