import { endOfString } from '../model/json-tokens.js'
import { orNothing } from '../model/or-nothing.js'
import { isValueName } from '../model/secret-names.js'

/** `names` say what the value is called: by its key, by its parent and key, and by a `name` beside it. */
export type MapLeaf = (names: readonly string[], value: string) => string

const TOKEN = /"|-?\d[\d.eE+-]*|[[\]{}]/g
const COLON = /\s*:/y
const LABEL_KEY = /(name|key|label|field|header|setting|path)$/i
const MAX_LABELS = 8
const MAX_LABEL_LENGTH = 200

/** An open object or array. An array has the key that it stands under. */
interface Frame {
  key: string
  readonly parentKey: string
  readonly labels: string[]
  readonly isArray: boolean
  items: number
}

/** Maps the strings and numbers of JSON text. Every other byte stays, so that numbers keep their digits. */
export function mapJsonLeaves(json: string, map: MapLeaf): string {
  const labels: string[][] = []
  // A name may follow its value, so a first walk collects the names.
  if (/val/i.test(json)) walk(json, labels, (_, value) => value)
  return walk(json, labels, map)
}

/** `labels` holds those of each object, in the order in which they open. */
function walk(json: string, labels: string[][], map: MapLeaf): string {
  const root: Frame = { key: '', parentKey: '', labels: [], isArray: false, items: 0 }
  const frames: Frame[] = []
  let objects = 0
  return replaceTokens(json, (token, inner, colon) => {
    const frame = frames.at(-1) ?? root
    if (token === '[') frames.push({ ...frame, labels: [], isArray: true, items: 0 })
    if (token === '{') frames.push({ ...root, parentKey: frame.key, labels: (labels[objects++] ??= []) })
    if (token === '}' || token === ']') frames.pop()
    if ('[]{}'.includes(token)) return token
    const value = inner === undefined ? token : unescapeJson(inner)
    if (colon) frame.key = value
    const mapped = map(colon ? [] : namesIn(frame, frames.at(-2), value), value)
    return mapped === value ? token : JSON.stringify(mapped) + (colon ?? '')
  })
}

/** Also notes the value, if it may be the name of another. */
function namesIn(frame: Frame, outer: Frame | undefined, value: string): string[] {
  const { key, parentKey, labels, isArray } = frame
  // A list of pairs, as of headers.
  const position = isArray && outer?.isArray ? frame.items++ : undefined
  const isLabel = isArray ? position === 0 : LABEL_KEY.test(key)
  const beside = (isArray ? position === 1 : isValueName(key)) ? [...labels] : []
  if (isLabel && labels.length < MAX_LABELS && value.length <= MAX_LABEL_LENGTH) labels.push(value)
  return [key, `${parentKey} ${key}`, ...beside]
}

/** `inner` is a string without its quotes, and `colon` follows a key. A torn string runs to the end. */
function replaceTokens(
  json: string,
  replace: (token: string, inner?: string, colon?: string) => string,
): string {
  const tokens = new RegExp(TOKEN)
  let [result, copied] = ['', 0]
  for (let found; (found = tokens.exec(json)); ) {
    let inner: string | undefined
    let colon: string | undefined
    if (found[0] === '"') {
      const end = endOfString(json, found.index)
      inner = json.slice(found.index + 1, json[end - 1] === '"' ? end - 1 : end)
      COLON.lastIndex = end
      colon = COLON.exec(json)?.[0]
      tokens.lastIndex = end + (colon?.length ?? 0)
    }
    const token = json.slice(found.index, tokens.lastIndex)
    const replaced = replace(token, inner, colon)
    if (replaced === token) continue
    result += json.slice(copied, found.index) + replaced
    copied = tokens.lastIndex
  }
  return result + json.slice(copied)
}

function unescapeJson(inner: string): string {
  return inner.includes('\\') ? (orNothing(() => JSON.parse(`"${inner}"`) as string) ?? inner) : inner
}
