import { afterEach, expect, test, vi } from 'vitest'
import { isIntended, keyTexts } from '../../src/judge/values/compare.js'
import { clockOf, isClock, parseDate, parseTime } from '../../src/judge/values/time.js'
import { transformed } from '../../src/judge/values/transform.js'

const num = (text) => ({ num: text })
const json = (text) => ({ json: text })
afterEach(() => void vi.unstubAllEnvs())

test.each([
  [json('"a"'), 'a', 'field', true],
  [json('[1, 2]'), '[1,2]', 'field', true],
  ['[1, 2]', json('[1,2]'), 'text', true],
  ['[1, 2]', '[1,2]', 'json', true],
  ['not json', 'nor this', 'json', false],
  ['NaN', num('NaN'), 'json', true],
  [true, '0', 'boolean', false],
  [false, '0', 'boolean', true],
  [num('2'), '2', 'field', true],
  [num('1'), true, 'field', false],
  [num('1'), 'one', 'integer', false],
  [num('1'), { hex: '31' }, 'integer', false],
  [num('0'), 'no', 'boolean', false],
  [num('NaN'), 'no', 'float32', false],
  [num('NaN'), num('NaN'), 'float', true],
  [num('NaN'), num('Infinity'), 'decimal', false],
  [num('10'), num('10.0'), 'integer', true],
  [num('1.0'), '1', 'decimal', true],
  [num('1.5'), num('1.50'), 'decimal', true],
  [num('-10'), num('-1e1'), 'decimal', true],
  [num('0'), '-0', 'integer', true],
  [num('16777216'), '16777217', 'float32', true],
  [num('16777216'), '16777217', 'float', false],
  [num('0.1'), '0.10000000000000001', 'float', true],
  [num('0.1'), '0.10000000000000001', 'decimal', false],
  [num('0.1'), '0.2', 'float', false],
  [num('9007199254740993'), '9007199254740992.0', 'float', false],
  [num('-9007199254740993'), '-9007199254740992.0', 'float', false],
  [{ hex: '68' }, { hex: '69' }, 'bytes', false],
  [{ hex: 'efbfbd' }, { hex: 'ff' }, 'bytes', false],
  ['hi', { hex: '6869' }, 'text', true],
  ['\ufffd', { hex: 'ff' }, 'text', false],
  ['ab', 'ab  ', 'char', true],
  ['a b', 'ab', 'char', false],
  ['ab', 'a b', 'char', false],
  ['ab', 'AB', 'uuid', true],
  ['ab', 'AC', 'uuid', false],
  ['2026-03-01', '2026-03-01T00:00', 'date', true],
  ['2026-03-01 12:00:00+02', '2026-03-01 10:00:00', 'timestamp', true],
  ['2026-03-01 10:00:00.50', '2026-03-01 10:00:00.5', 'timestamp', true],
  ['2026-03-01 10:00:00.105', '2026-03-01 10:00:00.15', 'timestamp', false],
  ['2026-03-01 10:00:00.00', '2026-03-01 10:00:00', 'timestamp', true],
  ['2026-03-01 10:00:00', '2026-03-01 06:30:00-03:30', 'timestamp', true],
  ['2026-03-01 10:00:00', '2026-03-01 10:00:01', 'timestamp', false],
  ['soon', '2026-03-01', 'timestamp', false],
  ['10:00:00', '10:00', 'time', true],
  ['10:00:00', '10:01', 'time', false],
  ['10:00:00', '10:00', 'text', false],
])('stored %j for intended %j in a %s column: %s', (stored, intended, type, same) => {
  expect(isIntended(stored, intended, type)).toBe(same)
})

test.each([
  ['text', 'e\u0301', 'É', true],
  ['text', 'ann lee', 'annlee', false],
  ['text', 'straße', 'strasse', false],
  ['text', '$5', '$5 ', true],
  ['code', 'a 1/2', 'A12', true],
  ['code', 'a1', 'a2', false],
  ['code', 'ß', 'ss', false],
  ['email', ' Ann@X.org', 'ann@x.org', true],
  ['email', 'a.b@x.org', 'ab@x.org', false],
  ['email', 'ß@x.org', 'ss@x.org', false],
  ['phone', '555', '556', false],
  ['phone', '$555', '€555', true],
  ['number', ' 1,250.50 ', '1250.5', true],
  ['number', '-12,345,678', '-12345678', true],
  ['number', '1234,567', '1234567', false],
  ['number', '1,2345', '12345', false],
  ['number', 'one', 'two', false],
  ['currency', '€ 5', '5.00 €', true],
  ['currency', '5', '$5', true],
  ['date', '2026-12-31 10:00', '2026-12-31', true],
  ['date', '2026-12-30', '2026-12-31', false],
  ['date', 'soon', 'later', false],
])('as %s, %j and %j: %s', (fold, stored, intended, same) => {
  expect(isIntended(stored, intended, 'text', { fold })).toBe(same)
})

test('NULL is no value, however loosely compared', () => {
  expect([
    isIntended(null, '', 'text', { fold: 'text' }),
    isIntended('', null, 'text', { fold: 'text' }),
  ]).toEqual([false, false])
})

test.each([
  ['a', 'text', ['a']],
  ['A', 'text', ['A']],
  ['1.0', 'text', ['1.0']],
  ['AB', 'uuid', ['AB', 'ab']],
  ['1.0', 'integer', ['1', '1.0']],
  [true, 'integer', ['1', 'true']],
  ['x', 'integer', ['x']],
  [null, 'text', [null]],
  [json('[]'), 'text', undefined],
  [{ hex: '68' }, 'text', undefined],
  ['a', 'char', undefined],
])('a read for %j in a %s column asks for %j', (intended, type, texts) => {
  expect(keyTexts(intended, type)).toEqual(texts)
})

test.each([
  'x2026-03-01',
  '2026-03-01x',
  '2026-13-01',
  '2026-03-01 25:00',
  '2026-03-01 10:00+1',
  '2026-03-01 10:00 +01 cet',
  '',
])('%j is no time', (text) => {
  expect(parseTime(text)).toBeUndefined()
})

test.each([
  [' 2026/3/1 ', '2026-03-01'],
  ['13.3.2026', '2026-03-13'],
  ['3/13/2026', '2026-03-13'],
  ['3/3/2026', '2026-03-03'],
  [' 2026-03-01 10:00 ', '2026-03-01'],
  ['x3/13/2026', undefined],
  ['3/13/2026x', undefined],
  ['13/13/2026', undefined],
])('the date %j is %s', (text, day) => {
  const time = parseDate(text, undefined)
  expect(time && new Date(time.wall).toISOString().slice(0, 10)).toBe(day)
})

const window = {
  openedAt: Date.parse('2026-07-01T10:00:30.600Z'),
  closedAt: Date.parse('2026-07-01T10:00:31.600Z'),
}

test.each([
  [num('1782900031600'), { unit: 'ms' }, true],
  [num('1782900031601'), { unit: 'ms' }, false],
  [num('1782900030599'), { unit: 'ms' }, false],
  [num('1782900031000000'), { unit: 'us' }, true],
  [num('1.782900031e+18'), { unit: 'ns' }, true],
  [num('1.782900031e9'), {}, true],
  ['1782900031.25', {}, true],
  [' 1782900031', {}, false],
  ['1782900031 ', {}, false],
  ['2026-07-01 10:00', { unit: 'minute' }, true],
  ['2026-07-01 10:00', {}, false],
  ['2026-07-01 10:00:31.5', {}, true],
  ['2026-07-01 10:00:31.7', {}, false],
  ['2026-07-01 15:30:31', { zone: '+05:30' }, true],
  ['2026-07-01 06:00:31', { zone: 'America/New_York' }, true],
  ['2026-07-01 10:00:31', { zone: 'Africa/Abidjan' }, true],
  ['2026-07-01 10:00:31Z', { zone: 'Europe/Berlin' }, true],
  ['2026-07-01 10:00:31', { zone: 'Europe/Berlin' }, false],
  ['soon', {}, false],
  [true, {}, false],
])('%j with %j is a clock with no skew: %s', (stored, options, result) => {
  expect(isClock(stored, { unit: 's', zone: 'UTC', skewS: 0, ...options }, window)).toBe(result)
})

test.each([
  [num('1782900033'), 's', 'UTC'],
  [num('1782900031000'), 'ms', 'UTC'],
  [num('1782900031000000'), 'us', 'UTC'],
  [num('1782900031000000000'), 'ns', 'UTC'],
  ['2026-07-01 10:00:31', 's', 'UTC'],
  ['2026-07-01 19:00:31', 's', 'local'],
  ['2026-07-01 01:00:31', undefined, undefined],
  [num('1782900034'), undefined, undefined],
  [null, undefined, undefined],
])('in Tokyo, %j reads as a clock in %s, %s', (stored, unit, zone) => {
  const clock = clockOf(stored, { ...window, zones: ['+09:00'] })
  expect([clock?.unit, clock?.zone]).toEqual([unit, zone])
})

const HOURS = { name: 'duration', unit: 'hours' }
const SECONDS = { name: 'duration', unit: 'seconds' }
const part = (name, order) => ({ name: 'date', part: name, order })

test.each([
  [{ name: 'trim' }, ' a b ', 'a b'],
  [{ name: 'trim' }, null, null],
  [{ name: 'lower' }, 'aB', 'ab'],
  [{ name: 'upper' }, 'aB', 'AB'],
  [{ name: 'lf' }, 'a\rb', 'a\nb'],
  [{ name: 'nfkc' }, 'ﬁe\u0301', 'fié'],
  [{ name: 'slug' }, '¿Señor  2_b?', 'senor-2_b'],
  [{ name: 'html' }, "'", '&#39;'],
  [{ name: 'json' }, '{"b": 1, "a": 2}', json('{"a":2,"b":1}')],
  [{ name: 'json' }, 'plain', json('"plain"')],
  [{ name: 'cut', length: 3, unit: 'chars', ellipsis: '…' }, '😀😀😀😀', '😀😀…'],
  [HOURS, '1.5', num('1.5')],
  [HOURS, ' 12:30 ', num('12.5')],
  [HOURS, ' 12h ', num('12')],
  [HOURS, '12 h 30 m', num('12.5')],
  [HOURS, '90 m', num('1.5')],
  [SECONDS, '1:01:01', num('3661')],
  [part('date', 'dmy'), '1/2/2026', '2026-02-01'],
  [part('time'), '2026-02-01T10:20:30.4', '10:20:30'],
  [part('year'), '2026-02-03', num('2026')],
  [part('month'), '2026-02-03', num('2')],
  [part('day'), '2026-02-03', num('3')],
  [part('week'), '2026-01-04', num('1')],
  [part('week'), '2026-01-05', num('2')],
  [part('unix'), '1970-01-02', num('86400')],
  ...['YES', 'y', 'true', 't', '1'].map((text) => [{ name: 'flag' }, text, true]),
  ...['Off', 'no', 'n', 'false', 'f', '0', ''].map((text) => [{ name: 'flag' }, text, false]),
])('%j turns %j into %j', (transform, value, result) => {
  expect(transformed(value, transform)).toEqual(result)
})

test.each([
  [{ name: 'split', on: '/', take: 2 }, 'a', 'has too few parts'],
  [{ name: 'number' }, 'one', 'is not a number'],
  [{ name: 'flag' }, 'tent', 'is neither on nor off'],
  [part('day'), 'soon', 'is not a date'],
  ...['-4:30', '4:30 pm', '4:3', '-4h', '4h30s'].map((text) => [HOURS, text, 'is not a number']),
])('%j cannot be applied to %j, which %s', (transform, value, why) => {
  expect(() => transformed(value, transform)).toThrow(`the intended value ${why}`)
})
