import type { Count, RelatedRule } from './contract.js'
import { type Expression, type Selector, COLUMN_FORMS, VALUE_FORMS } from './expression.js'
import type { RelatedKeys } from './file-schema.js'
import { readCount } from './read-count.js'
import type { ExpressionSite } from './expression-site.js'
import { readSelector } from './read-expression.js'
import type { DeclaredRows, Declarations } from './scope.js'
import type { YamlNode } from './yaml-node.js'

/** What a link may lead to: an earlier rule's rows, or the actor. */
type End = Pick<DeclaredRows, 'anchor' | 'change'>

export function readRelated(node: YamlNode, keys: RelatedKeys, scope: Declarations): RelatedRule {
  scope.requireDatabase(node, 'a related rule')
  const { table, change, present } = keys
  scope.mention(node.get('table'), table)
  const name = keys.name ?? scope.defaultName(table)
  const count = readCount(node.get('count'), scope, table, change)
  const owner = { name, table, change, count }
  const link = readSelector(node.get('link'), { scope, owner, where: 'a link', forms: VALUE_FORMS }, table)
  const among = keys.among === undefined ? undefined : scope.earlier(keys.among, node.get('among'))
  if (among && (change !== 'none' || among.table !== table)) {
    const hint = 'Give this rule "change: none", and the table of that one.'
    throw node
      .get('among')
      .refusal('invalid-value', `it cannot select among the rows of "${among.name}"`, hint)
  }
  const leadsTo = (wanted: (end: End) => boolean): boolean =>
    among ? wanted(among) : linksTo(link, count, scope, wanted)

  // A precondition explains no row, so it may select by params alone.
  const isPrecondition = change === 'none' && count.kind === 'range' && count.min === 0
  // A job or a site's total has nothing to link by. An exact count keeps the rule from explaining anyone else's row.
  const owed = scope.governingCount(count)
  const isStandalone = keys.required && owed.kind === 'range' && owed.min === owed.max && owed.min > 0
  const isLinked = isStandalone || leadsTo(() => true)
  if (!isLinked && !isPrecondition) {
    const hint =
      'Link a column with {same_as: NAME.COLUMN} to an effect or an earlier rule, or with {is: actor}. For rows that nothing leads to, give an exact count and "required: true".'
    throw node
      .get('link')
      .refusal('unlinked-rule', "it leads neither to an effect's row nor to the actor", hint)
  }
  const actorOnly = !keys.required && !leadsTo((end) => end.anchor === 'effect')
  if (change === 'removed' && !isStandalone && !leadsTo((end) => end.change === 'removed')) {
    const hint = 'Link it to a record_deleted effect or a removed rule, or declare the removal as an effect.'
    throw node.get('change').refusal('unlinked-rule', 'a removal must be linked to a removed row', hint)
  }

  const position: ExpressionSite = {
    scope,
    owner,
    where: actorOnly ? 'a rule linked only to the actor' : `a rule with "change: ${change}"`,
    forms: [
      ...VALUE_FORMS,
      'clock',
      ...COLUMN_FORMS,
      ...(actorOnly ? [] : ['any' as const]),
      ...(change === 'changed' ? ['step' as const] : []),
    ],
    allowsOptional: true,
  }
  const columns = readSelector(node.get('columns'), position, table)
  if (isLinked) scope.declare({ ...owner, anchor: actorOnly ? 'actor' : 'effect' })
  return {
    name,
    table,
    change,
    link,
    columns,
    count,
    present,
    actorOnly,
    ...(keys.exists && { exists: true }),
    ...(among && { among: among.name }),
  }
}

function linksTo(
  link: Selector,
  ownCount: Count,
  scope: Declarations,
  wanted: (end: End) => boolean,
): boolean {
  const count = scope.governingCount(ownCount)
  const isWanted = (rule: string): boolean => {
    const rows = scope.find(rule)
    return rows !== undefined && wanted(rows)
  }
  const leads = (expression: Expression): boolean => {
    switch (expression.is) {
      case 'actor':
        return wanted({ anchor: 'actor', change: 'none' })
      case 'same_as':
        return isWanted(expression.rule)
      case 'item':
        return count.kind === 'each_row' && isWanted(count.rule)
      case 'lookup':
        return Object.values(expression.where).some(leads)
      case 'template':
        return expression.parts.some(leads)
      // One unlinked option would let in rows that have nothing to do with this write.
      case 'one_of':
        return expression.options.every(leads)
      default:
        return false
    }
  }
  return Object.values(link).some(leads)
}
