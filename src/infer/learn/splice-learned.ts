import {
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  type Pair,
  parseDocument,
  type YAMLMap,
} from 'yaml'
import { plainYaml } from './proposal-yaml.js'

/** The contract's text with one key of `frame` set. Every character outside that block stays as it is. */
export function spliceLearned(text: string, value: object, key: 'learned' | 'others' = 'learned'): string {
  const root = parseDocument(text, { schema: 'failsafe' }).contents
  if (!isMap(root)) return text
  const frame = pairOf(root, 'frame')?.value
  return isMap(frame) ? setKey(text, frame, key, value) : setKey(text, root, 'frame', { [key]: value })
}

function pairOf(map: YAMLMap, key: string): Pair | undefined {
  return map.items.find((pair) => isScalar(pair.key) && pair.key.value === key)
}

function setKey(text: string, map: YAMLMap, key: string, value: object): string {
  const newline = text.includes('\r\n') ? '\r\n' : '\n'
  const old = pairOf(map, key)
  const last = map.items.at(-1)
  const start = old ? startOf(old.key) : last ? endOf(text, last) : startOf(map) + 1
  const end = old ? endOf(text, old) : start
  const first = startOf(map.items[0]?.key ?? map)
  const indent = ' '.repeat(text.slice(text.lastIndexOf('\n', first) + 1, first).length)
  const lines = [...new Lexer().lex(text.slice(start, end))].filter((token) => token.startsWith('#'))
  // A JSON file stays JSON.
  if (map.flow) lines.push(`${JSON.stringify(key)}: ${JSON.stringify(value)}`)
  else
    lines.push(
      ...plainYaml({ [key]: value })
        .trimEnd()
        .split('\n'),
    )
  const block = lines.map((line) => line.trimEnd()).join(newline + indent)
  // After a key with no value, a comment starts right at the end.
  if (old) return text.slice(0, start) + block + text.slice(end).replace(/^#/, ' #')
  if (map.flow) return `${text.slice(0, start)}${last ? ', ' : ''}${block}${text.slice(start)}`
  const lineEnd = start + text.slice(start).search(/\r?\n|$/)
  return text.slice(0, lineEnd) + newline + indent + block + text.slice(lineEnd)
}

export function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0
}

/** The end of the last value. A block's own range runs on over the comments that follow it. */
export function endOf(text: string, node: unknown): number {
  if (isPair(node)) return endOf(text, node.value ?? node.key)
  if (isCollection(node) && !node.flow) return endOf(text, node.items.at(-1))
  const end = (isNode(node) && node.range?.[1]) || 0
  return text.slice(0, end).replace(/\r?\n$/, '').length
}
