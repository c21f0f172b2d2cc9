// A kind is a set of writes that one route can tell from all others. So two examples part only where their requests
// show the difference: shadow must pick the check before it knows what moved.
import { fits, type RoutePattern } from '../contract/route.js'
import { soundsLikeId } from '../infer/rules/names.js'
import type { SentRequest } from '../model/request.js'
import { cell } from '../model/value.js'
import { decodedFor } from '../proxy/decode/decode-request.js'
import type { Tests, Traits } from './traits.js'

export interface KnownKind {
  readonly name: string
  readonly examples: readonly Traits[]
  /** Where it has a check. Its examples may lie on another machine. */
  readonly route?: RoutePattern
}

type Seen = Pick<Traits, 'method' | 'segments' | 'call' | 'fields' | 'words' | 'moves' | 'record'>

/** The kind of the example, or no name for a new one, and the tests that tell it from others of the same call. */
export function sortExample(
  kinds: readonly KnownKind[],
  seen: Seen,
  request: SentRequest,
): { name?: string; tests: Tests } {
  const testsOf = ({ examples: [first], route }: KnownKind): Tests => first?.tests ?? writtenTests(route)
  const [nearest] = kinds
    .filter(
      (kind) => isSameCall(kind, seen, request) && passes(seen, testsOf(kind), kind.examples.length === 0),
    )
    .sort(
      (a, b) => Object.keys(testsOf(b)).length - Object.keys(testsOf(a)).length || (a.name < b.name ? -1 : 1),
    )
  if (!nearest) return { tests: apartFromAll(kinds, seen, request) }
  const apart = apartFrom(nearest.examples, seen)
  return apart
    ? { tests: { ...testsOf(nearest), ...apart } }
    : { name: nearest.name, tests: testsOf(nearest) }
}

export function fitsRequest(route: RoutePattern, request: SentRequest): boolean {
  return fits(route, decodedFor(request, { body: Object.keys(route.when), query: [] }))
}

function writtenTests(route: RoutePattern | undefined): Tests {
  const tests = Object.entries(route?.when ?? {})
  return Object.fromEntries(
    tests.map(([field, test]) => [field, 'equals' in test ? (test.equals ?? '') : test]),
  )
}

function isSameCall({ examples, route }: KnownKind, seen: Seen, request: SentRequest): boolean {
  if (examples.length === 0) return route !== undefined && fitsRequest(route, request)
  return examples.some(
    (one) => isSamePath(one, seen) && JSON.stringify(one.call) === JSON.stringify(seen.call),
  )
}

/** A word such as `group` may be in the database and still be part of the route, so the record must agree too. */
function isSamePath(a: Seen, b: Seen): boolean {
  const suffix = ({ segments }: Seen): string => /\.[a-z]{2,4}$/.exec(segments.at(-1)?.text ?? '')?.[0] ?? ''
  if (a.method !== b.method || a.segments.length !== b.segments.length || suffix(a) !== suffix(b))
    return false
  return a.segments.every((one, at) => {
    const other = b.segments[at]!
    if (one.text === other.text || (one.is === 'id' && other.is === 'id')) return true
    const areValues = [one.is, other.is].includes('id') || (one.is === 'name' && other.is === 'name')
    return areValues && isSameRecord(a, b)
  })
}

function isSameRecord(a: Seen, b: Seen): boolean {
  return a.record.table === b.record.table && a.record.change === b.record.change
}

function passes({ fields, words }: Seen, tests: Tests, isKnownToFit: boolean): boolean {
  return (
    isKnownToFit ||
    Object.entries(tests).every(([field, test]) =>
      typeof test === 'string'
        ? cell(words, field) === test || (!fields.includes(field) && field.endsWith('.operation'))
        : fields.includes(field) === test.present,
    )
  )
}

/** A kind whose tests the example fails may still have its path. A route with no tests stands after theirs. */
function apartFromAll(kinds: readonly KnownKind[], seen: Seen, request: SentRequest): Tests {
  const siblings = kinds.filter((kind) => isSameCall(kind, seen, request))
  return (
    apartFrom(
      siblings.flatMap(({ examples }) => examples),
      seen,
    ) ?? {}
  )
}

/** A test that the example passes and the others fail, if it does something else than they do. */
function apartFrom(examples: readonly Traits[], seen: Seen): Tests | undefined {
  const [first] = examples
  if (!first || examples.some(({ moves }) => moves.join() === seen.moves.join())) return undefined
  const covers = (a: Seen, b: Seen): boolean => b.moves.every((move) => a.moves.includes(move))
  const isOtherDeed = examples.every(
    (one) => !isSameRecord(one, seen) && !covers(one, seen) && !covers(seen, one),
  )
  const theirs = new Set(examples.flatMap(({ fields }) => fields))
  const isData = (field: string): boolean => !soundsLikeId(field) && !Object.hasOwn(seen.call, field)
  const sharesNoField = !seen.fields.some((field) => theirs.has(field) && isData(field))
  if (!isOtherDeed && !sharesNoField) return undefined

  const word = Object.entries(seen.words).find(([field, value]) => {
    const usual = cell(first.words, field)
    const isSteady = usual !== undefined && examples.every(({ words }) => cell(words, field) === usual)
    return (
      isSteady &&
      usual !== value &&
      (examples.length > 1 || /type|kind|mode|name|verb|fn|func|act|event|call|task|do$/i.test(field))
    )
  })
  if (word && isOtherDeed) return { [word[0]]: word[1] }
  const own = seen.fields
    .filter((field) => !theirs.has(field))
    .sort((a, b) => Number(isData(b)) - Number(isData(a)))
  if (own[0] !== undefined) return { [own[0]]: { present: true } }
  const lacking = first.fields.find(
    (field) => !seen.fields.includes(field) && examples.every(({ fields }) => fields.includes(field)),
  )
  return lacking === undefined ? undefined : { [lacking]: { present: false } }
}
