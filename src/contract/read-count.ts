import type { ChangeKind } from '../model/observation.js'
import type { Count, OuterList } from './contract.js'
import { countSchema } from './expression-schema.js'
import { readExpression } from './read-expression.js'
import type { Declarations } from './scope.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'
import { parseNode } from './yaml-schema.js'

const invalid = refusalsWith('invalid-count')

export function exactly(count: number): Count {
  return { kind: 'range', min: count, max: count }
}

export function readCount(
  node: YamlNode,
  scope: Declarations,
  table: string | undefined,
  change: ChangeKind | 'none',
): Count {
  if (!node.isSet) return exactly(1)
  const keys = parseNode(node, countSchema)
  if (typeof keys === 'number') return exactly(keys)
  if (keys === 'all') {
    if (change !== 'added') return { kind: 'all' }
    throw invalid(
      node,
      '"all" counts rows that were there before, and these are new',
      'Give a number, a range or "each".',
    )
  }
  const isRangeForEach =
    change === 'none' && typeof keys.each === 'string' && (keys.exactly ?? keys.min ?? keys.max) !== undefined
  const forms = [
    keys.exactly,
    keys.min ?? keys.max,
    isRangeForEach ? undefined : keys.each,
    keys.with,
  ].filter((form) => form !== undefined)
  if (forms.length !== 1)
    throw invalid(node, 'a count takes exactly one form', 'Use one of exactly, min and max, each, with.')
  if (keys.once_per !== undefined && (keys.each ?? keys.with) !== undefined) {
    throw invalid(node, '"once_per" goes with a number or a range only', 'Remove it.')
  }
  const each = keys.each === undefined ? undefined : readEach(node.get('each'), scope)
  if (keys.lengths && !keys.under) throw invalid(node, '"lengths" goes with "under" only', 'Remove it.')
  if (each?.kind === 'each_item')
    return {
      ...each,
      ...(keys.beside && { beside: keys.beside }),
      ...(keys.in_order && { inOrder: true }),
      ...(keys.numbered_from !== undefined && { numberedFrom: keys.numbered_from }),
      ...(keys.under && { under: readUnder(node.get('under'), keys.under, keys.lengths, scope) }),
    }
  const misplaced = (['beside', 'in_order', 'numbered_from', 'under'] as const).find(
    (key) => keys[key] || keys[key] === 0,
  )
  if (misplaced) throw invalid(node, `"${misplaced}" goes with "each" over a param only`, 'Remove it.')
  if (each && !isRangeForEach) return each
  if (keys.with !== undefined) return readWith(node.get('with'), keys.with, scope, table)
  const min = keys.exactly ?? keys.min ?? 0
  const max = keys.exactly ?? keys.max
  if (max === undefined)
    throw invalid(node, 'a range needs "max"', 'Add the most rows that one write may move.')
  if (min > max) throw invalid(node, '"min" is above "max"', 'Swap them.')
  if (each?.kind === 'each_row') return { ...each, range: { min, max } }
  if (keys.once_per === undefined) return { kind: 'range', min, max }
  scope.mention(node.get('once_per'), table, keys.once_per)
  return { kind: 'range', min, max, oncePer: keys.once_per }
}

function readEach(node: YamlNode, scope: Declarations): Count {
  if (node.text !== undefined) return { kind: 'each_row', rule: scope.earlier(node.text, node).name }
  return { kind: 'each_item', list: readExpression(node, { scope, where: '"each"', forms: ['param'] }) }
}

function readUnder(
  node: YamlNode,
  text: string,
  lengths: string | undefined,
  scope: Declarations,
): OuterList {
  const [, rule, column] = /^([^.]+)\.(.+)$/s.exec(text) ?? []
  if (!rule || !column) throw invalid(node, '"under" names a rule and its column', 'Write NAME.COLUMN.')
  const outer = scope.earlier(rule, node)
  if (outer.count.kind !== 'each_item')
    throw invalid(node, `"${rule}" does not count the items of a list`, 'Name the rule of the outer list.')
  scope.mention(node, outer.table, column)
  return { rule, column, lengths }
}

function readWith(node: YamlNode, name: string, scope: Declarations, table: string | undefined): Count {
  const other = scope.earlier(name, node)
  if (other.table !== table) {
    throw invalid(node, `"${name}" is on another table`, 'Rules that share a count must share a table.')
  }
  if (other.count.kind === 'with') {
    throw invalid(node, `"${name}" has no count of its own`, `Write {with: ${other.count.rule}}.`)
  }
  return { kind: 'with', rule: name }
}
