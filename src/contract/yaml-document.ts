import { Composer, type CST, isAlias, isMap, isScalar, isSeq } from 'yaml'
import { Lexer, LineCounter, type Node, Parser, type Scalar, type YAMLMap } from 'yaml'
import { isPlainNumber } from '../model/decimal.js'
import { InputError } from '../model/errors.js'
import { refusePasted } from './yaml-pasted.js'
import { type YamlContent, YamlNode, type YamlPlace } from './yaml-node.js'

/** `values` and `characters` also bound what aliases expand to. */
export const YAML_LIMITS = { characters: 1_000_000, depth: 64, values: 100_000 }

const SYNTAX_HINT = 'Check the indentation, and put quotes around text that holds : # { [ or ${…}.'
const CORE_TAG = 'tag:yaml.org,2002:'

/**
 * Reads one YAML mapping. Only `true`, `false`, null and plainly printed numbers are anything but
 * text, so `007`, `no` and `2027-02-03` stay as typed. Check the result with `parseNode`.
 */
export function readYaml(text: string, file: string): YamlNode {
  if (text.length > YAML_LIMITS.characters) throw tooLarge(`${YAML_LIMITS.characters} characters`, file)
  const lines = new LineCounter()
  const lineAt = (offset: number): number => lines.linePos(offset).line
  const source = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false })
  const [document, second] = composer.compose(tokensOf(source, file, lines), true, source.length)
  if (document) refusePasted(source, file, document)
  if (second) {
    const place = { file, line: lineAt(second.range[0]) }
    throw new InputError('yaml-syntax', 'a second YAML document starts here', 'Keep one in a file.', place)
  }
  const error = document?.errors[0]
  if (error) {
    // The parser quotes the text that it stumbled on, which may be a secret.
    const problem = `not valid YAML: ${error.message.replace(/:\s.*|\n.*/s, '')}`
    throw new InputError('yaml-syntax', problem, SYNTAX_HINT, { file, line: lineAt(error.pos[0]) })
  }
  const place = { file, line: lineAt(document?.contents?.range[0] ?? 0), path: [] }
  const root = new TreeBuilder(lineAt).build(document?.contents, place)
  if (root.isMap) return root
  const problem = root.isSet ? 'the file is not a mapping of keys to values' : 'the file is empty'
  throw root.refusal('yaml-syntax', problem, 'Write one "key: value" on each line.')
}

/** Drives the parser by hand, to stop at a limit before anything recurses. */
function* tokensOf(source: string, file: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine)
  lines.addNewLine(0)
  let commas = 0
  for (const lexeme of new Lexer().lex(source)) {
    if (lexeme === ',' && ++commas > YAML_LIMITS.values)
      throw tooLarge(`${YAML_LIMITS.values} values`, file, lines.lineStarts.length)
    for (const token of parser.next(lexeme)) {
      yield token
      // Only the first error is reported, and building each further one would cost a stack trace.
      if (token.type === 'error') return
    }
    if (parser.stack.length > YAML_LIMITS.depth + 2) throw tooDeep(file, lines.lineStarts.length)
  }
  yield* parser.end()
}

function tooLarge(limit: string, file: string, line?: number): InputError {
  const hint = 'Make it smaller. An alias counts each time that it is used.'
  return new InputError('yaml-too-large', `the file holds more than ${limit}`, hint, { file, line })
}

function tooDeep(file: string, line: number): InputError {
  const problem = `values nest more than ${YAML_LIMITS.depth} deep`
  const hint = 'Flatten them, and check that no alias stands inside its own anchor.'
  return new InputError('yaml-too-deep', problem, hint, { file, line })
}

class TreeBuilder {
  readonly #lineAt: (offset: number) => number
  readonly #anchors = new Map<string, Node>()
  /** An alias keeps its first meaning when its anchor's name is used again later. */
  readonly #targets = new Map<Node, Node>()
  readonly #anchored = new Set<Node>()
  #values = 0
  #characters = 0

  constructor(lineAt: (offset: number) => number) {
    this.#lineAt = lineAt
  }

  build(source: unknown, place: YamlPlace): YamlNode {
    if (++this.#values > YAML_LIMITS.values)
      throw tooLarge(`${YAML_LIMITS.values} values`, place.file, place.line)
    if (place.path.length > YAML_LIMITS.depth) throw tooDeep(place.file, place.line)
    return new YamlNode(this.#contentOf(this.#resolve(source, place), place), place)
  }

  #resolve(source: unknown, place: YamlPlace): Node | undefined {
    if (isAlias(source)) {
      const target = this.#targets.get(source) ?? this.#anchors.get(source.source)
      if (!target)
        throw syntax(place, 'the alias has no anchor above it', 'Put quotes around text that starts with *.')
      this.#targets.set(source, target)
      return target
    }
    if (!isScalar(source) && !isMap(source) && !isSeq(source)) return undefined
    if (source.tag && !['str', 'map', 'seq'].some((tag) => source.tag === CORE_TAG + tag)) {
      throw syntax(place, 'YAML tags are not supported', 'Put quotes around text that starts with !.')
    }
    if (source.anchor && !this.#anchored.has(source)) {
      this.#anchored.add(source)
      this.#anchors.set(source.anchor, source)
    }
    return source
  }

  #contentOf(node: Node | undefined, place: YamlPlace): YamlContent {
    if (isMap(node)) return this.#mapping(node, place)
    if (isSeq(node)) return node.items.map((item, index) => this.build(item, this.#below(place, index, item)))
    return isScalar(node) ? scalarOf(node, this.#textOf(node, place)) : undefined
  }

  #textOf({ value }: Scalar, place: YamlPlace): string {
    const text = String(value)
    this.#characters += text.length
    if (this.#characters <= YAML_LIMITS.characters) return text
    throw tooLarge(`${YAML_LIMITS.characters} characters`, place.file, place.line)
  }

  #mapping(node: YAMLMap, place: YamlPlace): Map<string, YamlNode> {
    const own = new Map<string, YamlNode>()
    const merged: YamlNode[] = []
    for (const { key, value } of node.items) {
      if (!isScalar(key)) throw syntax(this.#below(place, '?', key), 'a key must be text', SYNTAX_HINT)
      const name = this.#textOf(key, place)
      const at = this.#below(place, name, key)
      const first = own.get(name)
      if (first)
        throw syntax(at, `the key is already set on line ${first.place.line}`, 'Keep one of the two.')
      if (name === '__proto__') throw syntax(at, 'this name is reserved', 'Use another name.')
      const child = this.build(value, at)
      if (name === '<<' && key.type === 'PLAIN') merged.push(...child.oneOrMore)
      else own.set(name, child)
    }
    for (const source of merged) {
      if (!source.isMap)
        throw syntax(source.place, 'only a mapping can be merged', 'Give << an alias of one.')
      for (const [name, child] of source.entries) if (!own.has(name)) own.set(name, child)
    }
    return own
  }

  #below(place: YamlPlace, step: string | number, source: unknown): YamlPlace {
    const offset = (source as Node | null)?.range?.[0]
    const line = offset === undefined ? place.line : this.#lineAt(offset)
    return { file: place.file, line, path: [...place.path, step] }
  }
}

function scalarOf(node: Scalar, text: string): YamlContent {
  if (node.type !== 'PLAIN' || node.tag) return text
  if (text === '') return undefined
  if (/^(~|null|Null|NULL)$/.test(text)) return null
  if (text === 'true' || text === 'false') return text === 'true'
  return isPlainNumber(text) ? { num: text } : text
}

function syntax(place: YamlPlace, problem: string, hint: string): InputError {
  return new YamlNode(undefined, place).refusal('yaml-syntax', problem, hint)
}
