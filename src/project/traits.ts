// What an example is sorted and named by. It is kept beside the recording, so that sorting never loads one.
import { z } from 'zod'
import { decoded } from '../contract/route-params.js'
import { isDistinctive, plain } from '../infer/rules/indexed-save.js'
import { likeness, soundsLikeId, wordsOf } from '../infer/rules/names.js'
import { namesRecord } from '../infer/scaffold/path-shape.js'
import { allFields, isSecret, looksLikeId } from '../infer/scaffold/sent-values.js'
import { credentialSchema } from '../kinds/sessions.js'
import { groupBy } from '../model/collections.js'
import type { RowChange } from '../model/observation.js'
import type { SentRequest } from '../model/request.js'
import { cell } from '../model/value.js'
import type { Recording } from '../recording/recording.js'
import { valuesSent } from '../recording/request-of.js'
import { callOf, fieldName, isWord } from './calls.js'

export const TRAITS_SCHEMA = 'readback.example/v1'

const texts = z.record(z.string(), z.string())
const testsSchema = z.record(z.string(), z.union([z.string(), z.object({ present: z.boolean() })]))
/** As under a route's `when`. */
export type Tests = z.infer<typeof testsSchema>

export const traitsSchema = z.object({
  schema: z.literal(TRAITS_SCHEMA),
  method: z.string(),
  segments: z.array(z.object({ text: z.string(), is: z.enum(['id', 'name', 'word']) })),
  /** The fields that name the call, where many share one path. */
  call: texts,
  /** The names of the fields that were sent, and those that hold one word. */
  fields: z.array(z.string()),
  words: texts,
  /** Each table that moved, with how: `added issue`. */
  moves: z.array(z.string()),
  /** The moves that a shared rule let pass, and the rows that were committed together. */
  shared: z.array(z.string()).optional(),
  commits: z.array(z.array(z.string())).optional(),
  record: z.object({ table: z.string(), change: z.enum(['added', 'changed', 'removed']) }),
  /** What tells its kind from others of the same call. */
  tests: testsSchema,
  actor: z.string().optional(),
  credentials: z.array(credentialSchema),
  /** The users whom the moved rows name, each with the weight of the signs that it is the one who wrote. */
  authors: z.record(z.string(), z.number()),
  bytes: z.number(),
})
export type Traits = z.infer<typeof traitsSchema>

const HISTORY =
  /^(log|history|audit|action|event|job|queue|notification|index|meta|revision|version|session|token)$/

export function traitsOf(
  recording: Recording,
  request: SentRequest,
  changes: readonly RowChange[],
): Pick<Traits, 'method' | 'segments' | 'call' | 'fields' | 'words' | 'moves' | 'record'> {
  const stored = new Set(changes.flatMap(({ after }) => Object.values(after ?? {}).map(plain)))
  const call = callOf(request, stored)
  const fields = allFields(request).filter(({ name, value }) => !isSecret(name, value))
  const segments = request.path
    .split('/')
    .slice(1)
    .map((text, at) => {
      if (at > 0 && looksLikeId(text)) return { text, is: 'id' as const }
      const word = decoded(text).replace(/\.(json|xml|html?)$/, '')
      return { text, is: word !== '' && namesRecord(recording, word) ? ('name' as const) : ('word' as const) }
    })
  const words = fields.flatMap((field) =>
    isWord(field.value) ? [[fieldName(field), field.value] as const] : [],
  )
  const nouns = [...segments.filter(({ is }) => is !== 'id').map(({ text }) => text), ...Object.values(call)]
  return {
    method: request.method,
    segments,
    call,
    fields: [...new Set(fields.map(fieldName).filter((name) => !/(^|\.)\d+(\.|$)/.test(name)))].sort(),
    words: Object.fromEntries(words),
    moves: [...new Set(changes.map(moveOf))].sort(),
    record: recordOf(changes, request, nouns),
  }
}

export function moveOf({ change, table }: RowChange): string {
  return `${change} ${table}`
}

/** The move that the write is about: it holds the most sent values, or the request names its table. */
function recordOf(
  changes: readonly RowChange[],
  request: SentRequest,
  nouns: readonly string[],
): Traits['record'] {
  const sent = valuesSent(request)
  const [all, distinctive] = [new Set(sent.map(plain)), new Set(sent.filter(isDistinctive).map(plain))]
  const isDeletion =
    request.method === 'DELETE' || nouns.some((noun) => /delete|remove|destroy|unlink/i.test(noun))
  const scoreOf = (group: readonly RowChange[]): number => {
    const { table, change } = group[0]!
    const written = group.flatMap(({ columns, after }) => columns.map((column) => plain(cell(after, column))))
    const isNamed = nouns.findLastIndex((noun) => !soundsLikeId(noun) && likeness(noun, table) > 0)
    const isFound =
      change !== 'added' && group.some(({ key }) => Object.values(key).some((id) => all.has(plain(id))))
    return (
      3 * new Set(written.filter((text) => distinctive.has(text))).size +
      (isNamed < 0 ? 0 : 3 + (2 * isNamed) / nouns.length) +
      (isFound ? 1 : 0) +
      (change === 'removed' && isDeletion ? 4 : 0) +
      (change === 'added' ? 0.5 : 0) -
      (wordsOf(table).some((word) => HISTORY.test(word)) ? 4 : 0) -
      table.length / 100
    )
  }
  const groups = [...groupBy(changes, moveOf).values()].map((group) => ({ group, score: scoreOf(group) }))
  const { table, change } = groups.sort((a, b) => b.score - a.score)[0]!.group[0]!
  return { table, change }
}
