import { orNothing } from '../../model/or-nothing.js'
import type { Params } from '../../model/value.js'
import { jsonFields } from '../json-fields.js'

/** The fields of a body or of a query. */
export interface Fields {
  readonly params: Params
  /** The parsed documents among them, by the name under which their leaves stand. A JSON body's is empty. */
  readonly trees: ReadonlyMap<string, unknown>
}

/** Another way to read some fields. It says all that they say, so it may stand in their place. */
export interface Decoding {
  readonly kind:
    | 'json'
    | 'xml'
    | 'graphql'
    | 'patch'
    | 'pairs'
    | 'document'
    | 'rows'
    | 'checkbox'
    | 'items'
    | 'positions'
  /** The field, or the part that the names of the fields share. */
  readonly name: string
  /** Whether a field of that name may come of it, in this request or in one that sends more. */
  gives(name: string): boolean
  read(): Decoded | undefined
}

export interface Decoded {
  readonly replaces: readonly string[]
  readonly params: Params
  /** The document whose leaves `params` lists, with their common name. */
  readonly tree?: readonly [name: string, data: unknown]
}

export type Decoder = (fields: Fields) => Decoding[]

export function join(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`
}

export function isBelow(name: string, path: string): boolean {
  return path === '' || name.startsWith(`${path}.`)
}

/** The field of that name, and those inside it. */
export function namesAt({ params }: Fields, path: string): string[] {
  return Object.keys(params).filter((name) => name === path || isBelow(name, path))
}

/** The leaves of a document, named from `path` on. Undefined if it is too large, or has two values for one name. */
export function leavesAt(path: string, data: unknown): Params | undefined {
  const found = orNothing(() => jsonFields(data, path))
  return found?.isAmbiguous ? undefined : found?.fields
}
