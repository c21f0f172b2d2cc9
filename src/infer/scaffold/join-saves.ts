// Finds the saves that are several requests: a later one names, by an id from an earlier reply, a row that the save added.
import { FOLLOW_UP_S, type FollowUp } from '../../contract/route.js'
import { joinRequests } from '../../contract/route-follow-ups.js'
import { InputError } from '../../model/errors.js'
import { isJsonObject, parseExactJson, toValue } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { cell, isList, type Param } from '../../model/value.js'
import { valuesSent } from '../../recording/request-of.js'
import { soundsLikeId } from '../rules/names.js'
import { decodeSaves } from './decode-saves.js'
import type { Demonstration, WriteRequest } from './find-save.js'
import { patternOf } from './path-shape.js'
import { allFields, looksLikeId, spelling } from './sent-values.js'
import { varies, type WriteKind, writeKind } from './write-kind.js'

/** The same request of each recording, each as if it were the save. */
type Column = readonly Demonstration[]

/** Each save with its requests decoded and joined into one. Undefined unless all recordings show the same chain. */
export function joinSaves(saves: readonly Demonstration[]): readonly Demonstration[] | undefined {
  const chains = saves.map(chainOf)
  const length = chains[0]?.length ?? 0
  if (length < 2 || chains.some((chain) => chain.length !== length)) return undefined
  const [first, ...later] = Array.from({ length }, (_, at) =>
    decodeSaves(saves.map((one, index) => ({ ...one, save: chains[index]![at]! }))),
  ) as [Column, ...Column[]]
  if (!kindOf(first)) return undefined
  const followUps = later.map((column, at) => followUpOf(column, [first, ...later.slice(0, at)]))
  if (!followUps.every((one) => one !== undefined)) return undefined
  return first.map(({ recording, save }, index) => {
    const requests = later.map((column) => column[index]!.save!.request)
    const others = [saves[index]!.save!, ...saves[index]!.others].filter(
      (one) => !chains[index]!.includes(one),
    )
    return {
      recording,
      save: { ...save!, request: joinRequests(save!.request, followUps, requests) },
      others,
      followUps,
    }
  })
}

/** The writes that ids tie to the save, in the order in which they were sent. */
function chainOf(demonstration: Demonstration): WriteRequest[] {
  const { save, others } = demonstration
  if (!save) return []
  const follows = (later: WriteRequest, earlier: WriteRequest): boolean => {
    if (later.exchange.seq <= earlier.exchange.seq) return false
    const sent = new Set(valuesSent(later.request).map(spelling))
    return [...newIds({ ...demonstration, save: earlier }).values()].some((id) => sent.has(id))
  }
  const chain = new Set([save])
  for (const one of chain)
    for (const other of others) if (follows(one, other) || follows(other, one)) chain.add(other)
  return [...chain].sort((a, b) => a.exchange.seq - b.exchange.seq)
}

/** By their paths in the reply, the ids that the app gave to the rows that it added. */
function newIds({ recording, save }: Demonstration): Map<string, string> {
  const period = recording.database?.period
  const added = new Set(
    period?.changes.flatMap(({ change, after = {} }) =>
      change === 'added' ? Object.values(after).map(spelling) : [],
    ),
  )
  const leaves = (data: unknown, path: string): [string, string][] =>
    isJsonObject(data)
      ? Object.entries(data).flatMap(([key, member]) =>
          key.includes('.') ? [] : leaves(member, path ? `${path}.${key}` : key),
        )
      : [[path, spelling(toValue(data ?? null))]]
  const reply = orNothing(() => parseExactJson(save?.exchange.response_text ?? ''))
  const isId = (path: string): boolean =>
    soundsLikeId(path.split('.').at(-1) ?? '') || /(^|\.)(result|number|key|slug)$/.test(path)
  return new Map(
    leaves(reply, '').filter(([path, id]) => isId(path) && added.has(id) && id !== spelling(null)),
  )
}

function followUpOf(column: Column, earlier: readonly Column[]): FollowUp | undefined {
  const kind = kindOf(column)
  if (!kind?.path) return undefined
  const requests = column.map(({ save }) => save!.request)
  const segments = kind.path.segments.flatMap(({ values, varies: differs }, at) =>
    differs || (at > 0 && looksLikeId(values[0] ?? ''))
      ? { from: 'path' as const, name: `segment_${at + 1}`, values, at }
      : [],
  )
  const fields = allFields(requests[0]!).flatMap(({ from, name }) => {
    const values = requests.map(
      (request) => cell(from === 'body' ? request.body : request.query, name) ?? null,
    )
    // A quantity may equal a small id by chance, but hardly two different ones.
    const mayBeId = from !== 'header' && !values.some(isList) && (soundsLikeId(name) || varies(values))
    return mayBeId ? { from, name, values } : []
  })
  const carriers = [
    ...segments,
    ...fields.toSorted((a, b) => Number(soundsLikeId(b.name)) - Number(soundsLikeId(a.name))),
  ]
  const [id] = carriers.flatMap(({ from, name, values }) =>
    earlier.flatMap((source, at) => {
      const reply = pathOf(values, source)
      return reply === undefined ? [] : { from, name, reply, of: at + 1 }
    }),
  )
  if (!id) return undefined
  const pattern = patternOf(kind.path, new Map(segments.map(({ at, name }) => [at, name])))
  const when = Object.entries(kind.when).map(([field, equals]) => [field, { equals }])
  return {
    name: pattern,
    write: new RegExp(`^(?:${pattern})$`),
    when: Object.fromEntries(when),
    id,
    withinS: FOLLOW_UP_S,
  }
}

/** Where each of these replies holds the value, unless its own request knew it already. */
function pathOf(values: readonly Param[], source: Column): string | undefined {
  const wasKnown = source.every(({ save }, at) =>
    valuesSent(save!.request).some((sent) => spelling(sent) === spelling(values[at])),
  )
  const replies = source.map(newIds)
  const path = [...(replies[0]?.keys() ?? [])].find((one) =>
    replies.every((ids, at) => ids.get(one) === spelling(values[at])),
  )
  // The sender chooses the key under which GraphQL answers.
  const isGraphql = Object.keys(source[0]!.save!.request.body).some((name) =>
    name.endsWith('query.operation'),
  )
  return wasKnown ? undefined : isGraphql ? path?.replace(/^data\.[^.]+/, 'data.*') : path
}

/** Undefined if the requests are of different kinds. */
function kindOf(column: Column): WriteKind | undefined {
  try {
    return writeKind(column)
  } catch (error) {
    if (error instanceof InputError) return undefined
    throw error
  }
}
