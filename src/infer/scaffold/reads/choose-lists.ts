import { textOf } from '../../../model/value.js'
import { isProse } from './bind-fields.js'
import { type Found, findRecord, movesIn } from './find-record.js'
import type { ListRead } from './list-read.js'
import type { SavePart } from './save-parts.js'

export interface Choice {
  /** For each part of the save, the lists that hold its record, the best first. */
  readonly records: readonly (readonly Found[])[]
  readonly guards: readonly ListRead[]
  readonly misses: readonly string[]
  readonly notes: readonly string[]
}

/** A page's echo of its last save is rewritten each time, and says "saved" whatever became of the record. */
const ECHO = /"(ui|last[-_]?\w*|latest|recent\w*|flash\w*|banners?|toasts?)"/i

function isEcho({ address, reviewed }: ListRead): boolean {
  return !reviewed && ECHO.test(address)
}

/** Which lists hold the records, and which only guard others. */
export function chooseLists(
  lists: readonly ListRead[],
  parts: readonly SavePart[],
  origin: string | undefined,
): Choice {
  const holders = parts.map((part) => holdersOf(lists, part))
  const bests = holders.flatMap(([best]) => best ?? [])
  if (bests.length === 0) return { records: [], guards: [], misses: [], notes: [] }

  const isSound = (list: ListRead): boolean =>
    list.reviewed === true ||
    bests.some((best) => list.address === best.list.address) ||
    (!list.problem &&
      list.pinned.length === 0 &&
      !isEcho(list) &&
      list.address.includes(JSON.stringify(origin)))
  const others = lists.filter((list) => !holders.flat().some((found) => found.list === list))
  const hasMoved = ({ sightings }: ListRead): boolean =>
    sightings.some((one) => one.before && movesIn(one).length > 0)
  return {
    records: holders.map((found) => found.filter(({ list }) => isSound(list))),
    guards: others.filter((list) => isSound(list) && !hasMoved(list)),
    misses: [
      ...parts.flatMap(({ resource }, at) =>
        holders[at]?.length
          ? []
          : `no search after the save shows entry ${at + 1} of the Bundle: search for its ${resource?.type || 'resource'} by a value that the Bundle sends, and not by a new id`,
      ),
      ...bests
        .filter(pinsRecord)
        .map(
          ({ list }) =>
            `the URL of the read ${list.name} pins an id of the demonstrated record; name that value with --param, or fetch a list`,
        ),
      ...bests
        .filter(({ list }) => isEcho(list))
        .map(
          ({ list }) =>
            `the read ${list.name} looks like the page's echo of its last save, and not the system of record`,
        ),
      ...others
        .filter((list) => isSound(list) && hasMoved(list))
        .map(({ name }) => `the list ${name} moved too, and holds no value of the save`),
    ],
    notes: lists
      .filter((list) => !isSound(list))
      .map(({ name }) => `the list ${name} was fetched too, and is not read`),
  }
}

/** The list that shows the part's record best, and then those that hold a copy of it. */
function holdersOf(lists: readonly ListRead[], part: SavePart): Found[] {
  const found = lists.flatMap((list) => {
    // Only a recorded search names its fields by their paths.
    if (list.resourceType === undefined) return findRecord(list, unplaced(part)) ?? []
    return (part.resource?.type ?? list.resourceType) === list.resourceType
      ? (findRecord(list, part) ?? [])
      : []
  })
  const rank = (one: Found): number[] => [
    Number(pinsRecord(one) || one.list.problem !== undefined),
    Number(isEcho(one.list)),
    -one.bindings.length,
    -one.list.scope.length,
  ]
  const [best, ...rest] = found.toSorted(
    (a, b) =>
      rank(a)
        .map((value, at) => value - (rank(b)[at] ?? 0))
        .find((difference) => difference !== 0) ?? 0,
  )
  if (!best) return []
  const holdsRecord = ({ list, bindings }: Found): boolean =>
    bindings.length >= best.bindings.length ||
    // The resources of one Bundle share many values, so a search that shows some of them may show another entry.
    (list.resourceType === undefined &&
      (list.sightings.every(({ before }) => before) || bindings.some(({ param }) => isProse(param))))
  return [best, ...rest.filter(holdsRecord)]
}

function unplaced({ params, constants, isSent }: SavePart): SavePart {
  return {
    params: params.map((param) => ({ ...param, field: undefined })),
    constants: constants.map((constant) => ({ ...constant, field: undefined })),
    isSent,
  }
}

function pinsRecord({ list, moves }: Found): boolean {
  const values = moves
    .flatMap(({ before, after }) => Object.values(after ?? before ?? {}))
    .map((value) => textOf(value ?? ''))
  return list.pinned.some((text) => values.some((value) => value === text || value.endsWith(`/${text}`)))
}
