// What forms and queries do for lack of lists and flags.
import { groupBy } from '../../model/collections.js'
import { isList, itemsOf, type Param, type Value } from '../../model/value.js'
import type { Decoded, Decoder, Decoding } from './decoding.js'

const NUMBERED = /^(\D+)(\d+)(\D.*)?$/s
const [ON, OFF] = [/^(on|yes|y|true|t|1)$/i, /^(off|no|n|false|f|0|)$/i]
const MAX_CELLS = 1_000_000

/** A ticked box is sent beside a hidden field of its name, which holds what an unticked one means. */
function checked(param: Param): Value | undefined {
  const values = itemsOf(param).filter((value) => typeof value === 'string')
  const [on, off] = [values.filter((text) => ON.test(text)), values.filter((text) => OFF.test(text))]
  return on.length < 2 && off.length < 2 && on.length + off.length === itemsOf(param).length
    ? (on[0] ?? off[0])
    : undefined
}

/** `public=0&public=1` gives `public?` as 1, and `public=0` gives it as 0. */
export const checkboxes: Decoder = ({ params }) =>
  Object.entries(params).flatMap(([name, param]): Decoding[] => {
    const value = checked(param)
    if (value === undefined) return []
    const read = (): Decoded => ({ replaces: [name], params: { [`${name}?`]: value } })
    return [{ kind: 'checkbox', name, gives: (other) => other === `${name}?`, read }]
  })

/** `ids=4,7` and `ids=in.(4,7)` give the list `ids.*`. So does a list whose first, hidden item is empty. */
export const itemLists: Decoder = ({ params }) =>
  Object.entries(params).flatMap(([name, param]): Decoding[] => {
    const read = (): Decoded | undefined => {
      const items = itemsIn(param)
      return items && { replaces: [name], params: { [`${name}.*`]: items } }
    }
    return [{ kind: 'items', name, gives: (other) => other === `${name}.*`, read }]
  })

function itemsIn(param: Param): readonly Value[] | undefined {
  if (isList(param)) return param[0] === '' ? param.slice(1) : undefined
  if (typeof param !== 'string') return undefined
  const text = /^in\.\(([^"]*)\)$/.exec(param)?.[1] ?? param
  return text === '' ? [] : text.split(',').map((item) => item.trim())
}

/**
 * `lines-0-sku` and `lines-1-sku` give the list `lines-*-sku`, and likewise `lines[0][sku]` or `sku_0`. A row that was
 * left empty is no item, and one that lacks a field holds null, so that the lists stay in step.
 */
export const numberedRows: Decoder = ({ params, trees }) => {
  if (trees.has('')) return []
  const cells = Object.entries(params).flatMap(([name, param]) => {
    const [, prefix, number = '', rest = ''] = NUMBERED.exec(name) ?? []
    return prefix === undefined
      ? []
      : [{ name, prefix, number, rest, value: isList(param) ? checked(param) : param }]
  })
  return [...groupBy(cells, ({ prefix }) => prefix)].map(([prefix, own]): Decoding => {
    const read = (): Decoded | undefined => {
      const rows = [...groupBy(own, ({ number }) => number).values()]
        .filter((row) => row.some(({ value }) => value !== ''))
        .map((row) => new Map(row.map(({ rest, value }) => [rest, value])))
      const keys = [...new Set(own.map(({ rest }) => rest))]
      if (own.some(({ value }) => value === undefined) || keys.length * rows.length > MAX_CELLS)
        return undefined
      const lists = keys.map((key) => [`${prefix}*${key}`, rows.map((row) => row.get(key) ?? null)])
      return { replaces: own.map(({ name }) => name), params: Object.fromEntries(lists) }
    }
    return { kind: 'rows', name: prefix, gives: (name) => name.startsWith(`${prefix}*`), read }
  })
}
