// Parts of a JSON document that mean something else than their paths say.
import { isJsonObject, toParam } from '../../model/json.js'
import { isList } from '../../model/value.js'
import {
  type Decoded,
  type Decoder,
  type Decoding,
  type Fields,
  isBelow,
  join,
  leavesAt,
  namesAt,
} from './decoding.js'

type Members = Record<string, unknown>
type Entry = readonly [key: string, value: unknown]

/** Every object and list that no list holds, outermost first. */
function branchesOf({ trees }: Fields): [path: string, data: Members | unknown[]][] {
  const branches: [string, Members | unknown[]][] = []
  const visit = (path: string, data: unknown): void => {
    if (Array.isArray(data) || isJsonObject(data)) branches.push([path, data])
    if (isJsonObject(data)) for (const [key, member] of Object.entries(data)) visit(join(path, key), member)
  }
  for (const [path, data] of trees) visit(path, data)
  return branches
}

/** Lists in which each item names what its value is for, and whose order says nothing. */
function keyedLists(kind: Decoding['kind'], entryOf: (item: Members) => Entry | undefined): Decoder {
  return (fields) =>
    branchesOf(fields).flatMap(([path, items]): Decoding[] => {
      if (!Array.isArray(items) || !isJsonObject(items[0]) || !entryOf(items[0])) return []
      const read = (): Decoded | undefined => {
        const entries = items.flatMap((item) => {
          const entry = isJsonObject(item) ? entryOf(item) : undefined
          return entry ? [entry] : []
        })
        const data = Object.fromEntries(entries)
        // Of two values for one key, the order does decide.
        const params = Object.keys(data).length === items.length ? leavesAt(path, data) : undefined
        return params && { replaces: namesAt(fields, path), params, tree: [path, data] }
      }
      const gives = (name: string): boolean =>
        isBelow(name, path) && !/^(\d+|\*)(\.|$)/.test(name.slice(join(path, '').length))
      return [{ kind, name: path, gives, read }]
    })
}

/** JSON Patch: `[{op: "replace", path: "/city", value: "Oslo"}]` gives `/city`, and a removal gives null. */
export const patches = keyedLists('patch', ({ op, path, ...rest }) => {
  if (typeof op !== 'string' || typeof path !== 'string') return undefined
  const [key, other] = Object.keys(rest)
  if (other !== undefined) return undefined
  const verb = op.toLowerCase()
  // In a list, `add` inserts and `remove` shifts, so there the operation is part of the name.
  const setsMember = !/\/(\d+|-)$/.test(path)
  if (key === undefined) return verb === 'remove' ? [setsMember ? path : `${verb} ${path}`, null] : undefined
  const isSet = verb === 'replace' || (verb === 'add' && setsMember && path.startsWith('/'))
  return [isSet && key === 'value' ? path : `${verb} ${path}`, rest[key]]
})

/** `fields: [{name: "city", value: "Oslo"}]` gives `fields.city`. */
export const pairs = keyedLists('pairs', ({ value, ...rest }) => {
  const [key, other] = Object.values(rest)
  const isPair = value !== undefined && other === undefined && typeof key === 'string' && /^[^\d*]/.test(key)
  return isPair ? [key, value] : undefined
})

/** An object, or a list of objects, as one value, whatever its keys. */
export const documents: Decoder = (fields) =>
  branchesOf(fields).flatMap(([path, data]): Decoding[] => {
    if (fields.trees.has(path)) return []
    const read = (): Decoded => ({
      replaces: namesAt(fields, path),
      params: Object.fromEntries([[path, toParam(data)]]),
    })
    return [{ kind: 'document', name: path, gives: (name) => name === path, read }]
  })

/** The arguments of a call, in a list of scalars: `params: [7, "Oslo"]` gives `params.0` and `params.1`. */
export const positions: Decoder = ({ params }) =>
  Object.entries(params).flatMap(([name, items]): Decoding[] => {
    if (!isList(items) || name.includes('*')) return []
    const read = (): Decoded => ({
      replaces: [name],
      params: Object.fromEntries(items.map((item, at) => [`${name}.${at}`, item])),
    })
    const gives = (other: string): boolean =>
      isBelow(other, name) && /^\d+$/.test(other.slice(name.length + 1))
    return [{ kind: 'positions', name, gives, read }]
  })
