import { expect, test } from 'vitest'
import { ANY_EFFECT, DATABASE, FULL, ORDER, parse, refusal, REST, saying, withRules } from './support.js'

const SURFACES = `verifier: {kind: surfaces, surfaces: {list: {kind: rest, base_url: "http://127.0.0.1:1"}}}\n${ANY_EFFECT}`
const DIGEST = `sha256:${'0'.repeat(64)}`
const learnedFrame = (excuses) =>
  `frame: {learned: {excuses: [${excuses}], proposal_sha256: "${DIGEST}", approved_by: me, approved_at: now}}`
const EVERY_MOVE = ['added', 'changed', 'removed', 'counter']
const linked = 'table: t, link: {order_id: {same_as: order.id}}'
const mine = 'name: me, table: staff, change: changed, link: {id: {is: actor}}'

test('a full contract becomes the model', () => {
  expect(parse(FULL)).toMatchObject({
    database: {
      connection: { url: 'postgres://reader@db/shop', passwordEnv: 'SHOP_PASSWORD' },
      method: 'auto',
      maxRows: 2000,
      settleS: 1,
      settleAttempts: 1,
      recheckAfterS: 3,
    },
    allowances: expect.arrayContaining(
      [
        { table: 'log', moves: ['added', 'counter'] },
        { table: 'sessions', moves: EVERY_MOVE },
        { table: 'tags', moves: ['counter'] },
      ].map((rule) => expect.objectContaining(rule)),
    ),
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
      'table: t, change: added, link: {o: {lookup: s.id, where: {a: b, o: {same_as: order.id}}}}',
      'table: t, change: added, link: {o: {one_of: [{same_as: order.id}, {same_as: order.ref}]}}',
      'table: t, change: added, link: {o: {one_of: [{same_as: order.id}, {is: actor}]}}',
      'table: t, change: added, count: {each: me}, link: {o: {item}}',
    ),
  )
  expect(related.map(({ actorOnly }) => actorOnly)).toEqual([
    true,
    true,
    false,
    false,
    false,
    false,
    false,
    false,
    true,
    true,
  ])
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
  [[`${linked}, change: removed`], '.change: a removal must'],
  [['table: t, change: added, link: {}'], '.link: it leads neither'],
  [['table: t, change: added, link: {a: {lookup: s.id, where: {a: b}}}'], 'leads neither'],
  [['table: t, change: added, link: {a: {template: "#{p}"}}'], 'leads neither'],
  [[`${linked}, change: added, count: all`], 'these are new'],
  [[`${linked}, change: added, count: {each: order, beside: [a]}`], '"beside" goes with'],
  [[`${linked}, change: none, columns: {n: {step: 1}}`], 'in a rule with "change: none"'],
  [[`${linked}, change: added, colums: {}`], 'Did you mean "columns"?'],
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
  ['recheck_after_s: 3', 'ignore_column: {}', 'Did you mean "ignore_columns"?'],
  ['recheck_after_s: 3', 'max_rows: -1', 'at least 0'],
  ['recheck_after_s: 3', 'settle_attempts: 0', 'at least 1'],
  ['reason: rewritten at each request', 'reason: " "', 'allow_tables[1]: skipping "sessions" needs a reason'],
  ['[log,', '[log, log,', '"log" is listed twice'],
  ['{orders: [token]}', '{"*": [token]}', 'new_row_fields.*: it takes no wildcard'],
  ['table: staff', 'table: st*', 'no wildcard'],
  ['actor_column: id', 'actor_columns: [id, "*"]', 'no wildcard'],
  ['actor_column: id', 'actor_columns: []', '.relation: actor_row does not say'],
  ['actor_column: id', 'actor_column: id, rule: shops', '.rule: it goes with "relation: target" only'],
  ['actor_column: id', 'actor_column: id, max_rows: 0', 'at least 1'],
  ['actor_column: id', 'actor_column: id, max_row: 1', 'Did you mean "max_rows"?'],
  ['columns: [seen]', 'columns: []', 'a list of 1 or more'],
  ['rule: shops', 'actor_column: id', '.relation: a target excuse takes no actor column'],
  ['rule: shops', 'rule: shop', /\.rule: no related rule.*Did you mean "shops"\?/],
  ['{touched: clock}', '{touche: clock}', /\.shapes: .*Did you mean "touched"\?/],
  ['{touched: clock}', '{touched: any}', 'clock, step, address'],
  ['sha256:a', 'xsha256:a', '64 hex digits'],
  ['sha256:a', 'sha256:aa', '64 hex digits'],
  ['approved_by: operator', 'approved_by: " "', 'not empty'],
])('changing %j to %j is refused on that line', (from, to, words) => {
  const line = FULL.slice(0, FULL.indexOf(from)).split('\n').length
  expect(refusal(FULL.replace(from, to))).toMatchObject({ line, text: saying(words) })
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
  [`${DATABASE}${ORDER}frame: {target_fields: [a]}`, 'target_fields: it applies to REST'],
  [`${REST}${ANY_EFFECT}frame: {target_fields_by_surface: {a: [b]}}`, 'A lone verifier is named "".'],
  [`${SURFACES}frame: {target_fields_by_surface: {lst: [b]}}`, 'Did you mean "list"?'],
  [
    `${SURFACES}frame: {side_records: [{surface: list, link_field: a, of_surface: x, of_field: b}]}`,
    'of_surface: there is no surface "x"',
  ],
  [
    `verifier: {kind: database, url: a.db, method: log}\n${ORDER}frame: {database: {method: scan}}`,
    '.method: the verifier sets another',
  ],
  [`${DATABASE}${ORDER}frame: {database: {read: {url: b.db}}}`, '.read: the verifier names another'],
  [
    `${DATABASE}${ORDER}frame: {database: {dialect: postgresql}}`,
    '.dialect: the connection is not to postgresql',
  ],
  [`${REST}${ANY_EFFECT}frame: {database: {dialect: sqlite, read: {url: "mysql://h/d"}}}`, 'not to sqlite'],
  [`${REST}${ANY_EFFECT}${learnedFrame('')}`, 'learned: a learned excuse needs a database'],
])('%j is refused', (text, words) => {
  expect(refusal(text).text).toContain(words)
})

const NOTHING_LEFT_OUT = {
  connection: { url: 'sqlite:app.db' },
  method: 'auto',
  views: {},
  maxRows: 2000,
  settleS: 1,
  settleAttempts: 1,
  schemas: [],
}

test.each([
  ['', {}],
  ['recheck_after_s: null, dialect: sqlite, method: auto', {}],
  ['read: {url: app.db, password_env: PW}', { connection: { url: 'sqlite:app.db', passwordEnv: 'PW' } }],
  [
    'method: scan, max_rows: 9, settle_s: 0, settle_attempts: 3, schemas: [crm]',
    { method: 'scan', maxRows: 9, settleS: 0, settleAttempts: 3, schemas: ['crm'] },
  ],
  [
    'allow_tables: [a, {table: b}, {table: c, mode: append_only}, {table: d, mode: skip, reason: busy}]',
    {},
    [
      ...['a', 'b', 'c'].map((table) => ({
        table,
        relation: 'any_row',
        moves: ['added', 'counter'],
        unchecked: [`any row may be added to ${table}`],
      })),
      { table: 'd', relation: 'any_row', moves: EVERY_MOVE, unchecked: ['the table d is left out (busy)'] },
    ],
  ],
  [
    'new_row_fields: {a: [b]}, ignore_columns: {c: [d]}',
    {},
    [
      {
        table: 'c',
        relation: 'any_row',
        moves: ['added', 'changed'],
        columns: ['d'],
        unchecked: ['c.d is left out'],
      },
      {
        table: 'a',
        relation: 'claimed_row',
        moves: ['added'],
        columns: ['b'],
        unchecked: ['a.b may take any value in a new row'],
      },
    ],
  ],
])('frame.database {%s} leaves out what it says, and no more', (keys, meaning, rules = []) => {
  const { database, surfaces, allowances } = parse(`${DATABASE}${ORDER}frame: {database: {${keys}}}`)
  expect([database, surfaces, allowances]).toEqual([{ ...NOTHING_LEFT_OUT, ...meaning }, {}, rules])
})

test.each(['', 'frame: {database: {method: log}}'])("the verifier's method holds beside %j", (frame) => {
  const { database } = parse(`verifier: {kind: database, url: app.db, method: log}\n${ORDER}${frame}`)
  expect(database).toEqual({ ...NOTHING_LEFT_OUT, method: 'log' })
})

test.each([
  ['mysql', 'mysql://h/d'],
  ['postgresql', 'postgres://h/d'],
])('surfaces may have a %s database for their frame', (dialect, url) => {
  const contract = parse(`${SURFACES}frame:
  database: {dialect: ${dialect}, read: {url: "${url}"}, views: {orders: list}}
  identity_field: no
  ignore_fields: [a]
  target_fields: [b]
  target_fields_by_surface: {list: [c]}
  side_records:
    - {surface: audit, link_field: d, of_surface: list, of_field: e}
    - {surface: list, link_field: f, of_surface: orders, of_field: g, count: 2}`)
  expect(contract.database).toEqual({ ...NOTHING_LEFT_OUT, connection: { url }, views: { orders: 'list' } })
  expect(contract.frame).toEqual({
    identityField: 'no',
    ignoreFields: ['a'],
    targetFields: ['b'],
    targetFieldsBySurface: { list: ['c'] },
  })
  expect(contract.related).toMatchObject([
    {
      table: 'audit',
      link: { d: { is: 'item' } },
      count: { kind: 'each_new_row', of: 'list', field: 'e', times: 1 },
    },
    {
      table: 'list',
      link: { f: { is: 'item' } },
      count: { kind: 'each_new_row', of: 'orders', field: 'g', times: 2 },
    },
  ])
})

test('an empty frame ignores no field', () => {
  expect(parse(`${SURFACES}frame: {}`).frame).toEqual({
    ignoreFields: [],
    targetFieldsBySurface: {},
  })
})

test('a related rule needs one row, and counts none that was there before, unless it says so', () => {
  const { related } = parse(
    withRules(
      `${linked}, change: added`,
      `${linked}, change: none, present: true, columns: {a: {is: any}, b: {is: clock, optional: true}}`,
    ),
  )
  expect(related[0]).toEqual({
    name: 't',
    table: 't',
    change: 'added',
    link: { order_id: { is: 'same_as', rule: 'order', column: 'id', before: false } },
    columns: {},
    count: { kind: 'range', min: 1, max: 1 },
    present: false,
    actorOnly: false,
  })
  expect(related[1]).toMatchObject({
    name: 't_2',
    present: true,
    columns: { a: { is: 'any' }, b: { optional: true } },
  })
})

test('an excuse keeps every key that narrows it', () => {
  const excuses = `{table: t, columns: [a, b], change: added, relation: actor_row, actor_column: u, actor_columns: [v, u], shapes: {a: clock}, max_rows: 2},
    {table: orders, columns: [a], change: changed, relation: target, actor_column: null, max_rows: null}`
  expect(parse(DATABASE + ORDER + learnedFrame(excuses)).learned).toEqual({
    excuses: [
      {
        table: 't',
        columns: ['a', 'b'],
        change: 'added',
        relation: 'actor_row',
        actorColumns: ['u', 'v'],
        shapes: { a: 'clock' },
        maxRows: 2,
      },
      {
        table: 'orders',
        columns: ['a'],
        change: 'changed',
        relation: 'target',
        actorColumns: [],
        shapes: {},
      },
    ],
    proposalSha256: DIGEST,
    approvedBy: 'me',
    approvedAt: 'now',
  })
})
