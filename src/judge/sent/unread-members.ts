// A param may be a mapping, or a list of them. If the rules read it only by `member`, its other members go unchecked.
import type { Contract } from '../../contract/contract.js'
import { type Expression, paramsIn, within } from '../../contract/expression.js'
import { rulesOf, termsOf } from '../../contract/inputs.js'
import { isJson, itemsOf, type Params, type Value } from '../../model/value.js'
import { keysOfDocument } from '../values/documents.js'

/** Each by its path, as `param.member`. An empty member is no value. */
export function unreadMembers(contract: Contract, params: Params): string[] {
  return Object.entries(params).flatMap(([name, param]) => {
    const mappings = itemsOf(param).filter(isJson)
    const read = mappings.length > 0 ? pathsRead(contract, name) : []
    const unread = (value: Value, path: string): string[] => {
      if (value === null || value === '' || read.includes(path) || contract.accounts.notStored.includes(path))
        return []
      if (!read.some((one) => one.startsWith(`${path}.`))) return [path]
      return Object.entries(keysOfDocument(value) ?? {}).flatMap(([key, member]) =>
        unread(member, `${path}.${key}`),
      )
    }
    return read.length > 0 ? [...new Set(mappings.flatMap((mapping) => unread(mapping, name)))] : []
  })
}

/** The path that each use of a param takes into it. */
function pathsRead(contract: Contract, param: string): string[] {
  return rulesOf(contract).flatMap((rule) => {
    const list = 'count' in rule && rule.count.kind === 'each_item' ? rule.count.list : undefined
    const reads = (term: Expression): boolean =>
      term.is === 'item'
        ? (term.column ?? (list && paramsIn(list)[0])) === param
        : term.is === 'param' && term.name === param && term !== list
    return termsOf(rule)
      .flatMap(within)
      .filter(reads)
      .map(({ transforms = [] }) =>
        [param, ...transforms.flatMap((one) => (one.name === 'member' ? one.key : []))].join('.'),
      )
  })
}
