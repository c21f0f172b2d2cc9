import { expect, test } from 'vitest'
import { parse, refusal, withEffects } from './support.js'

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
  ['{template: "{a}", with: {b: 1}}', 'no slot {b}'],
  ['{template: "{ordr.id}"}', 'Did you mean "order"?'],
  ['{same_as: order.id, before: true}', 'no earlier value'],
  ['{item}', 'no list'],
])('%j is refused', (written, words) => {
  expect(refusal(updating(written))).toMatchObject({ line: 4, text: expect.stringContaining(words) })
})
