import { isIntended } from '../../../judge/values/compare.js'
import { jsonOf } from '../../../model/json.js'
import { cell, isJson, isList, type Param, type Row, textOf, type Value } from '../../../model/value.js'
import { isIdentifier, looksLikeId, spelling } from '../sent-values.js'
import type { KindParam } from '../write-kind.js'
import { isServerField, type SavePart, type PartParam } from './save-parts.js'

/** A field that holds a param's value, in every recording. */
export interface FieldBinding {
  readonly field: string
  readonly param: KindParam
  readonly expression: Readonly<Record<string, unknown>>
}

const TRANSFORMS: readonly (readonly [name: string, apply: (text: string) => string])[] = [
  ['trim', (text) => text.trim()],
  ['lower', (text) => text.toLowerCase()],
  ['upper', (text) => text.toUpperCase()],
]

function wordsOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, '')
}

function isLike(field: string, name: string): boolean {
  const [a, b] = [wordsOf(field), wordsOf(name)]
  return a === b || (Math.min(a.length, b.length) > 2 && (a.includes(b) || b.includes(a)))
}

export function isProse({ values }: KindParam): boolean {
  return values.some((value) => typeof value === 'string' && value.trim() !== '' && !isIdentifier(value))
}

/** Where each param's value stands in the records, which are those of the recordings from `first` on. */
export function bindFields(records: readonly Row[], params: readonly PartParam[], first = 0): FieldBinding[] {
  const valuesOf = ({ values }: KindParam): readonly Param[] => values.slice(first, first + records.length)
  const spelled = (param: KindParam): string => valuesOf(param).map(spelling).join()
  const options = params.map((param) => {
    const values = valuesOf(param)
    const fields = param.field === undefined ? Object.keys(records[0] ?? {}) : [param.field]
    const found = fields
      .filter((field) => !isServerField(field))
      .flatMap((field) => {
        const expression = expressionFor(
          records.map((record) => cell(record, field)),
          values,
          param,
        )
        return expression ? [{ field, param, expression }] : []
      })
    if (param.field !== undefined) return found[0]
    if (param.after !== undefined) return segmentBinding(param, found)
    const sentAs =
      param.carrier && 'name' in param.carrier ? param.carrier.name.replace(/\.\d+\b/g, '.*') : undefined
    const named =
      found.find(({ field }) => field === sentAs) ??
      found.find(({ field }) => wordsOf(field) === wordsOf(param.name)) ??
      found.find(({ field }) => isLike(field, param.name))
    const isShared = params.some(
      (other) => other !== param && other.after === undefined && spelled(other) === spelled(param),
    )
    // A value that two params share, or as slight as `1` or `true`, says nothing of where it went.
    const isSlight = values.every((value) => /^\[("(.?|true|false)"|null)?\]$/.test(spelling(value)))
    const others = found.filter(({ field }) => field !== 'id')
    return (
      named ??
      (isShared || (isSlight && param.carrier?.from !== 'segment') ? undefined : (others[0] ?? found[0]))
    )
  })
  const bindings = options.filter((binding) => binding !== undefined)
  return bindings.filter(({ field }, at) => bindings.findIndex((other) => other.field === field) === at)
}

/** A segment is an id or a name of the record, or of what the word before it stands for. */
function segmentBinding(param: KindParam, found: readonly FieldBinding[]): FieldBinding | undefined {
  const owner = (param.after ?? '').replace(/s$/, '')
  const named = found.find(({ field }) => isLike(field, owner))
  const isValue = new Set(param.values).size > 1 || looksLikeId(String(param.values[0]))
  return isValue ? (named ?? found.find(({ field }) => field === 'id') ?? found[0]) : undefined
}

function expressionFor(
  stored: readonly (Value | undefined)[],
  sent: readonly Param[],
  { name: param, field }: PartParam,
): FieldBinding['expression'] | undefined {
  const isPlaced = field !== undefined
  const holds = (intend: (value: Value) => Value): boolean =>
    sent.every(
      (value, at) =>
        // FHIR leaves out what has no value.
        (isPlaced && value === null && stored[at] === undefined) ||
        isIntended(stored[at], intend(isList(value) ? { json: jsonOf(value) } : value), 'field'),
    )
  if (holds((value) => value)) return { param }
  for (const [transform, apply] of TRANSFORMS) {
    if (holds((value) => (typeof value === 'string' ? apply(value) : value))) return { param, transform }
  }
  // The only item of a list is sent by its position, and read with the list.
  if (holds((value) => ({ json: jsonOf([value]) })) && stored.every(isJson)) {
    const isText = sent.every((value) => typeof value === 'string')
    return { template: isText ? ['["', { param, transform: 'json_text' }, '"]'] : ['[', { param }, ']'] }
  }
  const prefix = typeof stored[0] === 'string' ? /^[A-Za-z]+\//.exec(stored[0])?.[0] : undefined
  return prefix && holds((value) => prefix + textOf(value ?? ''))
    ? { template: [prefix, { param }] }
    : undefined
}

/** The fields that hold a value which every save sent, each with that value. */
export function pinnedFields(
  records: readonly Row[],
  { constants }: SavePart,
  bound: readonly string[],
): [string, string][] {
  const free = Object.keys(records[0] ?? {}).filter((field) => field !== 'id' && !bound.includes(field))
  return free.flatMap((field): [string, string][] => {
    const placed = constants.find((constant) => constant.field === field)?.value ?? null
    if (placed !== null && !isServerField(field))
      return [[field, isList(placed) ? jsonOf(placed) : textOf(placed)]]
    const sent = constants.find(({ name, value, field: own }) => {
      if (own !== undefined) return false
      if (value === null || isList(value) || name === '' || /^(key|nonce)$|idempoten/i.test(name))
        return false
      const isNamed = isLike(field, name.replace(/\.\d+/g, ''))
      const stands = records.every((record) => isIntended(cell(record, field), value, 'field'))
      return stands && (isNamed || /^\D{3,}$/.test(textOf(value).replace(/^(true|false)$/, '')))
    })
    return sent ? [[field, textOf(sent.value as NonNullable<Value>)]] : []
  })
}
