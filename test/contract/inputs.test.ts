import { expect, test } from 'vitest'
import { checkMentions, namedTables } from '../../src/contract/check-mentions.js'
import { requiredParams, requireInputs, usesActor } from '../../src/contract/inputs.js'
import { FULL, parse, thrownBy } from './support.js'

const contract = parse(FULL)
const params = { ref: null, skus: [], state: 'open' }

test('params with no default, and pinned ones, are required', () => {
  expect(requiredParams(contract)).toEqual(['ref', 'skus', 'state'])
  expect(() => requireInputs(contract, params, '7')).not.toThrow()
  expect(thrownBy(() => requireInputs(contract, { Ref: 'a', state: 'open' }, '7'))).toMatchObject({
    code: 'param-missing',
    text: expect.stringMatching(/"ref", "skus".*Is "Ref" meant/),
  })
})

test('the actor is required by "is: actor", and not by excuses', () => {
  expect(thrownBy(() => requireInputs(contract, params)).code).toBe('actor-missing')
  expect(usesActor(parse(FULL.replace('{is: actor}', '7')))).toBe(false)
})

const schema = {
  orders: ['id', 'ref', 'clerk_id', 'shop_id', 'made', 'token'],
  shops: ['id', 'code', 'sold', 'touched'],
  lines: ['order_id', 'sku'],
  staff: ['id', 'seen'],
  log: [],
  sessions: [],
  tags: [],
}
const tablesOf = (columnsByTable) =>
  Object.entries(columnsByTable).map(([name, columns]) => ({
    name,
    columns: columns.map((name) => ({ name })),
  }))

test('a contract that fits the schema passes', () => {
  expect(() => checkMentions(contract, tablesOf(schema))).not.toThrow()
  expect(namedTables(contract)).toEqual(['lines', 'orders', 'shops'])
})

test.each(Object.keys(schema))('a renamed table %s is refused with its nearest name', (table) => {
  const { [table]: columns, ...others } = schema
  const { code, line, text } = thrownBy(() =>
    checkMentions(contract, tablesOf({ ...others, [`${table}2`]: columns })),
  )
  expect(code).toBe('unknown-table')
  expect(text).toContain(`Did you mean "${table}2"?`)
  expect(FULL.split('\n')[line - 1]).toContain(table)
})

test.each(Object.entries(schema).flatMap(([table, columns]) => columns.map((column) => [table, column])))(
  'a renamed column %s.%s is refused on a line that names it',
  (table, column) => {
    const renamed = { ...schema, [table]: schema[table].map((name) => (name === column ? `${name}2` : name)) }
    const { code, line, text } = thrownBy(() => checkMentions(contract, tablesOf(renamed)))
    expect(code).toBe('unknown-column')
    expect(text).toContain(`Did you mean "${column}2"?`)
    expect(FULL.split('\n')[line - 1]).toContain(column)
  },
)
