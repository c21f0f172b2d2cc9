import { isJsonObject } from '../../model/json.js'
import { lengthsName } from '../../model/request.js'
import type { Table } from '../../model/schema.js'
import { itemsOf } from '../../model/value.js'
import type { DatabaseDraft, DraftRule } from './draft.js'
import type { KindParam, WriteKind } from './write-kind.js'

/** A list's rows that refer to another list's fit under any of those. This says under which one each belongs. */
export function withNestedLists(
  draft: DatabaseDraft,
  kind: WriteKind,
  tables: readonly Table[],
): DatabaseDraft {
  const [params, misses] = [{ ...draft.params }, [...draft.misses]]
  const listOf = ({ keys: { count } }: DraftRule): KindParam | undefined => {
    const each = isJsonObject(count) && isJsonObject(count.each) ? count.each.param : undefined
    return kind.params.find(({ name }) => each !== undefined && draft.params[name] === each)
  }
  const rules = [...draft.effects, ...draft.related]
  const lists = rules.flatMap((rule) => {
    const [list, [key, other] = []] = [listOf(rule), tables.find(({ name }) => name === rule.keys.table)?.key]
    return list && key && !other ? [{ rule, list, under: `${String(rule.keys.name)}.${key}` }] : []
  })
  const nested = (rule: DraftRule): DraftRule => {
    const { match, link, columns, count, name } = rule.keys
    const terms = [match, link, columns].flatMap((selector) =>
      isJsonObject(selector) ? Object.values(selector) : [],
    )
    const [inner, outer] = [
      listOf(rule),
      lists.find(({ under }) => terms.some((term) => isJsonObject(term) && term.same_as === under)),
    ]
    if (!inner || !outer || rules.indexOf(outer.rule) >= rules.indexOf(rule) || !isJsonObject(count))
      return rule
    const lengths = kind.fixed.find((one) => divides(one, inner, outer.list))
    if (lengths) params[lengths.name] = lengths.name
    else if (sizesOf(inner) !== sizesOf(outer.list)) {
      misses.push(
        `nothing that was sent says under which row of ${String(outer.rule.keys.name)} each row of ${String(name)} belongs`,
      )
      return rule
    }
    const under = { under: outer.under, ...(lengths && { lengths: lengths.name }) }
    return { ...rule, keys: { ...rule.keys, count: { ...count, ...under } } }
  }
  return { ...draft, effects: draft.effects.map(nested), related: draft.related.map(nested), params, misses }
}

/** Whether the param has a length for each item of the outer list, and the inner list is one of that array's. */
function divides(lengths: KindParam, inner: KindParam, outer: KindParam): boolean {
  const parts = fieldOf(inner).split('.')
  const isOfInner = parts.some((_, at) => lengthsName(parts.slice(0, at + 1).join('.')) === fieldOf(lengths))
  const depthOf = (param: KindParam): number => fieldOf(param).split('*').length
  return isOfInner && depthOf(lengths) === depthOf(outer) && sizesOf(lengths) === sizesOf(outer)
}

function fieldOf({ carrier }: KindParam): string {
  return carrier && 'name' in carrier ? carrier.name : ''
}

function sizesOf({ values }: KindParam): string {
  return values.map((value) => itemsOf(value).length).join()
}
