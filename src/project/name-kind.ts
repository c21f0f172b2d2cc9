import { likeness, soundsLikeId, wordsOf } from '../infer/rules/names.js'
import { cell } from '../model/value.js'
import { graphqlOf } from './calls.js'
import type { Traits } from './traits.js'

type Seen = Pick<Traits, 'method' | 'segments' | 'call' | 'fields' | 'words' | 'record'>

const VERBS = { added: 'create', changed: 'update', removed: 'delete' } as const
const DEEDS =
  /^(close|reopen|cancel|approve|reject|archive|restore|publish|assign|pay|refund|ship|merge|move|transfer|lock|unlock|trash|submit|complete|rename|confirm|activate|deactivate)$/
const STATES: Readonly<Record<string, string>> = { closed: 'close', cancelled: 'cancel', archived: 'archive' }

/** A name for what the write does, such as `create-invoice`. `tables` are all of the database's. */
export function nameKind(seen: Seen, tables: readonly string[], isTaken: (name: string) => boolean): string {
  const path = seen.segments.filter(({ is }) => is !== 'id').flatMap(({ text }) => wordsOf(text))
  const base =
    slug(calledAs(seen) ?? [verbOf(seen, path), ...nounOf(seen.record.table, tables, path)]) || 'save'
  const fields = seen.fields
    .filter((field) => !soundsLikeId(field))
    .map((field) => wordsOf(field).at(-1) ?? '')
  const apart = [
    path.includes('api') || path.includes('json') ? 'api' : 'form',
    ...(seen.record.change === 'changed' ? fields.slice(0, 1) : []),
  ]
  // A second kind of edit on one path is told by its field, and the same deed on another path by its way in.
  const wishes = [
    base,
    ...(seen.method === 'PATCH' ? apart.toReversed() : apart).map((word) => slug([base, word])),
  ]
  const free = wishes.find((name) => !isTaken(name))
  if (free) return free
  for (let number = 2; ; number++) if (!isTaken(`${base}-${number}`)) return `${base}-${number}`
}

/** What the write does, for a list of kinds. */
export function sentenceOf(
  table: string,
  change: Traits['record']['change'],
  columns: readonly string[],
): string {
  const some = columns.length > 4 ? [...columns.slice(0, 3), `${columns.length - 3} more`] : columns
  const list = new Intl.ListFormat('en').format(some)
  if (change === 'added') return `Adds a row to ${table}${list && `, with its ${list}`}.`
  return change === 'removed'
    ? `Removes a row from ${table}.`
    : `Changes ${list && `${list} in `}a row of ${table}.`
}

/** GraphQL and most RPCs name their calls well enough. A bare `write` or `save` needs its noun. */
function calledAs({ call }: Seen): string[] | undefined {
  const own =
    graphqlOf(call)?.replace(/^mutation /, '') ??
    cell(call, 'params.method') ??
    Object.entries(call).find(([field]) => field !== '_method')?.[1]
  const words =
    own
      ?.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .split(/[^\p{L}\p{N}]+/u)
      .filter(Boolean) ?? []
  return words.length > 1 ? words : undefined
}

function verbOf({ method, record, call, words, fields }: Seen, path: readonly string[]): string {
  const deed = [...path.slice(-1), ...Object.values(call)].find((word) => DEEDS.test(word))
  const [state] = fields.length === 1 ? Object.values(words) : []
  if (method === 'DELETE' && record.change === 'changed') return 'delete'
  return deed ?? cell(STATES, state ?? '') ?? VERBS[record.change]
}

/** Without the prefix that most tables share, such as `wp_`, or that the path shows to be a module's name. */
function nounOf(table: string, tables: readonly string[], path: readonly string[]): readonly string[] {
  const words = wordsOf(table.slice(table.lastIndexOf('.') + 1))
  const sharing = tables.filter((other) => wordsOf(other).length > 1 && wordsOf(other)[0] === words[0])
  const isBare = tables.some((other) => wordsOf(other).join() === words[0])
  const isPrefix =
    sharing.length > 0.6 * tables.length || (!isBare && path.some((word) => likeness(word, table) > 0))
  return words.length > 1 && sharing.length > 1 && isPrefix ? words.slice(1) : words
}

function slug(words: readonly string[]): string {
  const text = words
    .join('-')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '-')
  return text.slice(0, 60).replace(/^-|-$/g, '')
}
