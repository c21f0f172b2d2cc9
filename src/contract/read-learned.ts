import type { RelatedRule } from './contract.js'
import type { Excuse, Learned } from './learned.js'
import type { ExcuseKeys, LearnedKeys } from './learned-schema.js'
import { suggest } from './nearest-name.js'
import type { Declarations } from './scope.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'

const invalid = refusalsWith('invalid-excuse')

export function readLearned(
  node: YamlNode,
  keys: LearnedKeys,
  related: readonly RelatedRule[],
  scope: Declarations,
): Learned {
  scope.requireDatabase(node, 'a learned excuse')
  return {
    excuses: keys.excuses.map((excuse, index) =>
      readExcuse(node.get('excuses').get(index), excuse, related, scope),
    ),
    proposalSha256: keys.proposal_sha256,
    approvedBy: keys.approved_by,
    approvedAt: keys.approved_at,
  }
}

function readExcuse(
  node: YamlNode,
  keys: ExcuseKeys,
  related: readonly RelatedRule[],
  scope: Declarations,
): Excuse {
  const { table, columns, change, relation, rule, shapes } = keys
  const actorNodes = [...node.get('actor_column').oneOrMore, ...node.get('actor_columns').items]
  const columnNodes = [...node.get('columns').items, ...actorNodes]
  const wildcard = [node.get('table'), ...columnNodes].find(({ text }) => text?.includes('*'))
  if (wildcard) throw invalid(wildcard, 'an excuse takes no wildcard', 'Name the table and each column.')
  if (relation === 'actor_row' && actorNodes.length === 0) {
    throw invalid(
      node.get('relation'),
      'actor_row does not say which column holds the actor',
      'Add actor_column or actor_columns.',
    )
  }
  if (relation === 'target' && actorNodes.length > 0) {
    throw invalid(
      node.get('relation'),
      'a target excuse takes no actor column',
      'Remove it, or use "relation: actor_row".',
    )
  }
  if (rule !== undefined) {
    if (relation !== 'target')
      throw invalid(node.get('rule'), 'it goes with "relation: target" only', 'Remove it.')
    const names = related.filter((candidate) => candidate.table === table).map(({ name }) => name)
    if (!names.includes(rule))
      throw invalid(
        node.get('rule'),
        `no related rule on "${table}" is named "${rule}"`,
        suggest(rule, names),
      )
  }
  const stray = Object.keys(shapes).find((column) => !columns.includes(column))
  if (stray !== undefined)
    throw invalid(node.get('shapes'), `"${stray}" is not among the excused columns`, suggest(stray, columns))

  scope.mention(node.get('table'), table)
  for (const column of columnNodes) scope.mention(column, table, column.text)
  const actorColumns = [...new Set(actorNodes.flatMap(({ text }) => text ?? []))]
  return { table, columns, change, relation, actorColumns, rule, shapes, maxRows: keys.max_rows ?? undefined }
}
