import { expect, test } from 'vitest'
import { parse, refusal, saying, withEffects } from './support.js'

const updating = (expression) =>
  withEffects(
    'kind: record_written, name: order, table: orders',
    `kind: record_updated, name: shop, table: shops, match: {id: 1}, columns: {c: ${expression}}`,
  )
const literal = (value) => ({ is: 'literal', value })
const param = (name) => ({ is: 'param', name })

test.each([
  ['007', literal('007')],
  ['1.10', literal({ num: '1.10' })],
  ['false', literal(false)],
  ['null', literal(null)],
  ['{is: null}', literal(null)],
  ['{literal: "", param: null}', literal('')],
  ['{literal: null, param: p}', param('p')],
  ['{param: p, default: null}', { ...param('p'), default: null }],
  ['{one_of: [a, {param: p}]}', { is: 'one_of', options: [literal('a'), param('p')] }],
  [
    '{lookup: crm.users.id, where: {n: x}}',
    { is: 'lookup', table: 'crm.users', column: 'id', where: { n: literal('x') } },
  ],
  ['{same_as: order.id}', { is: 'same_as', rule: 'order', column: 'id', before: false }],
  ['{same_as: self.d, before: true}', { is: 'same_as', rule: 'shop', column: 'd', before: true }],
  ['{template: [{param: p}, "|"]}', { is: 'template', parts: [param('p'), literal('|')] }],
  [
    `{template: '{"a":{p}}{actor}{order.id}{w}', with: {w: 5}}`,
    {
      is: 'template',
      parts: [
        literal('{"a":'),
        param('p'),
        literal('}'),
        { is: 'actor' },
        { is: 'same_as', rule: 'order', column: 'id', before: false },
        literal({ num: '5' }),
      ],
    },
  ],
  ['{step: -0.10, optional: true}', { is: 'step', by: '-0.10', optional: true }],
  ['{is: clock}', { is: 'clock', unit: 's', zone: 'UTC', skewS: 2 }],
  ['{is: clock, unit: ms, zone: +0530, skew_s: 0}', { is: 'clock', unit: 'ms', zone: '+05:30', skewS: 0 }],
  ['{is: clock, zone: Europe/Oslo}', { is: 'clock', unit: 's', zone: 'Europe/Oslo', skewS: 2 }],
  ['{is: any}', { is: 'any' }],
  ...['no', '1e3', '0x10', '2027-02-03'].flatMap((typed) => [
    [typed, literal(typed)],
    [`{param: p, default: ${typed}}`, { ...param('p'), default: typed }],
    [`{one_of: [{literal: ${typed}}]}`, { is: 'one_of', options: [literal(typed)] }],
  ]),
  ['{literal: false}', literal(false)],
  ['{param: p, optional: false, number: false, absent_is_null: false}', param('p')],
  ['{one_of: [a], except: {is: actor}}', { is: 'one_of', options: [literal('a')], except: { is: 'actor' } }],
  ['{step: -1, times: {param: p}}', { is: 'step', by: '-1', times: param('p') }],
  ['{same_as: shop.d}', { is: 'same_as', rule: 'shop', column: 'd', before: false }],
  [
    '{template: "{né-1}{p}{1}{p} {}"}',
    { is: 'template', parts: [param('né-1'), param('p'), literal('{1}'), param('p'), literal(' {}')] },
  ],
  ...['minute', 'day', 'us', 'ns', 's'].map((unit) => [
    `{is: clock, unit: ${unit}, skew_s: 9}`,
    { is: 'clock', unit, zone: 'UTC', skewS: 9 },
  ]),
  ...[
    ['local', 'local'],
    ['-08', '-08:00'],
    ['"+14:45"', '+14:45'],
  ].map(([typed, zone]) => [`{is: clock, zone: ${typed}}`, { is: 'clock', unit: 's', zone, skewS: 2 }]),
  ...['text', 'code', 'email', 'phone', 'number', 'currency'].map((fold) => [
    `{param: p, kind: ${fold}}`,
    { ...param('p'), fold },
  ]),
  ...['lower', 'capitalize_words'].map((name) => [
    `{param: p, stored: ${name}}`,
    { ...param('p'), transforms: [{ name }] },
  ]),
  [
    '{param: p, kind: date, date_order: dmy, absent_is_null: true}',
    { ...param('p'), fold: 'date', dateOrder: 'dmy', absentIsNull: true },
  ],
  [
    '{param: p, number: true, stored: upper, map: {007: 1, no: "2"}, transform: [trim, {cut: 9}, {date: year}]}',
    {
      ...param('p'),
      transforms: [
        { name: 'trim' },
        { name: 'cut', length: 9, unit: 'chars', ellipsis: '' },
        { name: 'date', part: 'year' },
        { name: 'map', values: { '007': { num: '1' }, no: '2' } },
        { name: 'upper' },
        { name: 'number' },
      ],
    },
  ],
])('%s', (written, expression) => {
  expect(parse(updating(written)).effects[1].columns.c).toEqual(expression)
})

test.each([
  ['', 'no expected value'],
  ['{is: }', 'no expected value'],
  ['{literal: null, param: null}', 'no expected value'],
  ['{literal: a, param: b}', 'exclude each other'],
  ['[a, b]', 'expected text'],
  ['{parm: p}', 'Did you mean "param"?'],
  ['{is: clok}', 'Did you mean "clock"?'],
  ['{param: p, transform: trimm}', 'Did you mean "trim"?'],
  ['{param: p, transform: [{cut: 5, units: bytes}]}', 'Did you mean "unit"?'],
  ['{param: p, transform: {date: yeer}}', 'Did you mean "year"?'],
  ['{param: p, transform: {cut: 2, unit: bytes, ellipsis: "…"}}', 'longer than the cut'],
  ['{param: p, unit: s}', 'goes with "is: clock" only'],
  ['{is: any, stored: upper}', 'no expected value to modify'],
  ['{is: clock, zone: Mars/Base}', 'not a time zone'],
  ['{lookup: users, where: {a: b}}', 'TABLE.COLUMN'],
  ['{lookup: users.id}', 'which row'],
  ['{lookup: users.id, where: {a: {is: any}}}', '"is: any" cannot stand in a lookup'],
  ['{one_of: [{step: 1}]}', '"step" cannot stand in a one_of'],
  ['{template: [{is: clock}]}', '"is: clock" cannot stand in a template'],
  ['{one_of: [{param: p, optional: true}]}', '"optional" cannot stand'],
  ['{template: "{a}", with: {b: 1}}', 'no placeholder {b}'],
  ['{template: "{ordr.id}"}', 'Did you mean "order"?'],
  ['{same_as: order.id, before: true}', 'no earlier value'],
  ['{item}', 'no list'],
  ['{template: "{item.a}"}', 'no list'],
  ['{one_of: []}', 'a list of 1 or more'],
  ['{template: []}', 'a list of 1 or more'],
  ['{template: "a{b}", with: {a: 1}}', 'no placeholder {a}'],
  ['{template: [a], with: {a: 1}}', 'no placeholder {a}'],
  ['{param: p, default: }', 'no expected value'],
  ['{literal: a, default: b}', '.default: it goes with "param" only'],
  ['{param: p, where: {a: b}}', 'goes with "lookup" only'],
  ['{param: p, before: true}', 'goes with "same_as" only'],
  ['{param: p, with: {a: b}}', 'goes with "template" only'],
  ['{param: p, times: 2}', 'goes with "step" only'],
  ['{param: p, except: a}', 'goes with "one_of" only'],
  ['{param: p, zone: UTC}', 'goes with "is: clock" or "today" only'],
  ['{param: p, plus_days: 1}', 'goes with "today" only'],
  ['{param: p, skew_s: 1}', 'goes with "is: clock" only'],
  ...['transform: trim', 'map: {a: b}', 'number: true', 'kind: text', 'date_order: mdy'].map((modifier) => [
    `{step: 1, ${modifier}}`,
    '"step" has no expected value to modify',
  ]),
  ['{step: 1, times: {is: any}}', 'cannot stand in a step'],
  [
    '{one_of: [a], except: {is: any}}',
    'Use literal, param, one_of, lookup, same_as, template, item, is: actor, count_of, today, difference, total.',
  ],
  ['{step: 1e3}', 'expected a number'],
  ['{is: clock, skew_s: -1}', 'at least 0'],
  ...['+15', 'x+02', '+02x', '+02:60'].map((zone) => [`{is: clock, zone: "${zone}"}`, 'not a time zone']),
  ['{same_as: order}', '"order" names no column Write NAME.COLUMN.'],
  ['{same_as: order.id.}', 'names no column'],
  ['{param: p, map: {}}', 'the map is empty'],
  ['{param: p, map: {a: }}', 'no expected value'],
  ['{param: p, transform: {cut: 1, ellipsis: "..."}}', 'longer than the cut'],
  ['{param: p, transform: {cut: 0}}', 'at least 1'],
  ['{param: p, transform: {split: /, take: 0}}', 'at least 1'],
  ['{param: p, transform: {split: "", take: 1}}', 'not empty'],
  ['{param: p, transform: {replace: "", with: a}}', 'not empty'],
  ['{param: p, transform: {scal: 2}}', 'Did you mean "scale"?'],
])('%j is refused', (written, words) => {
  expect(refusal(updating(written))).toMatchObject({ line: 4, text: saying(words) })
})

test.each([
  ...'trim lower upper capitalize_words crlf lf nfkc slug html number flag json json_text'
    .split(' ')
    .map((name) => [name, { name }]),
  ['{cut: 1, ellipsis: "🧾"}', { name: 'cut', length: 1, unit: 'chars', ellipsis: '🧾' }],
  ['{cut: 3, unit: bytes, ellipsis: "…"}', { name: 'cut', length: 3, unit: 'bytes', ellipsis: '…' }],
  ['{cut: 3, unit: chars}', { name: 'cut', length: 3, unit: 'chars', ellipsis: '' }],
  ['{replace: 007, with: ""}', { name: 'replace', from: '007', to: '' }],
  ['{split: "::", take: 2}', { name: 'split', on: '::', take: 2 }],
  ['{scale: 0.01}', { name: 'scale', factor: '0.01' }],
  ['{map: {1.10: 0x10, a: null}}', { name: 'map', values: { '1.10': '0x10', a: null } }],
  ['{date: date, order: mdy}', { name: 'date', part: 'date', order: 'mdy' }],
  ...['month', 'day', 'week', 'time', 'unix'].map((part) => [`{date: ${part}}`, { name: 'date', part }]),
  ...['hours', 'minutes', 'seconds'].map((unit) => [`{duration: ${unit}}`, { name: 'duration', unit }]),
])('transform: %s', (written, transform) => {
  const { transforms } = parse(updating(`{param: p, transform: ${written}}`)).effects[1].columns.c
  expect(transforms).toStrictEqual([transform])
})

test.each([
  ['{each: {param: p}}', '{item: true}', { is: 'item' }],
  ['{each: {param: p}, beside: [q]}', '{item: q}', { is: 'item', column: 'q' }],
  ['{each: order}', '{item: ref}', { is: 'item', column: 'ref' }],
  [
    '{each: order}',
    '{template: "{item}{item.ref}"}',
    { is: 'template', parts: [{ is: 'item' }, { is: 'item', column: 'ref' }] },
  ],
])('under the count %s, %s is an item', (count, written, expression) => {
  const { effects } = parse(
    withEffects(
      'kind: record_written, name: order, table: orders',
      `kind: record_written, table: t, count: ${count}, match: {c: ${written}}`,
    ),
  )
  expect(effects[1].match.c).toStrictEqual(expression)
})
