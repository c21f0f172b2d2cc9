// The expressions that name something else in the contract: a rule's column, a list's item, or a question.
import { PLACE, type Source } from './expression.js'
import { type ExpressionSite, invalid } from './expression-site.js'
import type { YamlNode } from './yaml-node.js'

export function readSameAs(
  node: YamlNode,
  before: boolean,
  { scope, owner, allowsOptional, isInDocument }: ExpressionSite,
): Extract<Source, { is: 'same_as' }> {
  const [name, column] = splitColumn(node, 'NAME')
  if (allowsOptional && name !== owner?.name && scope.referToLater(node, name, column))
    return { is: 'same_as', rule: name, column, before, isLater: true }
  const rows = owner && (name === 'self' || name === owner.name) ? owner : scope.earlier(name, node)
  if (before && rows.change === 'added') {
    throw invalid(
      node,
      `the rows of "${rows.name}" are new, so they have no earlier value`,
      'Remove "before".',
    )
  }
  scope.mention(node, rows.table, column)
  const ofHolder = isInDocument && name === owner?.name
  return { is: 'same_as', rule: rows.name, column, before, ...(ofHolder && { ofHolder }) }
}

/** `lines.amount`, or `[lines.quantity, lines.price]` for the sum of their products. */
export function readTotal(node: YamlNode, position: ExpressionSite): Source {
  const [first, ...factors] = node.oneOrMore.map((one) => readSameAs(one, false, position))
  if (!first || first.rule === position.owner?.name || factors.some(({ rule }) => rule !== first.rule))
    throw invalid(node, 'a total is over the rows of one other rule', 'Name columns of that rule only.')
  return { ...first, totalBy: factors.map(({ column }) => column) }
}

export function readPer(node: YamlNode, column: string, { scope, owner }: ExpressionSite): string {
  if (owner?.count.kind !== 'each_row')
    throw invalid(node, 'there is no row to share this column with', 'Add count: {each: RULE}.')
  scope.mention(node, scope.find(owner.count.rule)?.table, column)
  return column
}

export function readItem(node: YamlNode, { scope, owner }: ExpressionSite): Source {
  const count = owner && scope.governingCount(owner.count)
  if (count?.kind !== 'each_item' && count?.kind !== 'each_row') {
    throw invalid(
      node,
      'there is no list to take an item from',
      'Add count: {each: {param: NAME}} or {each: RULE}.',
    )
  }
  if (node.text === undefined) return { is: 'item' }
  if (count.kind === 'each_row') scope.mention(node, scope.find(count.rule)?.table, node.text)
  else if (node.text === PLACE) {
    if (count.numberedFrom === undefined)
      throw invalid(node, 'the items of this list are not numbered', 'Add numbered_from: 1 to the count.')
  } else if (!count.beside?.includes(node.text)) {
    throw invalid(
      node,
      `no list "${node.text}" runs beside this one`,
      `Add beside: [${node.text}] to the count.`,
    )
  }
  return { is: 'item', column: node.text }
}

/** The question must still be listed, or deleting its entry would approve a draft without an answer. */
export function readQuestion(node: YamlNode, { scope }: ExpressionSite): Source {
  if (scope.questions.includes(node.text ?? '')) return { is: 'any' }
  const hint =
    'Write what the value must be in its place, or put the entry back under "open_questions" and accept it.'
  throw node.refusal('open-question', `the question "${node.text}" has no answer`, hint)
}

export function splitColumn(node: YamlNode, first: string): [string, string] {
  // A table's name may have dots, and so may the field of a read.
  const form = node.text?.startsWith('self.') ? /^(self)\.(.+)$/s : /^(.+)\.([^.]+)$/s
  const [, left, column] = form.exec(node.text ?? '') ?? []
  if (left && column) return [left, column]
  throw invalid(node, `"${node.text}" names no column`, `Write ${first}.COLUMN.`)
}
