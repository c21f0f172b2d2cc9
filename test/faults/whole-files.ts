import { expect } from 'vitest'

export const isDraft = (path) => /(^|\/)\.(?!gitignore$|\w+\.schema\.json$)/.test(path)

const lineCount = (text) => text.split('\n').length

/** `like` is the file of a run that was not disturbed, for the formats that have no end of their own. */
export function expectWhole(path, text, like) {
  // These are only renamed or added to. A kill may leave one that is still empty.
  if (/\.earlier-\d+$|\.gitignore$/.test(path)) return
  if (path.endsWith('.json')) expect(() => JSON.parse(text), path).not.toThrow()
  else if (path.endsWith('.jsonl')) {
    const lines = text.split('\n')
    expect(lines.pop(), path).toBe('')
    for (const line of lines) expect(() => JSON.parse(line), path).not.toThrow()
  } else if (path.endsWith('.xml')) expect(text, path).toMatch(/<\/testsuites>\s*$/)
  else if (path.endsWith('.html')) expect(text, path).toMatch(/<\/html>\s*$/)
  else if (path.endsWith('.salt')) expect(text, path).toMatch(/^\w{64}\n$/)
  else if (!path.endsWith('.used')) expect(lineCount(text), path).toBe(lineCount(like))
}
