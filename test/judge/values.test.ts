import { expect, test } from 'vitest'
import { isIntended } from '../../src/judge/values/compare.js'
import { isClock } from '../../src/judge/values/time.js'
import { transformed } from '../../src/judge/values/transform.js'

const num = (text) => ({ num: text })

test.each([
  [num('12.50'), '12.5', 'decimal', true],
  [num('12.50'), '12.501', 'decimal', false],
  [num('7'), '007', 'integer', false],
  ['007', num('7'), 'text', false],
  ['7', num('7'), 'text', true],
  [num('9007199254740993'), '9007199254740992', 'integer', false],
  [num('9007199254740993'), '9007199254740992', 'float', false],
  [num('0.10000000149011612'), '0.1', 'float32', true],
  [num('2.500001'), '2.500002', 'float32', false],
  [num('2.0'), '2', 'field', false],
  [num('2.0'), num('2'), 'field', true],
  [null, '', 'text', false],
  ['', null, 'text', false],
  [undefined, null, 'field', false],
  [true, '1', 'boolean', true],
  [true, 'True', 'field', true],
  [false, 'no', 'boolean', false],
  [num('1'), true, 'integer', true],
  [num('1'), 'true', 'integer', false],
  [num('0'), 'false', 'boolean', true],
  [{ hex: '6869' }, 'hi', 'bytes', true],
  [{ hex: 'ff' }, '\ufffd', 'bytes', false],
  [{ json: '{"b": 1.0, "a": 2}' }, '{"a":2,"b":1}', 'json', true],
  [{ json: '[9007199254740993]' }, '[9007199254740992]', 'json', false],
  ['{"a": 1}', '{"a":1}', 'text', false],
  ['2026-03-01 10:00:00+00', '2026-03-01T12:00:00+02:00', 'timestamp', true],
  ['2026-03-01 10:00:00.0001', '2026-03-01 10:00:00.0009', 'timestamp', false],
  ['2026-03-02', '2026-02-30', 'date', false],
  ['ab  ', 'ab', 'char', true],
  ['ab ', 'ab', 'text', false],
  ['Ab', 'ab', 'text', false],
])('stored %j for intended %j in a %s column: %s', (stored, intended, type, same) => {
  expect(isIntended(stored, intended, type)).toBe(same)
})

test.each([
  ['text', ' Ann  LEE', 'ann lee', true],
  ['code', 'a-1.2', 'A12', true],
  ['phone', '(555) 010-2', '5550102', true],
  ['phone', 'none', 'unknown', false],
  ['currency', '$1,250.00', '1250', true],
  ['currency', '$1,250.00', '250', false],
  ['currency', '$5', '€5', false],
  ['number', '1,5', '15', false],
  ['date', '2026-12-31', '31/12/2026', true],
])('as %s, %j and %j: %s', (fold, stored, intended, same) => {
  expect(isIntended(stored, intended, 'text', { fold })).toBe(same)
})

test('a date that reads both ways needs its order', () => {
  expect(() => isIntended('2026-01-02', '01/02/2026', 'text', { fold: 'date' })).toThrow(/date_order/)
  expect(isIntended('2026-01-02', '01/02/2026', 'text', { fold: 'date', dateOrder: 'mdy' })).toBe(true)
  expect(isIntended('2026-01-02', '01/02/2026', 'text', { fold: 'date', dateOrder: 'dmy' })).toBe(false)
})

test.each([
  [{ name: 'crlf' }, 'a\nb\r\nc', 'a\r\nb\r\nc'],
  [{ name: 'slug' }, "Café Olé, isn't it?", 'cafe-ole-isnt-it'],
  [{ name: 'html' }, '<a & "b">', '&lt;a &amp; &quot;b&quot;&gt;'],
  [{ name: 'json_text' }, 'a"\n', 'a\\"\\n'],
  [{ name: 'replace', from: ' ', to: '$&' }, 'a b', 'a$&b'],
  [{ name: 'split', on: '/', take: 2 }, 'acme/tracker', 'tracker'],
  [{ name: 'scale', factor: '100' }, '19.99', num('1999')],
  [{ name: 'duration', unit: 'hours' }, '4:30', num('4.5')],
  [{ name: 'duration', unit: 'minutes' }, '1h30', num('90')],
  [{ name: 'duration', unit: 'minutes' }, '4.1', num('246')],
  [{ name: 'duration', unit: 'seconds' }, '1.1', num('3960')],
  [{ name: 'duration', unit: 'seconds' }, '2m', num('120')],
  [{ name: 'flag' }, 'on', true],
  [{ name: 'lf' }, 'a\r\nb', 'a\nb'],
  [{ name: 'capitalize_words' }, 'éva de vries', 'Éva De Vries'],
  [{ name: 'number' }, ' 007.50', num('7.5')],
  [{ name: 'round', places: 2 }, '-1.995', num('-2')],
  [{ name: 'round', places: 3 }, '0.00049', num('0')],
  [{ name: 'round', places: 1 }, '2027-12-31T23:59:59.96+02:00', '2028-01-01T00:00:00+02:00'],
  [{ name: 'cut', length: 6, unit: 'bytes', ellipsis: '…' }, 'ééééé', 'é…'],
  [{ name: 'cut', length: 5, unit: 'chars', ellipsis: '…' }, 'ééééé', 'ééééé'],
  [{ name: 'date', part: 'week' }, '2027-01-01', num('53')],
  [{ name: 'date', part: 'unix' }, '1970-01-01T02:00:00+01:00', num('3600')],
  [{ name: 'map', values: { open: null } }, 'open', null],
])('%j turns %j into %j', (transform, value, result) => {
  expect(transformed(value, transform)).toEqual(result)
})

test('a value that the map lacks is indeterminate', () => {
  expect(() => transformed('constructor', { name: 'map', values: {} })).toThrow(/not in the contract's map/)
})

const opened = Date.parse('2026-07-01T10:00:00.600Z')

test.each([
  [num('1782900000'), {}, true],
  [num('1782899998'), {}, true],
  [num('1782899997'), {}, false],
  [num('1782900004'), {}, false],
  [num('1782900000'), { skewS: 0 }, true],
  [num('1782900000000'), {}, false],
  [num('1782900000700'), { unit: 'ms' }, true],
  ['2026-07-01 10:00:01.123456', {}, true],
  ['2026-07-01 12:00:01', {}, false],
  ['2026-07-01 12:00:01', { zone: 'Europe/Berlin' }, true],
  ['2026-07-01 12:00:01+02', {}, true],
  ['2026-07-01', {}, true],
  ['2026-06-30', {}, false],
  [null, {}, false],
])('%j with %j is a clock: %s', (stored, options, result) => {
  const clock = { unit: 's', zone: 'UTC', skewS: 2, ...options }
  expect(isClock(stored, clock, { openedAt: opened, closedAt: opened + 1000 })).toBe(result)
})
