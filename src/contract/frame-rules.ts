// A file has several keys for "this row may move too". Here each becomes a related rule or an allowance.
import { cell } from '../model/value.js'
import type { Allowance, OpenAllowance } from './allowance.js'
import type { RelatedRule } from './contract.js'
import type { Excuse } from './learned.js'
import type { LeftOut, SideRecord } from './read-frame.js'
import type { Declarations } from './scope.js'

type ColumnRule = Pick<OpenAllowance, 'relation' | 'moves'>

const FREE_IN_NEW_ROW = 'may take any value in a new row'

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

export function leftOutRules(keys: LeftOut): Allowance[] {
  return [
    ...keys.allowTables.map(({ table, mode, reason }) =>
      mode === 'skip'
        ? anyRow(
            table,
            ['added', 'changed', 'removed', 'counter'],
            `the table ${table} is left out (${reason})`,
          )
        : anyRow(table, ['added', 'counter'], `any row may be added to ${table}`),
    ),
    ...byColumn(keys.ignoreColumns, { relation: 'any_row', moves: ['added', 'changed'] }, 'is left out'),
    ...byColumn(keys.newRowFields, { relation: 'claimed_row', moves: ['added'] }, FREE_IN_NEW_ROW),
    ...keys.ignoreCounters.map((table) => anyRow(table, ['counter'], `the id counter of ${table} may skip`)),
  ]
}

function anyRow(table: string, moves: Allowance['moves'], unchecked: string): Allowance {
  return { table, relation: 'any_row', moves, unchecked: [unchecked] }
}

function byColumn(tables: LeftOut['ignoreColumns'], rule: ColumnRule, words: string): Allowance[] {
  return Object.entries(tables).map(([table, columns]) => {
    return { ...rule, table, columns, unchecked: columns.map((column) => `${table}.${column} ${words}`) }
  })
}
