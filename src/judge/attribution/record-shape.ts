import type { Contract, Effect } from '../../contract/contract.js'
import { type Expression, type Selector, within } from '../../contract/expression.js'
import { memoized } from '../../model/collections.js'
import { type KeyedRead, type Period, type RowChange, type Rows, readId } from '../../model/observation.js'
import { cell } from '../../model/value.js'
import { linkOf } from '../effects/list-rows.js'
import { fits, misfits, termsWhere } from '../fits.js'
import { hasValues, valuesOf } from '../values-of.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { latest, unmoved } from '../ledger.js'
import { quotasOf } from '../quotas.js'
import type { Scope } from '../scope.js'
import type { Store } from '../store.js'
import { Tables } from '../tables.js'
import type { Write } from '../write.js'
import { WriteContext } from '../write-context.js'
import type { CommitHistory, Move, Reading } from './history.js'
import { type ColumnKey, keysOf } from './moves.js'

/** What the row of one effect looks like, as far as the write's params tell before any row is found. */
export interface RecordShape {
  readonly effect: Effect
  readonly store: Store
  /** One for each item of a list. */
  readonly items: readonly Item[]
  readonly match: Selector
  readonly columns: Selector
  /** A changed row must have moved in one of these. */
  readonly moving: readonly string[]
  /** What its lookups asked for. */
  readonly reads: readonly KeyedRead[]
}

interface Item {
  readonly scope: Scope
  readonly matchKeys: readonly ColumnKey[]
  /** Those of the match and of the columns. */
  readonly keys: readonly ColumnKey[]
}

/** Whether a transaction can be recognised as this contract's by its rows. */
export function isAttributable({ database, surfaces }: Contract): boolean {
  return database !== undefined && Object.keys(surfaces).length === 0
}

/** Its lookups are made at the start of its window, or else now: a write that is not held may follow its parent closely. */
export function* shapesOf(
  history: CommitHistory,
  write: Write,
  window: Period,
  first: number,
): Reading<RecordShape[]> {
  const shapes: RecordShape[] = []
  for (const effect of write.contract.effects.flatMap(withDepartures)) {
    const shape =
      (yield* shapeAt(history, write, window, effect, first)) ??
      (yield* shapeAt(history, write, window, effect, history.last + 1))
    if (shape) shapes.push(shape)
  }
  return shapes
}

/** A list that only got shorter has no new row to be known by. */
const withDepartures = memoized((effect: Effect): Effect[] => {
  if (effect.kind !== 'record_written' || !effect.replaces) return [effect]
  const count = { kind: 'range', min: 0, max: 0 } as const
  return [effect, { ...effect, match: linkOf(effect), columns: {}, count }]
})

export function isOfDepartures({ effect }: RecordShape): boolean {
  return effect.kind === 'record_written' && effect.replaces && effect.count.kind === 'range'
}

function* shapeAt(
  history: CommitHistory,
  write: Write,
  window: Period,
  effect: Effect,
  period: number,
): Reading<RecordShape | undefined> {
  const reads: Record<string, Rows> = {}
  const asked: KeyedRead[] = []
  for (;;) {
    const observation = { periods: [{ ...window, gaps: [], overflow: [] }], reads, surfaces: [] }
    const tables = new Tables(observation)
    const shape = attempt(() => shapeOf(effect, WriteContext.forAll([write], observation, tables)[0]!))
    if (tables.unanswered.size === 0)
      return !shape || shape instanceof Indeterminate ? undefined : { reads: asked, ...shape }
    asked.push(...tables.unanswered.values())
    for (const read of tables.unanswered.values())
      reads[readId(read)] = yield* history.readAfter(read, period, -1)
  }
}

function shapeOf(effect: Effect, { scope, tables }: WriteContext): Omit<RecordShape, 'reads'> | undefined {
  const isOwn = (term: Expression): boolean => within(term).every(({ is }) => is !== 'same_as')
  // An effect that builds on another's row is found through that one, as a related row is.
  if (
    !('table' in effect.place) ||
    effect.kind === 'exact_new_set' ||
    !Object.values(effect.match).every(isOwn)
  )
    return undefined
  const all = 'columns' in effect ? effect.columns : 'field' in effect ? { [effect.field]: effect.value } : {}
  const isKnown = (term: Expression): boolean => isOwn(term) && (hasValues(term) || term.is === 'step')
  const [match, columns] = [effect.match, all].map((terms) => termsWhere(terms, isKnown))
  const quotas = 'count' in effect ? quotasOf(effect.count, scope, () => 1) : [{ scope }]
  // This makes the lookups, which each scope then remembers.
  for (const term of [...Object.values(match!), ...Object.values(columns!)])
    if (hasLookup(term) && hasValues(term)) for (const quota of quotas) valuesOf(term, quota.scope)
  const store = tables.store(effect.place.table)
  const unstamped = Object.keys(termsWhere(all, ({ is }) => is !== 'clock' && is !== 'any'))
  return {
    effect,
    store,
    items: quotas.map(({ scope: own }) => {
      const matchKeys = keysOf(store, match!, own)
      return { scope: own, matchKeys, keys: [...matchKeys, ...keysOf(store, columns!, own)] }
    }),
    match: match!,
    columns: columns!,
    moving: unstamped.length > 0 ? unstamped : Object.keys(all),
  }
}

function hasLookup(term: Expression): boolean {
  return within(term).some(({ is }) => is === 'lookup')
}

/** The moves in those periods that are just what the effect asks for. */
export function recordsIn(
  history: CommitHistory,
  shape: RecordShape,
  first: number,
  last: number,
): Set<Move> {
  const found = new Set<Move>()
  for (const { scope, keys, matchKeys } of shape.items) {
    for (const move of history.moves(shape.store.name, wantsRemoval(shape) ? matchKeys : keys, first, last))
      if (!found.has(move) && isRecord(shape, move.change, scope)) found.add(move)
  }
  return found
}

function isRecord(shape: RecordShape, change: RowChange, scope: Scope): boolean {
  const { store, match, columns } = shape
  const holds = (): boolean =>
    fits(store, match, unmoved(matchedSide(shape, change)), scope) &&
    (!change.after || fits(store, columns, change, scope)) &&
    didMove(shape, change, scope)
  return isOfKind(shape, change) && attempt(holds) === true
}

/**
 * How near a move is to the record: `match` for the right row with a wrong value, and `values` for another row
 * that took the write's own text.
 */
export function nearness(shape: RecordShape, change: RowChange): 'match' | 'values' | undefined {
  const { store, match, columns, items } = shape
  if (!isOfKind(shape, change) || !change.after) return undefined
  const scopes = items.map(({ scope }) => scope)
  const row = unmoved(matchedSide(shape, change))
  const found = attempt(() => {
    // A match of constants alone fits every write of the kind.
    const isOwn = Object.values(match).some(({ is }) => is !== 'literal')
    if (isOwn && scopes.some((scope) => fits(store, match, row, scope) && didMove(shape, change, scope)))
      return 'match'
    const texts = termsWhere({ ...match, ...columns }, (term, column) => {
      const stored = cell(change.after, column)
      return term.is === 'param' && change.columns.includes(column) && isDistinctive(stored)
    })
    const wrong = Math.min(...scopes.map((scope) => misfits(store, texts, change, scope).length))
    return wrong < Object.keys(texts).length ? 'values' : undefined
  })
  return found instanceof Indeterminate ? undefined : found
}

/** Whether the move is of a row that the effect is about, whatever became of it. */
export function isAbout({ store, match, items }: RecordShape, change: RowChange): boolean {
  const sides = change.table === store.name ? [change.before, change.after] : []
  return sides.some(
    (row) =>
      row && attempt(() => items.some(({ scope }) => fits(store, match, unmoved(row), scope))) === true,
  )
}

/** The moves in those periods that the effect is about. */
export function movesAbout(history: CommitHistory, shape: RecordShape, first: number, last: number): Move[] {
  return shape.items.flatMap((item) =>
    history
      .moves(shape.store.name, item.matchKeys, first, last)
      .filter(({ change }) => isAbout({ ...shape, items: [item] }, change)),
  )
}

/** A text that another writer is unlikely to store by chance. */
export function isDistinctive(value: unknown): value is string {
  return typeof value === 'string' && value.length >= 8
}

function isOfKind(shape: RecordShape, { table, change }: RowChange): boolean {
  if (table !== shape.store.name) return false
  return shape.effect.kind === 'record_updated'
    ? change === 'changed'
    : (change === 'removed') === wantsRemoval(shape)
}

function wantsRemoval({ effect }: RecordShape): boolean {
  const clears = effect.kind === 'record_written' && effect.count.kind === 'range' && effect.count.max === 0
  return clears || effect.kind === 'record_deleted'
}

function matchedSide({ effect }: RecordShape, change: RowChange): NonNullable<RowChange['before']> {
  return effect.kind === 'record_updated' ? change.before! : latest(change)
}

function didMove({ effect, store, match, moving }: RecordShape, change: RowChange, scope: Scope): boolean {
  if (change.change !== 'changed') return true
  const isNew = effect.kind === 'record_written' && effect.newOnly
  // An app may add its row half filled in, and complete it in another transaction.
  if (effect.kind === 'record_written' && !fits(store, match, unmoved(change.before!), scope)) return true
  return !isNew && moving.some((column) => change.columns.includes(column))
}
