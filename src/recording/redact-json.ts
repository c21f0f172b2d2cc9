/** `names` say what the value is called: by its key, by its parent and key, and by a `name` beside it. */
export type MapLeaf = (names: readonly string[], value: string) => string

/** A string need not close: a torn one would else be searched again from each quote inside it. */
const TOKEN = /"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?|-?\d[\d.eE+-]*|[{}]/gs

interface Frame {
  key: string
  label: string
}

/** Maps the strings and numbers of JSON text. Every other byte stays, so that numbers keep their digits. */
export function mapJsonLeaves(json: string, map: MapLeaf): string {
  const frames: Frame[] = []
  return json.replace(TOKEN, (token, inner: string | undefined, colon: string | undefined) => {
    if (token === '{') frames.push({ key: '', label: '' })
    if (token === '}') frames.pop()
    if (token === '{' || token === '}') return token
    const frame = frames.at(-1) ?? { key: '', label: '' }
    const value = inner === undefined ? token : unescapeJson(inner)
    if (colon) frame.key = value
    else if (frame.key === 'name' || frame.key === 'key') frame.label = value
    const names = [frame.key, `${frames.at(-2)?.key ?? ''} ${frame.key}`]
    const mapped = map(colon ? [] : frame.key === 'value' ? [...names, frame.label] : names, value)
    return mapped === value ? token : JSON.stringify(mapped) + (colon ?? '')
  })
}

function unescapeJson(inner: string): string {
  try {
    return inner.includes('\\') ? (JSON.parse(`"${inner}"`) as string) : inner
  } catch {
    return inner
  }
}
