// A file has several keys for "this row may move too". Here each becomes a related rule or an allowance.
import { cell } from '../model/value.js'
import type { Allowance } from './allowance.js'
import type { RelatedRule } from './contract.js'
import type { Excuse } from './learned.js'
import type { LeftOut, SideRecord } from './read-frame.js'
import type { Declarations } from './scope.js'

export function sideRecordRule(side: SideRecord, scope: Declarations): RelatedRule {
  return {
    name: scope.defaultName(side.surface),
    table: side.surface,
    change: 'added',
    link: { [side.linkField]: { is: 'item' } },
    columns: {},
    count: { kind: 'each_new_row', of: side.ofSurface, field: side.ofField, times: side.count },
    present: false,
    actorOnly: false,
  }
}

export function excuseRule(excuse: Excuse): Allowance {
  const { table, columns, shapes, actorColumns, relation, change } = excuse
  const owner = relation === 'target' ? "the write's" : "the actor's"
  const free = columns.filter((column) => !cell(shapes, column) && !actorColumns.includes(column))
  const unchecked = free.map((column) => `${table}.${column} may take any value in ${owner} own row`)
  return { ...excuse, moves: [change], unchecked }
}

export function leftOutRules(leftOut: LeftOut): Allowance[] {
  return [
    ...leftOut.allowTables.map(
      ({ table, mode, reason }): Allowance => ({
        table,
        relation: 'any_row',
        moves: mode === 'skip' ? ['added', 'changed', 'removed', 'counter'] : ['added', 'counter'],
        unchecked: [
          mode === 'skip' ? `the table ${table} is left out (${reason})` : `any row may be added to ${table}`,
        ],
      }),
    ),
    ...Object.entries(leftOut.ignoreColumns).map(
      ([table, columns]): Allowance => ({
        table,
        relation: 'any_row',
        moves: ['added', 'changed'],
        columns,
        unchecked: columns.map((column) => `${table}.${column} is left out`),
      }),
    ),
    ...Object.entries(leftOut.newRowFields).map(
      ([table, columns]): Allowance => ({
        table,
        relation: 'claimed_row',
        moves: ['added'],
        columns,
        unchecked: columns.map((column) => `${table}.${column} may take any value in a new row`),
      }),
    ),
    ...leftOut.ignoreCounters.map(
      (table): Allowance => ({
        table,
        relation: 'any_row',
        moves: ['counter'],
        unchecked: [`the id counter of ${table} may skip`],
      }),
    ),
  ]
}
