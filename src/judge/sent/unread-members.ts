// A param may be a mapping, or a list of them. If the rules read it only by `member`, its other members go unchecked.
import type { Contract } from '../../contract/contract.js'
import { type Expression, paramsIn, within } from '../../contract/expression.js'
import { rulesOf, termsOf } from '../../contract/inputs.js'
import { isJson, itemsOf, type Params } from '../../model/value.js'
import { keysOfDocument } from '../values/documents.js'

/** Each as `param.member`. An empty member is no value. */
export function unreadMembers(contract: Contract, params: Params): string[] {
  return Object.entries(params).flatMap(([name, param]) => {
    const mappings = itemsOf(param).filter(isJson)
    const read = mappings.length > 0 ? membersRead(contract, name) : []
    if (read.length === 0 || read.includes(undefined)) return []
    const sent = mappings.flatMap((mapping) => Object.entries(keysOfDocument(mapping) ?? {}))
    const unread = sent.filter(([key, value]) => value !== null && value !== '' && !read.includes(key))
    return [...new Set(unread.map(([key]) => `${name}.${key}`))].filter(
      (path) => ![name, path].some((one) => contract.accounts.notStored.includes(one)),
    )
  })
}

/** The member that each use of a param takes. Undefined stands for the whole of it. */
function membersRead(contract: Contract, param: string): (string | undefined)[] {
  return rulesOf(contract).flatMap((rule) => {
    const list = 'count' in rule && rule.count.kind === 'each_item' ? rule.count.list : undefined
    const reads = (term: Expression): boolean =>
      term.is === 'item'
        ? (term.column ?? (list && paramsIn(list)[0])) === param
        : term.is === 'param' && term.name === param && term !== list
    return termsOf(rule)
      .flatMap(within)
      .filter(reads)
      .map(({ transforms: [first] = [] }) => (first?.name === 'member' ? first.key : undefined))
  })
}
