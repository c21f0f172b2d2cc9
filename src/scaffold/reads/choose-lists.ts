import { textOf } from '../../model/value.js'
import type { WriteKind } from '../write-kind.js'
import { isProse } from './bind-fields.js'
import { type Found, findRecord, movesIn } from './find-record.js'
import type { ListRead } from './list-read.js'

export interface Choice {
  /** The lists that hold the saved record, the best first. */
  readonly records: readonly Found[]
  readonly guards: readonly ListRead[]
  readonly misses: readonly string[]
  readonly notes: readonly string[]
}

/** A page's echo of its last save is rewritten each time, and says "saved" whatever became of the record. */
const ECHO = /"(ui|last[-_]?\w*|latest|recent\w*|flash\w*|banners?|toasts?)"/i

/** Which lists hold the record, and which only guard others. */
export function chooseLists(lists: readonly ListRead[], kind: WriteKind, origin: string | undefined): Choice {
  const isEcho = ({ address, reviewed }: ListRead): boolean => !reviewed && ECHO.test(address)
  const found = lists.flatMap((list) => findRecord(list, kind) ?? [])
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
  if (!best) return { records: [], guards: [], misses: [], notes: [] }

  const isKnown = ({ list }: Found): boolean => list.sightings.every(({ before }) => before)
  const holdsRecord = (one: Found): boolean =>
    isKnown(one) ||
    one.bindings.length >= best.bindings.length ||
    one.bindings.some(({ param }) => isProse(param))
  const isSound = (list: ListRead): boolean =>
    list.reviewed === true ||
    list.address === best.list.address ||
    (!list.problem &&
      list.pinned.length === 0 &&
      !isEcho(list) &&
      list.address.includes(JSON.stringify(origin)))
  const copies = rest.filter(holdsRecord)
  const others = lists.filter((list) => list !== best.list && !copies.some((copy) => copy.list === list))
  const hasMoved = ({ sightings }: ListRead): boolean =>
    sightings.some((one) => one.before && movesIn(one).length > 0)
  return {
    records: [best, ...copies.filter(({ list }) => isSound(list))],
    guards: others.filter((list) => isSound(list) && !hasMoved(list)),
    misses: [
      ...(pinsRecord(best)
        ? [
            `the URL of the read ${best.list.name} pins an id of the demonstrated record; name that value with --param, or fetch a list`,
          ]
        : []),
      ...(isEcho(best.list)
        ? [
            `the read ${best.list.name} looks like the page's echo of its last save, and not the system of record`,
          ]
        : []),
      ...others
        .filter((list) => isSound(list) && hasMoved(list))
        .map(({ name }) => `the list ${name} moved too, and holds no value of the save`),
    ],
    notes: lists
      .filter((list) => list !== best.list && !isSound(list))
      .map(({ name }) => `the list ${name} was fetched too, and is not read`),
  }
}

function pinsRecord({ list, moves }: Found): boolean {
  const values = moves
    .flatMap(({ before, after }) => Object.values(after ?? before ?? {}))
    .map((value) => textOf(value ?? ''))
  return list.pinned.some((text) => values.some((value) => value === text || value.endsWith(`/${text}`)))
}
