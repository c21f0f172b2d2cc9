import { cell, isList, type Param, type Params } from '../model/value.js'
import { looksRandom, wordsOf } from '../model/secret-names.js'
import type { Placeholder } from './bundle.js'
import { holdsSecret } from './credentials.js'
import { type Field, fieldsOf, lastPart, type RequestParts, textsOf } from './request-fields.js'

/** A value this long is not in two fields by chance. */
const DISTINCT_LENGTH = 8
const IDEMPOTENCY_NAME = /idempoten|dedup/
const PERHAPS_IDEMPOTENCY_NAME = /^(key|nonce|uuid|guid|(client )?(request|mutation|submission) (id|key))$/

export interface BoundPlaceholders {
  /** For each request, in order. */
  readonly placeholders: readonly Placeholder[][]
  /** The params that only a field's name gave, with their recorded values. */
  readonly named: Params
  readonly fresh: readonly string[]
  readonly warnings: readonly string[]
}

/** Binds each field to the declared param whose value it holds, or else to a param of its own name. */
export function bindPlaceholders(requests: readonly RequestParts[], declared: Params): BoundPlaceholders {
  const named = new Map<string, Param>()
  const fresh = new Set<string>()
  const warnings = new Set<string>()
  const placeholders = requests.map((request) => {
    const fields = fieldsOf(request).filter(({ value }) => !holdsSecret(value))
    const byValue = bindByValue(fields, declared)
    const nameFor = (field: Field): string | undefined => {
      const short = lastPart(field.field)
      const isShared = fields.some(
        (other) => other.in === 'body' && other !== field && lastPart(other.field) === short,
      )
      const choices = [
        ...(isShared ? [] : [short]),
        ...(field.in === 'body' ? [field.field] : []),
        `${field.in}.${field.field}`,
      ]
      const isFree = (name: string): boolean =>
        cell(declared, name) === undefined && sameText(named.get(name) ?? field.value, field.value)
      return choices.find(isFree)
    }
    return fields.flatMap((field): Placeholder[] => {
      const own = byValue.get(field)
      const param = own?.param ?? (field.in === 'path' ? undefined : nameFor(field))
      if (param === undefined) return []
      if (!own) named.set(param, field.value)
      const keyness = idempotencyKeyness(field)
      if (keyness === 'sure') fresh.add(param)
      if (keyness === 'perhaps') {
        warnings.add(
          `the field "${field.field}" keeps its recorded value; if it is an idempotency key, give each replay a new "${param}"`,
        )
      }
      return [{ in: field.in, field: field.field, param, ...own }]
    })
  })
  return { placeholders, named: Object.fromEntries(named), fresh: [...fresh], warnings: [...warnings] }
}

/** Forms send a typed line break as CR LF. */
export function sameText(a: Param, b: Param): boolean {
  const spell = (param: Param): string =>
    JSON.stringify(textsOf(param).map((text) => text.replaceAll('\r\n', '\n')))
  return spell(a) === spell(b)
}

function bindByValue(
  fields: readonly Field[],
  declared: Params,
): Map<Field, Pick<Placeholder, 'param' | 'prefix'>> {
  const bound = new Map<Field, Pick<Placeholder, 'param' | 'prefix'>>()
  const params = Object.entries(declared)
  for (const [param, value] of params) {
    const text = textsOf(value).join()
    const holding = fields.filter(
      (field) => sameText(field.value, value) || prefixOf(field, value) !== undefined,
    )
    const isAlone = !params.some(([other, its]) => other !== param && sameText(its, value))
    const namesakes = holding.filter(({ field }) => lastPart(field) === param || field === param)
    const isPlain = text !== '' && isAlone && (holding.length === 1 || text.length >= DISTINCT_LENGTH)
    for (const field of isPlain ? holding : namesakes) {
      const prefix = prefixOf(field, value)
      bound.set(field, { param, ...(prefix && { prefix }) })
    }
  }
  return bound
}

/** A FHIR reference holds an id after its resource type. */
function prefixOf({ value: held }: Field, value: Param): string | undefined {
  if (typeof held !== 'string' || isList(value)) return undefined
  const [, prefix, id] = /^([A-Z][A-Za-z]+\/)(.+)$/.exec(held) ?? []
  return id === textsOf(value)[0] ? prefix : undefined
}

function idempotencyKeyness({ in: place, field, value }: Field): 'sure' | 'perhaps' | undefined {
  if (typeof value !== 'string' || value === '' || place === 'path') return undefined
  const name = wordsOf(lastPart(field)).join(' ')
  if (IDEMPOTENCY_NAME.test(name)) return 'sure'
  if (!PERHAPS_IDEMPOTENCY_NAME.test(name)) return undefined
  // A `uuid`, or a `key` inside an object, may as well say which record to change.
  return looksRandom(value) && !name.endsWith('uid') && lastPart(field) === field ? 'sure' : 'perhaps'
}
