import type { Others } from './contract.js'
import type { OthersKeys } from './file-schema.js'
import type { Declarations } from './scope.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'

const invalid = refusalsWith('invalid-frame')

export function readOthers(node: YamlNode, keys: OthersKeys, scope: Declarations): Others {
  if (!scope.hasDatabase)
    throw invalid(
      node,
      "other writers are told by a database's transactions",
      'Add frame.database, or remove it.',
    )
  const authors = keys.authors.map((text, at) => {
    const [item, dot] = [node.get('authors').get(at), text.lastIndexOf('.')]
    if (dot < 1)
      throw invalid(item, 'an author is a column of a table', 'Write TABLE.COLUMN, such as audit.user_id.')
    const author = { table: text.slice(0, dot), column: text.slice(dot + 1) }
    scope.mention(item, author.table, author.column)
    return author
  })
  for (const [at, { table, change, columns }] of keys.background.entries()) {
    const item = node.get('background').get(at)
    if ((change === 'changed') !== columns.length > 0) {
      const problem = change === 'changed' ? 'a change needs its columns' : `a row is ${change} whole`
      throw invalid(item, problem, 'Give "columns" with change: changed, and only there.')
    }
    for (const column of [undefined, ...columns]) scope.mention(item, table, column)
  }
  const systemAccounts = keys.system_accounts.map(String)
  return {
    ...(keys.strict && { isStrict: true }),
    authors,
    ...(systemAccounts.length > 0 && { systemAccounts }),
    background: keys.background,
  }
}
