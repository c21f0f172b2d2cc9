import { expect, test } from 'vitest'
import { ANY_EFFECT, DATABASE, FULL, ORDER, parse, REST, refusal, withRules } from './support.js'

const linked = 'table: t, link: {order_id: {same_as: order.id}}'
const mine = 'name: me, table: staff, change: changed, link: {id: {is: actor}}'

test('a full contract becomes the model', () => {
  expect(parse(FULL)).toMatchObject({
    database: {
      connection: { url: 'postgres://reader@db/shop', passwordEnv: 'SHOP_PASSWORD' },
      method: 'auto',
      allowTables: [
        { table: 'log', mode: 'append_only' },
        { table: 'sessions', mode: 'skip' },
      ],
      ignoreCounters: ['tags'],
      maxRows: 2000,
      settleS: 1,
      settleAttempts: 1,
      recheckAfterS: 3,
    },
    related: [
      { name: 'lines', count: { kind: 'each_item' }, columns: { sku: { is: 'item' } }, actorOnly: false },
      { name: 'shops', count: { kind: 'range', min: 1, max: 1, oncePer: 'code' } },
    ],
    learned: {
      excuses: [{ actorColumns: ['id'] }, { rule: 'shops', shapes: { touched: 'clock' } }],
      approvedAt: '2027-02-03T09:00:00Z',
    },
  })
})

test('a chain of links ends at an effect or at the actor', () => {
  const { related } = parse(
    withRules(
      mine,
      'table: t, change: added, link: {u: {same_as: me.id}}',
      'table: t, change: added, link: {u: {same_as: me.id}, o: {same_as: order.id}}',
      'table: t, change: changed, link: {id: {lookup: s.id, where: {o: {same_as: order.id}}}}',
      'name: each, table: t, change: added, count: {each: order}, link: {o: {item: id}}',
      'table: t, change: changed, count: {with: each}, link: {o: {template: "#{item}"}}',
    ),
  )
  expect(related.map(({ actorOnly }) => actorOnly)).toEqual([true, true, false, false, false, false])
})

test('a removal may follow a removed row, through other removals', () => {
  const { related } = parse(`${DATABASE}effects: [{kind: record_deleted, table: a, match: {id: 1}}]
frame:
  related:
    - {table: b, change: removed, count: all, link: {a_id: {same_as: a.id}}}
    - {table: c, change: removed, count: {each: b}, link: {b_id: {item}}}`)
  expect(related.map(({ count }) => count)).toEqual([{ kind: 'all' }, { kind: 'each_row', rule: 'b' }])
})

test.each([
  [['table: t, change: added, link: {a: {param: p}}'], 'leads neither'],
  [['table: t, change: added, link: {a: {same_as: self.b}}'], 'leads neither'],
  [['table: t, change: added, link: {a: {one_of: [{same_as: order.id}, 5]}}'], 'leads neither'],
  [['table: t, change: added, count: {each: {param: p}}, link: {a: {item}}'], 'leads neither'],
  [['table: t, change: added, link: {a: {same_as: me.id}}', mine], 'define "me" above'],
  [['table: t, change: added, link: {a: {is: any}}'], 'cannot stand in a link'],
  [['table: t, change: added, link: {a: {is: clock}}'], 'cannot stand in a link'],
  [[`${linked}, change: added, columns: {n: {step: 1}}`], 'changed row'],
  [[`${linked}, change: removed`], 'linked to a removed row'],
  [['table: t, change: removed, link: {u: {is: actor}}'], 'linked to a removed row'],
  [[`${mine}, columns: {a: {is: any}}`], 'linked only to the actor'],
  [[`${linked}, change: added, count: {with: order}`], 'another table'],
  [[`${linked}, change: added, count: {each: nobody}`], 'no earlier effect or rule'],
  [
    [
      `${linked}, change: added`,
      `${linked}, change: changed, count: {with: t}`,
      `${linked}, change: none, count: {with: t_2}`,
    ],
    'no count of its own',
  ],
])('the rules %j are refused', (rules, words) => {
  expect(refusal(withRules(...rules)).text).toContain(words)
})

test.each([
  ['table: staff, columns: [seen]', 'table: staff, columns: ["*"]', 'no wildcard'],
  [
    'change: changed, relation: actor_row',
    'change: removed, relation: actor_row',
    '"removed" is not supported',
  ],
  [', actor_column: id', '', 'which column holds the actor'],
  ['rule: shops', 'rule: lines', 'no related rule on "shops"'],
  ['shapes: {touched', 'shapes: {other', 'not among the excused columns'],
  [', reason: rewritten at each request', '', 'needs a reason'],
  ['recheck_after_s: 3', 'profile: openemr', '"profile" is not supported'],
  ['recheck_after_s: 3', 'dialect: mysql', 'not to mysql'],
  ['recheck_after_s: 3', 'read: {url: other.db}', 'another database'],
  ['recheck_after_s: 3', 'views: {orders: ""}', 'no surface'],
])('changing %j to %j is refused on that line', (from, to, words) => {
  const line = FULL.slice(0, FULL.indexOf(from)).split('\n').length
  expect(refusal(FULL.replace(from, to))).toMatchObject({ line, text: expect.stringContaining(words) })
})

test.each([
  [
    `${REST}${ANY_EFFECT}frame: {related: [{table: t, change: added, link: {u: {is: actor}}}]}`,
    'needs a database',
  ],
  [`${REST}${ANY_EFFECT}frame: {database: {dialect: sqlite}}`, 'names no database'],
  [
    `${REST}${ANY_EFFECT}frame: {side_records: [{surface: x, link_field: a, of_surface: "", of_field: b}]}`,
    'no surface "x"',
  ],
  [`${DATABASE}${ORDER}frame: {ignore_fields: [a]}`, 'ignore_columns'],
])('%j is refused', (text, words) => {
  expect(refusal(text).text).toContain(words)
})
