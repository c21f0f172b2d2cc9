import { cell, differingColumns, fingerprint, type Row, rowFingerprint } from '../../model/value.js'
import type { WriteKind } from '../write-kind.js'
import { type Binding, bindFields, pinnedFields } from './bind-fields.js'
import type { ListRead, Sighting } from './list-read.js'

export interface RecordMove {
  readonly before?: Row | undefined
  readonly after?: Row | undefined
}

/** The saved record in one list. */
export interface Found {
  readonly list: ListRead
  readonly change: 'added' | 'changed' | 'removed'
  /** In the order of the recordings. */
  readonly moves: readonly RecordMove[]
  readonly bindings: readonly Binding[]
  /** Each recording's list before the save: as recorded, or less the records that match. */
  readonly sightings: readonly Required<Sighting>[]
}

export function hasIds(rows: readonly Row[]): boolean {
  return rows.length > 0 && rows.every((row) => (cell(row, 'id') ?? null) !== null)
}

/** What moved between two sights of a list. With no sight before, any record may be new. */
export function movesIn({ before, after }: Sighting): RecordMove[] {
  const byId = hasIds([...(before ?? []), ...after])
  const identity = (row: Row): string => (byId ? fingerprint(cell(row, 'id')) : rowFingerprint(row))
  const earlier = new Map<string, Row[]>()
  for (const row of before ?? []) earlier.set(identity(row), [...(earlier.get(identity(row)) ?? []), row])
  const moves = after.map((row) => ({ before: earlier.get(identity(row))?.pop(), after: row }))
  return [
    ...moves.filter((move) => !move.before || differingColumns(move.before, move.after).length > 0),
    ...[...earlier.values()].flat().map((row) => ({ before: row })),
  ]
}

function changeOf({ before, after }: RecordMove): Found['change'] {
  return before ? (after ? 'changed' : 'removed') : 'added'
}

/** The moved record that holds the most of the save's values, if one does in every recording. */
export function findRecord(list: ListRead, kind: WriteKind): Found | undefined {
  const { params } = kind
  // A new record's id is the server's, so that a param which equals it names an older record.
  const usable =
    (move: RecordMove, { before }: Sighting) =>
    (binding: Binding) =>
      binding.field !== 'id' ||
      move.before !== undefined ||
      (before !== undefined && binding.param.after === undefined)
  const best = list.sightings.map((sighting, at) => {
    const scored = movesIn(sighting).map((move) => {
      const record = move.after ?? move.before ?? {}
      const bound = bindFields([record], params, at)
        .filter(usable(move, sighting))
        .map(({ field }) => field)
      // The fixed values that the save sent only break a tie.
      const pinned = pinnedFields([record], kind, bound).length
      return { move, score: bound.length + pinned / (pinned + 1) }
    })
    const top = scored.reduce((most, { score }) => Math.max(most, score), 1)
    return scored.filter(({ score }) => score === top).map(({ move }) => move)
  })
  const moves = best.flatMap((matched) => matched.slice(-1))
  const [first] = moves
  if (!first || moves.length < best.length || moves.some((move) => changeOf(move) !== changeOf(first)))
    return undefined
  const bindings = bindFields(
    moves.map(({ before, after }) => after ?? before ?? {}),
    params,
  ).filter(usable(first, list.sightings[0] as Sighting))
  const sightings = list.sightings.map(({ before, after }, at) => {
    const matched = new Set(best[at]?.map((move) => move.after))
    return { before: before ?? after.filter((row) => !matched.has(row)), after }
  })
  return bindings.length > 0 ? { list, change: changeOf(first), moves, bindings, sightings } : undefined
}
