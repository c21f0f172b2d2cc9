// PostgreSQL's ranges and arrays, whose parts are each kept as a column of their own type would keep them.
import type { Typed } from '../../model/schema.js'
import { type Kept, respelled, SAME } from './kept-finding.js'
import { parseTime } from './time.js'

type KeptPart = (stored: string, sent: string) => Kept | undefined

/** Null is no bound, or an array's NULL. */
type Part = string | null

interface Range {
  readonly brackets: string
  readonly bounds: readonly Part[]
}

const RANGE = /^([[(])("[^"\\]*"|[^",\\]*),("[^"\\]*"|[^",\\]*)([\])])$/
const ITEM = /\s*(?:"((?:[^"\\]|\\[^])*)"\s*|([^\s"\\{},][^"\\{},]*))(?:,(?!$)|$)/gy

export function keptRange(
  stored: string,
  sent: string,
  of: Typed | undefined,
  kept: KeptPart,
): Kept | undefined {
  const meant = rangeOf(sent.trim(), of)
  if (!meant) return respelled(true)
  // A range that holds no value is stored without its bounds.
  if (stored === 'empty') {
    const [from = null, to = null] = meant.bounds
    return from !== null && to !== null && meant.brackets !== '[]' && kept(from, to) ? respelled() : undefined
  }
  const held = rangeOf(stored, of)
  return held?.brackets === meant.brackets ? keptParts(held.bounds, meant.bounds, kept) : undefined
}

export function keptList(stored: string, sent: string, kept: KeptPart): Kept | undefined {
  const [held, meant] = [itemsOf(stored), itemsOf(sent.trim())]
  if (held && meant) return keptParts(held, meant, kept)
  return /^\s*[{[]/.test(sent) ? respelled(true) : undefined
}

function keptParts(stored: readonly Part[], sent: readonly Part[], kept: KeptPart): Kept | undefined {
  if (stored.length !== sent.length) return undefined
  const found = stored.map((one, at) => {
    const other = sent[at] ?? null
    return one === other ? SAME : one === null || other === null ? undefined : kept(one, other)
  })
  return found.includes(undefined) ? undefined : (found.find((one) => one !== SAME) ?? SAME)
}

/** A range of whole numbers or dates is given as the server keeps it, from its first value to the one past its last. */
function rangeOf(text: string, of: Typed | undefined): Range | undefined {
  const [, open, lower = '', upper = '', close] = RANGE.exec(text) ?? []
  if (!open) return undefined
  const [from = null, to = null] = [lower, upper].map((bound) => bound.replaceAll('"', '').trim() || null)
  if (of?.type !== 'integer' && of?.type !== 'date')
    return { brackets: `${from === null ? '(' : open}${to === null ? ')' : close}`, bounds: [from, to] }
  const first = from !== null && open === '(' ? successor(from) : from
  const end = to !== null && close === ']' ? successor(to) : to
  return first === undefined || end === undefined ? undefined : { brackets: '[)', bounds: [first, end] }
}

function successor(bound: string): string | undefined {
  if (/^-?(0|[1-9]\d*)$/.test(bound)) return String(BigInt(bound) + 1n)
  const day = parseTime(bound)
  return day?.dateOnly ? new Date(day.wall + 864e5).toISOString().slice(0, 10) : undefined
}

/** The items of an array with one dimension. */
function itemsOf(text: string): Part[] | undefined {
  if (!text.startsWith('{') || !text.endsWith('}')) return undefined
  const inside = text.slice(1, -1).trim()
  const items = [...inside.matchAll(ITEM)]
  if (items.reduce((length, [item]) => length + item.length, 0) < inside.length) return undefined
  return items.map(([, quoted, bare = '']) => {
    const word = bare.replace(/[ \t\r\n]+$/, '')
    return quoted?.replace(/\\([^])/g, '$1') ?? (/^null$/i.test(word) ? null : word)
  })
}
