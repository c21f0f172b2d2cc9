import { cell, isList, type Param, textOf } from '../../../model/value.js'
import type { Demonstration } from '../find-save.js'
import { spelling } from '../sent-values.js'
import type { KindParam, WriteKind } from '../write-kind.js'

/** Of a value in a FHIR resource: the field path under which a server must store it. */
interface Placed {
  readonly field?: string
}

export type PartParam = KindParam & Placed

/** A reference to the entry whose `fullUrl` it repeats. The server replaces it with that resource's id. */
export interface BundleLink {
  readonly field: string
  /** The position of that entry. */
  readonly to: number
  readonly param: KindParam | undefined
}

/** What a save sends for one record. A FHIR Bundle has a part for each entry, and any other save has one. */
export interface SavePart {
  readonly params: readonly PartParam[]
  readonly constants: readonly (WriteKind['constants'][number] & Placed)[]
  /** The request is known. */
  readonly isSent: boolean
  readonly resource?: {
    readonly type: string
    /** It replaces a resource that the server had. */
    readonly isUpdate: boolean
    readonly links: readonly BundleLink[]
    /** Of an entry of a Bundle. */
    readonly fullUrl: KindParam | undefined
    readonly url: KindParam | undefined
  }
}

export function partsOf(demonstrations: readonly Demonstration[], kind: WriteKind): SavePart[] {
  const sent = (name: string): (Param | undefined)[] =>
    demonstrations.map(({ save }) => cell(save?.request.body, name))
  const text = (name: string): string | undefined => {
    const [value = null] = sent(name)
    return value === null || isList(value) ? undefined : textOf(value)
  }
  const whole = { params: kind.params, constants: kind.constants, isSent: kind.path !== undefined }
  if (text('resourceType') === undefined) return [whole]
  const isBundle = text('resourceType') === 'Bundle' && /^(transaction|batch)$/.test(text('type') ?? '')
  const entries: string[] = []
  while (isBundle && text(`entry.${entries.length}.request.method`)) entries.push(`entry.${entries.length}.`)

  const bodyName = ({ carrier }: KindParam): string | undefined =>
    carrier?.from === 'body' ? carrier.name : undefined
  const paramAt = (name: string): KindParam | undefined =>
    kind.params.find((param) => bodyName(param) === name)
  const spelled = (name: string): string => sent(name).map(spelling).join()
  const names = Object.keys(demonstrations[0]?.save?.request.body ?? {})
  const isReplaced = demonstrations.every(
    ({ save }) => save?.request.method === 'PUT' && save.exchange.status !== 201,
  )

  return (isBundle ? entries : ['']).map((entry) => {
    const prefix = isBundle ? `${entry}resource.` : ''
    const fieldOf = (name: string): string => fieldPath(name.slice(prefix.length), sent(name).some(isList))
    const links = names
      .filter((name) => name.startsWith(prefix) && name.endsWith('.reference') && !name.includes('*'))
      .map((name) => ({
        field: fieldOf(name),
        to: entries.findIndex((other) => spelled(`${other}fullUrl`) === spelled(name)),
        param: paramAt(name),
      }))
      .filter(({ to }) => to >= 0)
    const isOwn = (name: string): boolean =>
      name.startsWith(prefix) &&
      name !== `${prefix}resourceType` &&
      !links.some(({ field }) => field === fieldOf(name))
    const params = kind.params.flatMap((param): PartParam[] => {
      const name = bodyName(param)
      if (name === undefined) return [param]
      if (isOwn(name)) return [{ ...param, field: fieldOf(name) }]
      // A value that a person named may stand in several entries, and has only one carrier.
      return param.declared ? [param] : []
    })
    const constants = kind.constants
      .filter(({ name }) => names.includes(name) && isOwn(name))
      .map((constant) => ({ ...constant, field: fieldOf(constant.name) }))
    const resource = {
      type: text(`${prefix}resourceType`) ?? '',
      isUpdate: isBundle ? text(`${entry}request.method`) === 'PUT' : isReplaced,
      links,
      fullUrl: isBundle ? paramAt(`${entry}fullUrl`) : undefined,
      url: isBundle ? paramAt(`${entry}request.url`) : undefined,
    }
    return { params, constants, isSent: true, resource }
  })
}

/** `name.1.given` as `name[1].given[*]`. A field path takes the first item unless it says otherwise. */
function fieldPath(name: string, isWholeList: boolean): string {
  const path = name.replace(/\.(\d+)(?=\.|$)/g, (_, at: string) => (at === '0' ? '' : `[${at}]`))
  return isWholeList ? `${path}[*]` : path
}

/** What a server sets itself, whatever was sent. */
export function isServerField(field: string): boolean {
  return /^meta\.(versionId|lastUpdated|source)$/.test(field)
}
