// A recorded search has each value of a resource. The check's own read leaves out what the server writes as it likes.
import { differingColumns, pick, type Row } from '../../../model/value.js'
import { isFurtherElement } from '../../../sources/fhir/elements.js'
import { pinnedFields } from './bind-fields.js'
import type { Found } from './find-record.js'
import { ALWAYS_READ } from './read-sections.js'

/** The resource as a flattened search with these field paths gives it. */
export function shownBy(paths: readonly string[], resource: Row): Row {
  const isShown = (field: string): boolean => paths.includes(field) || isFurtherElement(field, paths)
  return pick(resource, Object.keys(resource).filter(isShown))
}

/** The record as the check's read will give it. `all` are the save's records, which may share that read. */
export function asShown(found: Found, all: readonly Found[]): Found {
  if (found.list.resourceType === undefined) return found
  const paths = [...ALWAYS_READ, ...all.filter(({ list }) => list === found.list).flatMap(listedPaths)]
  const moves = found.moves.map(({ before, after }) => ({
    before: before && shownBy(paths, before),
    after: after && shownBy(paths, after),
  }))
  return { ...found, moves }
}

function listedPaths(found: Found): string[] {
  const records = found.moves.map(({ after }) => after ?? {})
  const bound = found.bindings.map(({ field }) => field)
  return [...bound, ...pinnedFields(records, found.part, bound).map(([field]) => field), ...keptLabels(found)]
}

/** The tags and profiles that the recorded edits left alone. They are read so that the frame guards them. */
export function keptLabels({ moves, change, list }: Found): string[] {
  if (change !== 'changed' || list.resourceType === undefined) return []
  const moved = moves.flatMap(({ before = {}, after = {} }) => differingColumns(before, after))
  const all = new Set(moves.flatMap(({ after }) => Object.keys(after ?? {})))
  return [...all].filter((field) => /^meta\.(tag\b|profile\[\*)/.test(field) && !moved.includes(field))
}
