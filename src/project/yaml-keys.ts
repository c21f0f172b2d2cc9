import { isMap, isNode, isScalar, isSeq, Lexer, parseDocument } from 'yaml'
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
    const end = lineEnd((pair.value ?? pair.key).range[1])
    const kept = lines && withCommentsOf(text.slice(start, end), lines)?.replace(/^(?=.)/gm, indent)
    return text.slice(0, start) + (kept?.replaceAll('\n', eol) ?? lines) + text.slice(end)
  }
  if (lines === '') return text
  const end = /^\.\.\.\s*$/m.exec(text)?.index ?? text.length
  return text.slice(0, end).trimEnd() + eol + eol + lines + text.slice(end)
}

/** The new lines, in which each part that stays is as it was written. Undefined if the old ones have no comment. */
function withCommentsOf(old: string, lines: string): string | undefined {
  if (![...new Lexer().lex(old)].some((token) => token.startsWith('#'))) return undefined
  const read = (text: string) => parseDocument(text.replaceAll('\r\n', '\n'), { schema: 'failsafe' })
  const [before, after] = [read(old), read(lines)]
  const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)
  const merge = (was: unknown, now: unknown): void => {
    if (!isNode(was) || !isNode(now)) return
    Object.assign(now, { comment: was.comment, commentBefore: was.commentBefore })
    if (isSeq(was) && isSeq(now)) {
      now.flow = was.flow
      now.items = now.items.map((item) => was.items.find((one) => isSame(one, item)) ?? item)
    } else if (isMap(was) && isMap(now)) {
      now.flow = was.flow
      for (const pair of now.items) {
        const earlier = was.items.find(({ key }) => isSame(key, pair.key))
        merge(earlier?.key, pair.key)
        merge(earlier?.value, pair.value)
      }
    }
  }
  merge(before.contents, after.contents)
  after.comment = before.comment
  return after.toString({ lineWidth: 0, flowCollectionPadding: false })
}
