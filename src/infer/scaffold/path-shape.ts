import { InputError } from '../../model/errors.js'
import { isMask } from '../../model/mask.js'
import type { SentRequest } from '../../model/request.js'
import { cell } from '../../model/value.js'
import type { Recording } from '../../recording/recording.js'
import { decoded } from '../../contract/route-params.js'
import { looksLikeId, spelling } from './sent-values.js'

/** One segment of the save's path, across the recordings. */
export interface Segment {
  /** Decoded, in the order of the recordings. */
  readonly values: readonly string[]
  /** As the first recording sent it. */
  readonly raw: string
  readonly varies: boolean
}

export interface PathShape {
  readonly method: string
  readonly segments: readonly Segment[]
  /** What follows the last segment, such as `.json` or a slash. */
  readonly suffix: string
}

export interface Sent {
  readonly recording: Recording
  readonly request: SentRequest
}

const SUFFIX = /(\.(json|xml|html?|php|aspx?|jsp|cgi|do|js|csv|ya?ml))?\/*$/i

function split(path: string): { parts: string[]; suffix: string } {
  const suffix = SUFFIX.exec(path)?.[0] ?? ''
  return {
    parts: path
      .slice(0, path.length - suffix.length)
      .split('/')
      .slice(1),
    suffix,
  }
}

/** The shape that the saves' paths share. Saves of different kinds are refused. */
export function pathShape(saves: readonly [Sent, ...Sent[]]): PathShape {
  const [first] = saves
  const { parts, suffix } = split(first.request.path)
  for (const save of saves.slice(1)) {
    const other = split(save.request.path)
    const isValue = (part: string, at: number): boolean => {
      const own = other.parts[at] ?? ''
      if (own === part || (at > 0 && (looksLikeId(part) || looksLikeId(own)))) return true
      return namesRecord(first.recording, decoded(part)) && namesRecord(save.recording, decoded(own))
    }
    if (save.request.method !== first.request.method) throw differentKinds(first, save, 'method')
    if (other.parts.length !== parts.length || other.suffix !== suffix || !parts.every(isValue))
      throw differentKinds(first, save, 'path')
  }
  const segments = parts.map((raw, at) => {
    const values = saves.map(({ request }) => decoded(split(request.path).parts[at] ?? ''))
    return { values, raw, varies: new Set(values).size > 1 || values.some(isMask) }
  })
  return { method: first.request.method, segments, suffix }
}

/** A route's `write`, with a named group for the segment at each of these positions. */
export function patternOf(
  { method, segments, suffix }: PathShape,
  groups: ReadonlyMap<number, string>,
): string {
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  const parts = segments.map(({ raw, varies }, at) => {
    if (groups.has(at)) return `/(?<${groups.get(at)}>[^/]+)`
    return varies ? '/[^/]+' : `/${literal(raw)}`
  })
  return `${method} ${parts.join('')}${literal(suffix)}`
}

/** A word of a path is a value only if the records hold it. Otherwise it belongs to the route. */
export function namesRecord({ meta, database, exchanges }: Recording, word: string): boolean {
  const wanted = spelling(word).toLowerCase()
  const holds = (row: object | undefined): boolean =>
    Object.values(row ?? {}).some((value) => spelling(value).toLowerCase() === wanted)
  return (
    holds(meta.params) ||
    (database?.period.changes ?? []).some(({ after }) => holds(after)) ||
    Object.keys(database?.before ?? {}).some((table) => cell(database?.before, table)?.rows.some(holds)) ||
    exchanges.some(({ response_text: text = '' }) =>
      text.replace(/:\s+"/g, ':"').includes(`:${JSON.stringify(word)}`),
    )
  )
}

export function differentKinds(first: Sent, other: Sent, what: string): InputError {
  return new InputError(
    'different-kinds',
    `its save is not of the same kind as that of ${first.recording.dir}: they differ in their ${what}`,
    'Scaffold each kind of write from its own recordings.',
    { file: other.recording.dir },
  )
}
