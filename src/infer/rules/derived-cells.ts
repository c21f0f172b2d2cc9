// The cells of a parent that follow from its children in every older row, found from the values alone: a product's
// least price, the author of a topic's newest reply, an order's total.
import { totalOf } from '../../judge/values/arithmetic.js'
import { isGreater, isInOrder } from '../../judge/values/order.js'
import { groupBy } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'
import { cell, isNumber, type Row, type Value } from '../../model/value.js'
import { cellKey } from '../../masking/cell-key.js'
import { type Family, familiesOf } from './counted-states.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { wordsOf } from './names.js'
import { BY_CHANCE, seldomMatch } from './regularities.js'
import { hasPlainKey, plainColumns } from './surroundings.js'

const ENOUGH_PARENTS = 3

/** Children, ranked by one of their columns. The leader is the one that stands at this end. */
export interface Ranking {
  readonly order: string
  readonly end: 'least' | 'greatest'
}

export interface DerivedCell {
  readonly parent: Table
  readonly column: string
  /** The children's column that it repeats or adds up. A count has none. */
  readonly source?: string
  /** It repeats the leader's value. A count or a sum has no ranking. */
  readonly ranking?: Ranking
}

/** A parent's cell that repeats the value of any one child, as a product's cover holds the URL of one of its images. */
export type ChosenCell = Required<Omit<DerivedCell, 'ranking'>>

export function chosenCells(evidence: KindEvidence, table: Table, reference: string): ChosenCell[] {
  const { schema } = evidence
  const parent = schema.targetOf(table, reference)
  if (!parent || !hasPlainKey(parent)) return []
  const families = familiesOf(evidence, table, reference, parent)
  // A column that only some children fill is more likely a history's note of what the parent was given.
  const sources = namesOf(table, reference).filter((source) => !schema.valuesOf(table, source).some(isBlank))
  return namesOf(parent, parent.key.join())
    .filter((column) => !isSetAtCreation(column))
    .flatMap((column) => {
      const space = schema.targetOf(parent, column)
      const filled = families.filter((family) => !isBlank(cell(family.parent, column)))
      // A history's first row notes the value that its parent began with, under the same name.
      const first: Ranking = { order: table.key.join(), end: 'least' }
      const isNoted = (): boolean => filled.every((family) => holdsLeader(family, column, column, first))
      return sources
        .filter((source) => source !== column || !isNoted())
        .filter((source) => (space ? schema.spaceOf(table, source) === space : !table.key.includes(source)))
        .filter((source) => filled.every((family) => repeating(family, column, source).length === 1))
        .filter((source) => isOfSomeChild(filled, column, source) && isSeldomAmong(filled, column, source))
        .filter(() => !isHeldWithoutChildren(evidence, table, reference, parent, column))
        .map((source) => ({ parent, column, source }))
    })
}

function namesOf({ columns }: Table, left: string): string[] {
  return columns.map(({ name }) => name).filter((name) => name !== left && !name.includes('.'))
}

export function derivedCells(evidence: KindEvidence, table: Table, reference: string): DerivedCell[] {
  const { schema } = evidence
  const parent = schema.targetOf(table, reference)
  if (!parent || !hasPlainKey(parent)) return []
  const families = familiesOf(evidence, table, reference, parent)
  if (families.filter(({ children }) => children.length > 1).length < ENOUGH_PARENTS) return []
  const amounts = plainColumns(evidence, table)
  const rankings = [...(hasPlainKey(table) ? table.key : []), ...amounts].flatMap((order) =>
    (['least', 'greatest'] as const).map((end) => ({ order, end })),
  )
  return namesOf(parent, parent.key.join())
    .filter((column) => !isSetAtCreation(column))
    .filter((column) => seldomMatch(families.map((family) => plain(cell(family.parent, column)))))
    .flatMap((column) => {
      const space = schema.targetOf(parent, column)
      const totals = (space ? [] : [undefined, ...amounts])
        .filter((source) => families.every((family) => holdsTotal(family, column, source)))
        .map((source) => ({ parent, column, source }))
      const repeated = namesOf(table, reference)
        .filter((source) => !space || (schema.spaceOf(table, source) ?? space) === space)
        .filter((source) => isOfSomeChild(families, column, source))
        .flatMap((source) =>
          (isSeldomLeader(families, column, source)
            ? rankings
            : rankings.filter(({ order }) => order === source)
          )
            .filter((ranking) => families.every((family) => holdsLeader(family, column, source, ranking)))
            .filter(({ order }) =>
              schema.valuesOf(table, order).every((one) => one === null || isInOrder(one, one)),
            )
            .map((ranking) => ({ parent, column, source, ranking })),
        )
      const own = repeated.length > 0 && isHeldWithoutChildren(evidence, table, reference, parent, column)
      return [...totals, ...withoutParentsOwn(repeated, table, own)]
    })
}

/** Leaves out the readings in which a child more likely took its value from the parent. */
function withoutParentsOwn(
  cells: readonly Required<DerivedCell>[],
  { key }: Table,
  isHeldAlone: boolean,
): DerivedCell[] {
  // A history's first row notes the value that its parent began with, under the same name.
  const isNoted = cells.some(
    ({ column, source, ranking }) =>
      source === column && ranking.end === 'least' && key.includes(ranking.order),
  )
  return cells.filter(({ source, ranking: { order, end } }) =>
    // A time of last activity starts as the parent's own, and then follows its children.
    isHeldAlone
      ? end === 'greatest' && (order === source || key.includes(order))
      : !isNoted || order === source,
  )
}

/** A first child that is made along with its parent shares the parent's author and time, which never follow it. */
function isSetAtCreation(column: string): boolean {
  const has = (pattern: RegExp): boolean => wordsOf(column).some((word) => pattern.test(word))
  return (
    has(/^(creat|insert|author$|poster$)/) && !has(/^(first|last|latest|earliest|oldest|newest|min|max)$/)
  )
}

/** Whether parents that have no children hold values of their own in the column. */
function isHeldWithoutChildren(
  { saves }: KindEvidence,
  table: Table,
  reference: string,
  parent: Table,
  column: string,
): boolean {
  const own = saves.flatMap((save) => {
    const recorded = cell(save.database.before, table.name)
    const complete = new Set(cell(recorded?.complete, reference))
    const withChildren = new Set(recorded?.rows.map((row) => plain(cell(row, reference))))
    const isChildless = (key: Value): boolean =>
      !withChildren.has(plain(key)) && (recorded?.whole || complete.has(cellKey(key) ?? ''))
    return save.before(parent.name).filter((row) => isChildless(cell(row, parent.key.join()) ?? null))
  })
  return distinctCount(own.map((row) => cell(row, column)).filter((one) => !isBlank(one))) > 1
}

/** Whether the first row stands nearer to the ranking's end than the second. */
export function isAhead({ order, end }: Ranking, row: Row, other: Row): boolean {
  const [own, others] = [cell(row, order), cell(other, order)]
  return end === 'greatest' ? isGreater(own, others) : isGreater(others, own)
}

export function isRanked({ order }: Ranking, row: Row): boolean {
  return isInOrder(cell(row, order), cell(row, order))
}

function holdsTotal({ parent, children }: Family, column: string, source: string | undefined): boolean {
  const held = cell(parent, column)
  if (!isNumber(held)) return false
  const total = source ? plain(totalOf(children.map((row) => [cell(row, source) ?? '0']))) : children.length
  return Math.abs(Number(total) - Number(plain(held))) < 1e-6
}

function repeating({ parent, children }: Family, column: string, source: string): Row[] {
  return children.filter((row) => plain(cell(row, source)) === plain(cell(parent, column)))
}

/** Where all the children hold their parent's value, it is they who repeat it. */
function isOfSomeChild(families: readonly Family[], column: string, source: string): boolean {
  return (
    families.every((one) => isBlank(cell(one.parent, column)) || repeating(one, column, source).length > 0) &&
    families.filter(({ children }) => distinctCount(children.flatMap((row) => cell(row, source) ?? [])) > 1)
      .length >= ENOUGH_PARENTS
  )
}

/** Whether a child that is drawn at random from each family would seldom hold the parent's value. */
function isSeldomLeader(families: readonly Family[], column: string, source: string): boolean {
  const shareIn = (one: Family): number => repeating(one, column, source).length / one.children.length || 1
  return families.reduce((chance, one) => chance * shareIn(one), 1) < BY_CHANCE
}

/** Whether children that are dealt to the parents at random would seldom give each one that holds its value. */
function isSeldomAmong(families: readonly Family[], column: string, source: string): boolean {
  const all = families.flatMap(({ children }) => children)
  const holders = groupBy(all, (row) => plain(cell(row, source)))
  const chanceIn = ({ parent, children }: Family): number =>
    1 - (1 - (holders.get(plain(cell(parent, column)))?.length ?? 0) / all.length) ** children.length
  return families.reduce((chance, one) => chance * chanceIn(one), 1) < BY_CHANCE
}

function holdsLeader(family: Family, column: string, source: string, ranking: Ranking): boolean {
  const ranked = family.children.filter((row) => isRanked(ranking, row))
  if (ranked.length === 0) return isBlank(cell(family.parent, column))
  const leader = ranked.reduce((best, row) => (isAhead(ranking, row, best) ? row : best))
  const leaders = ranked.filter((row) => !isAhead(ranking, leader, row))
  return repeating({ parent: family.parent, children: leaders }, column, source).length === leaders.length
}
