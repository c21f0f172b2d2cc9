import { cell, differingColumns, fingerprint, pick, type Row, rowFingerprint } from '../../../model/value.js'
import { type FieldBinding, bindFields, pinnedFields } from './bind-fields.js'
import type { ListRead, ListAroundSave } from './list-read.js'
import { isServerField, type SavePart } from './save-parts.js'

export interface RecordMove {
  readonly before?: Row | undefined
  readonly after?: Row | undefined
}

/** The saved record in one list. */
export interface Found {
  readonly list: ListRead
  readonly part: SavePart
  readonly change: 'added' | 'changed' | 'removed'
  /** In the order of the recordings. */
  readonly moves: readonly RecordMove[]
  readonly bindings: readonly FieldBinding[]
  /** Each recording's list before the save: as recorded, or less the records that match. */
  readonly sightings: readonly Required<ListAroundSave>[]
}

export function hasIds(rows: readonly Row[]): boolean {
  return rows.length > 0 && rows.every((row) => (cell(row, 'id') ?? null) !== null)
}

/** What moved between two reads of a list. With no read before, any record may be new. */
export function movesIn({ before, after }: ListAroundSave): RecordMove[] {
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

/** A FHIR update shows that its resource was there, even where no search came before it. What it held in the sent elements is unknown. */
function withReplaced(
  sighting: ListAroundSave,
  { resource, params, constants }: SavePart,
  at: number,
): ListAroundSave {
  if (sighting.before || !resource?.isUpdate) return sighting
  const id = params.find(({ field }) => field === 'id')?.values[at]
  // `given`, `given[1]` and `given[*]` show one list.
  const listOf = (field = ''): string => field.replace(/\[[\d*]+\]$/, '')
  const sent = [...params, ...constants, ...resource.links].map(({ field }) => listOf(field))
  const isKept = (field: string): boolean =>
    field === 'id' || !(isServerField(field) || sent.includes(listOf(field)))
  const before = sighting.after.map((row) =>
    cell(row, 'id') === id ? pick(row, Object.keys(row).filter(isKept)) : row,
  )
  return { ...sighting, before }
}

/** The moved record that holds the most of the save's values, if one does in every recording. */
export function findRecord(list: ListRead, part: SavePart): Found | undefined {
  const { params } = part
  const seen = list.sightings.map((sighting, at) => withReplaced(sighting, part, at))
  // A new record's id is the server's, so that a param which equals it names an older record.
  const usable =
    (move: RecordMove, { before }: ListAroundSave) =>
    (binding: FieldBinding) =>
      binding.field !== 'id' ||
      move.before !== undefined ||
      (before !== undefined && binding.param.after === undefined)
  const best = seen.map((sighting, at) => {
    const scored = movesIn(sighting).map((move) => {
      const record = move.after ?? move.before ?? {}
      const bound = bindFields([record], params, at)
        .filter(usable(move, sighting))
        .map(({ field }) => field)
      // The fixed values that the save sent only break a tie.
      const pinned = pinnedFields([record], part, bound).length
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
  ).filter(usable(first, seen[0] as ListAroundSave))
  const sightings = seen.map(({ before, after }, at) => {
    const matched = new Set(best[at]?.map((move) => move.after))
    return { before: before ?? after.filter((row) => !matched.has(row)), after }
  })
  return bindings.length > 0 ? { list, part, change: changeOf(first), moves, bindings, sightings } : undefined
}
