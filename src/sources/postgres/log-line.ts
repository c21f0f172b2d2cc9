import { sqlName } from './catalog.js'

// Reads a line of test_decoding, such as: table public.t: UPDATE: old-key: id[integer]:1 new-tuple: id[integer]:2

/** The key's values as text, by column. */
export type LoggedKey = ReadonlyMap<string, string>

/** Values as text, by column. It lacks a value in TOAST that an update left alone. */
export type Tuple = ReadonlyMap<string, string | null>

export interface LoggedChange {
  /** INSERT, UPDATE or DELETE. */
  readonly kind: string
  readonly line: string
  /** Qualified and quoted. */
  readonly store: string
  /** Where its columns start. */
  readonly offset: number
}

const NAME = '("(?:[^"]|"")*"|[^ ."[:]+)'
const HEAD = new RegExp(`^table ${NAME}\\.${NAME}: (INSERT|UPDATE|DELETE):`)
const TUPLE = / (?:old-key|new-tuple):/y
const COLUMN = new RegExp(` ${NAME}\\[(?:"[^"]*"|[^"])*?\\]:`, 'y')

export function parseChange(line: string): LoggedChange | undefined {
  const [head, schema = '', name = '', kind = ''] = HEAD.exec(line) ?? []
  if (head === undefined) return undefined
  const store = sqlName({ schema: unquoted(schema), name: unquoted(name) })
  return { kind, line, store, offset: head.length }
}

/** The row's key, and its old key if it has another. Undefined unless each is there whole. */
export function parseKeys(line: string, offset: number, columns: readonly string[]): LoggedKey[] | undefined {
  const keys = parseTuples(line, offset)?.map((tuple) => {
    const key = new Map<string, string>()
    for (const column of columns) {
      const text = tuple.get(column)
      // The text is copied, because a slice would keep the whole line in memory.
      if (typeof text === 'string') key.set(column, Buffer.from(text).toString())
    }
    return key
  })
  return keys?.length && keys.every((key) => key.size === columns.length) ? keys : undefined
}

/** The line's tuples, the old one first. Undefined if it has none that can be read. */
export function parseTuples(line: string, offset: number): Tuple[] | undefined {
  const tuples: Map<string, string | null>[] = []
  for (let at = offset; at < line.length; ) {
    const marker = matchAt(TUPLE, line, at)
    if (marker || tuples.length === 0) tuples.push(new Map())
    at += marker?.[0].length ?? 0
    const [label, name = ''] = matchAt(COLUMN, line, at) ?? []
    if (label === undefined) return undefined
    const start = at + label.length
    at = endOfValue(line, start)
    if (at < 0) return undefined
    const literal = line.slice(start, at)
    if (literal !== 'unchanged-toast-datum') tuples.at(-1)?.set(unquoted(name), valueOf(literal))
  }
  return tuples
}

function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at
  return pattern.exec(line)
}

function endOfValue(line: string, start: number): number {
  const opening = line[start] === 'B' ? start + 1 : start
  if (line[opening] !== "'") {
    const space = line.indexOf(' ', start)
    return space < 0 ? line.length : space
  }
  let quote = line.indexOf("'", opening + 1)
  while (quote >= 0 && line[quote + 1] === "'") quote = line.indexOf("'", quote + 2)
  return quote < 0 ? -1 : quote + 1
}

function valueOf(literal: string): string | null {
  if (literal === 'null') return null
  return literal.endsWith("'") ? literal.slice(literal.indexOf("'") + 1, -1).replaceAll("''", "'") : literal
}

function unquoted(name: string): string {
  return name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name
}
