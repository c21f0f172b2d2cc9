import { isMap, isScalar, parseDocument } from 'yaml'
import { yamlLines } from '../infer/scaffold/scaffold-yaml.js'

/** The text with one top-level key set, or removed. All else stays as its author laid it out. */
export function withKey(text: string, key: string, data: unknown, blockDepth = 1): string {
  const document = parseDocument(text, { schema: 'failsafe' })
  const root = document.contents
  if (!isMap(root)) throw new Error('the file is not a mapping')
  if (root.flow) {
    root.flow = false
    return withKey(document.toString({ lineWidth: 0 }), key, data, blockDepth)
  }
  const eol = text.includes('\r\n') ? '\r\n' : '\n'
  const indent = /[ ]*$/.exec(text.slice(0, root.range[0]))?.[0] ?? ''
  const lines = data === undefined ? '' : yamlLines({ [key]: data }, indent, blockDepth).join(eol) + eol
  const pair = root.items.find((one) => isScalar(one.key) && one.key.value === key)
  const lineEnd = (offset: number): number => text.indexOf('\n', offset - 1) + 1 || text.length
  if (pair) {
    const start = pair.key.range[0] - indent.length
    return text.slice(0, start) + lines + text.slice(lineEnd((pair.value ?? pair.key).range[1]))
  }
  if (lines === '') return text
  const end = /^\.\.\.\s*$/m.exec(text)?.index ?? text.length
  return text.slice(0, end).trimEnd() + eol + eol + lines + text.slice(end)
}
