import { isList, type Params } from '../model/value.js'
import type { MovedRow } from './write-evidence.js'

/** How much of one write is kept. */
export interface Bounds {
  readonly rows: number
  readonly valueChars: number
  /** Of all its rows as JSON, and again of all that it sent. */
  readonly chars: number
}

/** For a confirmed write. Blind review shows this much of any write, so that the amount gives no verdict away. */
export const BRIEF: Bounds = { rows: 50, valueChars: 2000, chars: 64 * 1024 }
export const FULL: Bounds = { rows: 5000, valueChars: 1024 * 1024, chars: 4 * 1024 * 1024 }

/** The rows that fit, in their order. Those that the check objects to are the last to go. */
export function rowsWithin(rows: readonly MovedRow[], bounds: Bounds): readonly MovedRow[] {
  const isFine = ({ finding }: MovedRow): number =>
    Number(finding?.status !== 'wrong' && finding?.status !== 'stray')
  let room = bounds.chars
  const kept = new Set(
    rows
      .toSorted((a, b) => isFine(a) - isFine(b))
      .slice(0, bounds.rows)
      .filter((row) => room === Infinity || (room -= JSON.stringify(row).length) >= 0),
  )
  return kept.size === rows.length ? rows : rows.filter((row) => kept.has(row))
}

/** What does not fit is replaced by an ellipsis. */
export function paramsWithin(params: Params, bounds: Bounds): Params {
  let room = bounds.chars
  const kept = Object.entries(params).flatMap(([name, param]) => {
    const value =
      isList(param) && param.length > bounds.rows ? [...param.slice(0, bounds.rows - 1), '…'] : param
    if (room < 0) return []
    room -= name.length + JSON.stringify(value).length
    return [room < 0 ? (['…', '…'] as const) : ([name, value] as const)]
  })
  return Object.fromEntries(kept)
}
