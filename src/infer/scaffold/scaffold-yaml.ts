// How generated files are laid out. The `yaml` package spells the text; this file only chooses each node's style.
import { Document, isCollection, isPair, isScalar, type Pair, visit } from 'yaml'
import { isJsonObject } from '../../model/json.js'
import { printable } from '../../render/terminal.js'

const WIDTH = 110
const PLAIN = /^[A-Za-z_][\w.-]*$/
/** Keys whose values map columns or params to expressions, where text is a literal. */
const SELECTORS =
  /^(match|link|columns|where|requires|with|map|search_params|document|pinned|open_questions)$/
/** Keys under which text is a literal. */
const LITERALS = /^(literal|one_of|template|contains|pattern|like|agree|default|ellipsis|value)$/
/** The library leaves these as they are, and an editor would hide them or break the line at them. */
const INVISIBLE = /[\u007f-\u00a0\u2028\u2029\ufeff\ufffe\uffff\p{Bidi_Control}]/gu

/** The data with `${` spelled so that a contract does not take it for a variable. */
export function withoutVariables<T>(data: T): T {
  if (typeof data === 'string') return data.replaceAll('${', () => '$${') as T
  if (Array.isArray(data)) return data.map(withoutVariables) as T
  if (!isJsonObject(data)) return data
  const entries = Object.entries(data).filter(([, value]) => value !== undefined)
  return Object.fromEntries(entries.map(([key, value]) => [key, withoutVariables(value)])) as T
}

/** The data as lines of YAML. The outer `blockDepth` levels are blocks, and a deeper collection takes one line if it fits. */
export function yamlLines(data: unknown, indent = '', blockDepth = 1): string[] {
  const document = new Document(data, { aliasDuplicateObjects: false })
  const keyOf = (pair: Pair): string => String(isScalar(pair.key) ? pair.key.value : '')
  visit(document, {
    Scalar(role, scalar, ancestors) {
      const [own = '', outer = ''] = ancestors.filter(isPair).map(keyOf).reverse()
      const isLiteral = role !== 'key' && (LITERALS.test(own) || SELECTORS.test(outer))
      if (typeof scalar.value === 'string' && (isLiteral || !PLAIN.test(scalar.value)))
        scalar.type = 'QUOTE_DOUBLE'
    },
    Collection(_, collection, ancestors) {
      const outer = ancestors.filter(isCollection)
      const parent = ancestors.at(-1)
      const start = indent.length + 2 * outer.length + (isPair(parent) ? keyOf(parent).length : 0)
      const fits = (): boolean => start + JSON.stringify(collection).length <= WIDTH
      // People edit these files by the line, so a column's term keeps to one however long it is.
      const isTerm = ancestors
        .filter(isPair)
        .slice(0, -1)
        .some((pair) => SELECTORS.test(keyOf(pair)))
      collection.flow =
        outer.length >= blockDepth && (blockDepth === 0 || isTerm || outer.some(({ flow }) => flow) || fits())
    },
  })
  return document
    .toString({
      lineWidth: 0,
      flowCollectionPadding: false,
      doubleQuotedAsJSON: true,
      singleQuote: false,
    })
    .replace(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .split('\n')
    .slice(0, -1)
    .map((line) => indent + line)
}

/** The text as comment lines. `lead` starts the first, and the others are indented past it. */
export function commentLines(text: string, indent = '', lead = ''): string[] {
  const lines: string[] = []
  for (const word of printable(text).split(' ').filter(Boolean)) {
    const last = lines.at(-1)
    if (last !== undefined && last.length + 1 + word.length <= WIDTH)
      lines[lines.length - 1] = `${last} ${word}`
    else lines.push(`${indent}# ${last === undefined ? lead : ' '.repeat(lead.length)}${word}`)
  }
  return lines
}
