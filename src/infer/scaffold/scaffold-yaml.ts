const WIDTH = 110
/** A selector with more entries than this fills its lines, in place of taking one for each. */
const MAX_BLOCK_ENTRIES = 10
const PLAIN = /^[A-Za-z_][\w.-]*$/
const NOT_TEXT = /^(true|false|null)$/i
/** Keys whose values map columns, params or slots to expressions. */
const SELECTORS = new Set([
  'match',
  'link',
  'columns',
  'where',
  'requires',
  'with',
  'map',
  'search_params',
  'document',
])
/** Keys under which text is a literal. */
const LITERALS = new Set([
  'literal',
  'one_of',
  'template',
  'contains',
  'agree',
  'default',
  'ellipsis',
  'value',
])

type Context = 'keys' | 'selector' | 'literal'
type Mapping = Readonly<Record<string, unknown>>

/** Text as a double-quoted scalar, which holds any character. */
export function quoted(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u00a0\u2028\u2029\ufeff\ufffe\uffff\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** The data with `${` spelled so that a contract does not take it for a variable. */
export function withoutVariables<T>(data: T): T {
  if (typeof data === 'string') return data.replaceAll('${', () => '$${') as T
  if (Array.isArray(data)) return data.map(withoutVariables) as T
  if (!isMapping(data)) return data
  return Object.fromEntries(entriesOf(data).map(([key, value]) => [key, withoutVariables(value)])) as T
}

function isMapping(data: unknown): data is Mapping {
  return typeof data === 'object' && data !== null && !Array.isArray(data)
}

function entriesOf(data: Mapping): [string, unknown][] {
  return Object.entries(data).filter(([, value]) => value !== undefined)
}

function word(text: string): string {
  return PLAIN.test(text) && !NOT_TEXT.test(text) ? text : quoted(text)
}

function contextOf(key: string, value: unknown, around: Context): Context {
  if (around === 'selector' || LITERALS.has(key)) return 'literal'
  return SELECTORS.has(key) && isMapping(value) ? 'selector' : 'keys'
}

export function flow(data: unknown, context: Context = 'keys'): string {
  if (typeof data === 'string') return context === 'literal' ? quoted(data) : word(data)
  if (Array.isArray(data)) return `[${data.map((item) => flow(item, context)).join(', ')}]`
  if (!isMapping(data)) return JSON.stringify(data)
  return `{${entriesOf(data)
    .map((entry) => flowEntry(entry, context))
    .join(', ')}}`
}

function flowEntry([key, value]: [string, unknown], context: Context): string {
  if (key === 'item' && context !== 'selector' && (value === null || value === true)) return 'item'
  return `${word(key)}: ${flow(value, contextOf(key, value, context))}`
}

/** A mapping in block style, each value in flow style where that fits the line. */
export function block(data: Mapping, indent: string, context: Context = 'keys'): string[] {
  return entriesOf(data).flatMap(([key, value]) => {
    const inner = contextOf(key, value, context)
    const head = `${indent}${word(key)}:`
    const line = `${head} ${flow(value, inner)}`
    const deeper = `${indent}  `
    if (line.length <= WIDTH) return [line]
    if (Array.isArray(value))
      return [
        head,
        ...filled(
          value.map((item) => flow(item, inner)),
          deeper,
          '[]',
        ),
      ]
    if (!isMapping(value)) return [line]
    const entries = entriesOf(value)
    if (entries.length <= MAX_BLOCK_ENTRIES) return [head, ...block(value, deeper, inner)]
    return [
      head,
      ...filled(
        entries.map((entry) => flowEntry(entry, inner)),
        deeper,
        '{}',
      ),
    ]
  })
}

function filled(items: readonly string[], indent: string, [open, close]: string): string[] {
  const texts = items.map((item, at) => item + (at < items.length - 1 ? ',' : close))
  return fill(texts, `${indent}${open}`, `${indent} `)
}

/** Words in lines of at most the width, where they allow it. */
export function fill(words: readonly string[], first: string, rest: string): string[] {
  const lines: string[] = []
  for (const text of words) {
    const last = lines.at(-1)
    if (last !== undefined && last.length + 1 + text.length <= WIDTH)
      lines[lines.length - 1] = `${last} ${text}`
    else lines.push((last === undefined ? first : rest) + text)
  }
  return lines
}

/** The mapping as one item of a list. */
export function listItem(data: Mapping, indent: string): string[] {
  return block(data, `${indent}  `).map((line, at) => (at === 0 ? `${indent}- ${line.trimStart()}` : line))
}
