import { itemsOf, textOf } from '../../../model/value.js'
import { spelling } from '../sent-values.js'
import type { KindParam, WriteKind } from '../write-kind.js'
import type { FieldBinding } from './bind-fields.js'
import type { Found } from './find-record.js'
import { isServerField, type SavePart } from './save-parts.js'

export interface PartAccounts {
  /** Params that must agree with another, each with the name of that other. */
  readonly ties: readonly { readonly name: string; readonly to: string; readonly prefix?: string }[]
  readonly notStored: readonly string[]
  readonly misses: readonly string[]
}

/** Where the values of FHIR resources go that no rule reads. `records` are in the order of the parts. */
export function partAccounts(
  kind: WriteKind,
  parts: readonly SavePart[],
  records: readonly (Found | undefined)[],
): PartAccounts {
  const each = parts.flatMap((part, at) => {
    const found = records[at]
    return found && part.resource ? [{ ...part, resource: part.resource, found }] : []
  })
  const bindings = each.flatMap(({ found }) => found.bindings)
  const isRead = ({ name }: KindParam): boolean => bindings.some(({ param }) => param.name === name)
  const unread = each.flatMap(({ params, resource }) =>
    params.flatMap(({ field, ...param }) =>
      field === undefined || isRead(param) ? [] : [{ ...param, field, type: resource.type }],
    ),
  )
  const ties = each.flatMap(({ resource: { type, links, url }, found }) => {
    const id = found.bindings.find(({ field }) => field === 'id')?.param
    const scope = bindings.filter(({ param }) => found.list.scope.includes(param.name))
    return [
      ...links.flatMap(({ param, to }) => {
        const target = parts[to]?.resource?.fullUrl
        return param && target ? [{ name: param.name, to: target.name }] : []
      }),
      ...(url && id ? [{ name: url.name, to: id.name, prefix: `${type}/` }] : []),
      // The search takes one entry's value, and would miss an entry that had another.
      ...found.bindings.flatMap(({ field, param }) => {
        const searched = scope.find((one) => one.field === field && isAlike(one.param, param))?.param
        return searched && searched.name !== param.name ? [{ name: param.name, to: searched.name }] : []
      }),
    ]
  })
  // Where a person named the 7 of `Patient/7`, the request's own field must follow that param.
  const wholes = records.flatMap((found) =>
    (found?.bindings ?? []).flatMap(({ param, expression }) => {
      const prefix = prefixOf(expression)
      return [...kind.params, ...kind.fixed]
        .filter(
          (other) => prefix !== undefined && !isRead(other) && isAlike(other, withPrefix(param, prefix)),
        )
        .map(({ name }) => ({ name, to: param.name, prefix }))
    }),
  )
  return {
    ties: [...ties, ...wholes],
    notStored: [
      ...each.flatMap(({ resource }) => resource.fullUrl ?? []),
      ...unread.filter(({ field }) => isServerField(field)),
    ].map(({ name }) => name),
    misses: unread
      .filter(({ field }) => field !== 'id' && !isServerField(field))
      .filter(({ name }) => !wholes.some((whole) => whole.name === name))
      .map(
        ({ type, field }) =>
          `partial: the save sent ${type}.${field}, and the search does not show that value there`,
      ),
  }
}

function prefixOf({ template }: FieldBinding['expression']): string | undefined {
  return Array.isArray(template) && template.length === 2 ? String(template[0]) : undefined
}

function withPrefix(param: KindParam, prefix: string): KindParam {
  return { ...param, values: param.values.map((value) => prefix + textOf(itemsOf(value)[0] ?? '')) }
}

function isAlike(a: KindParam, b: KindParam): boolean {
  return a.values.map(spelling).join() === b.values.map(spelling).join()
}
