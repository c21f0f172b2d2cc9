import { isJsonObject } from '../model/json.js'
import { cell } from '../model/value.js'
import type { DraftRule } from './draft.js'
import type { Proposal } from './proposal.js'
import type { WriteKind } from './write-kind.js'

/**
 * A field that some saves left out, and whose column then stood still, lands if it is sent and otherwise moves nothing.
 * An optional column with a default would also let the app blank it.
 */
export function withIfSent(
  kind: WriteKind,
  proposal: Proposal,
): Proposal & { readonly ifSent: readonly string[] } {
  const rules = [...proposal.effects, ...proposal.related]
  const columnsOf = ({ keys }: DraftRule): [string, unknown][] =>
    Object.entries(isJsonObject(keys.columns) ? keys.columns : {})
  const text = JSON.stringify(rules.map(({ keys }) => keys))
  const ifSent = kind.params.flatMap(({ name: own, unsentIn = [] }) => {
    const name = cell(proposal.params, own)
    const optional = rules
      .flatMap(columnsOf)
      .filter(([, term]) => isJsonObject(term) && term.param === name && term.optional)
    const uses = text.split(`"param":${JSON.stringify(name)}`).length - 1
    return name !== undefined && unsentIn.length > 0 && uses > 0 && optional.length === uses ? [name] : []
  })
  const converted = (rule: DraftRule): DraftRule => {
    const columns = columnsOf(rule).map(([column, term]) =>
      isJsonObject(term) && ifSent.includes(term.param as string)
        ? [column, { ...term, optional: undefined, default: undefined, if_sent: true }]
        : [column, term],
    )
    return columns.length > 0
      ? { ...rule, keys: { ...rule.keys, columns: Object.fromEntries(columns) } }
      : rule
  }
  return {
    ...proposal,
    effects: proposal.effects.map(converted),
    related: proposal.related.map(converted),
    ifSent,
  }
}
