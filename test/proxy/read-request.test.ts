import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { decodedBody } from '../../src/proxy/decoded-body.js'
import { readRequest } from '../../src/proxy/read-request.js'

const FORM = 'application/x-www-form-urlencoded'
const read = async (contentType, body) =>
  (await readRequest({ method: 'POST', url: '/', contentType, body: Buffer.from(body) })).body

test('the path stays encoded, and the query is decoded', async () => {
  const url = 'http://app.test/a%2Fb?tag=x&tag=y+z&q=%C3%A9&flag#top'
  expect(await readRequest({ method: 'put', url, body: Buffer.alloc(0) })).toEqual({
    method: 'PUT',
    path: '/a%2Fb',
    query: { tag: ['x', 'y z'], q: 'é', flag: '' },
    body: {},
  })
})

test.each(['application/json', 'application/fhir+json; charset=UTF-8', 'text/plain', FORM, undefined])(
  'JSON sent as %s keeps every digit',
  async (type) => {
    expect(await read(type, '\uFEFF {"id": 9007199254740993, "a": {"price": 12.50, "b": null}}')).toEqual({
      id: { num: '9007199254740993' },
      'a.price': { num: '12.50' },
      'a.b': null,
    })
  },
)

test('arrays are lists, which stay in step', async () => {
  const body = '{"tags": ["a"], "none": [], "lines": [{"sku": "x", "note": "n"}, {"sku": "y"}]}'
  expect(await read('application/json', body)).toEqual({
    tags: ['a'],
    none: [],
    'lines.0.sku': 'x',
    'lines.0.note': 'n',
    'lines.1.sku': 'y',
    'lines.*.sku': ['x', 'y'],
    'lines.*.note': ['n', null],
  })
})

test('a JSON path with two values is left out', async () => {
  expect(await read('application/json', '{"a.b": "1", "a": {"b": "2"}, "c": "3"}')).toEqual({ c: '3' })
})

const multipart = (boundary, ...parts) =>
  `${parts.map((part) => `--${boundary}\r\nContent-Disposition: form-data; ${part}\r\n`).join('')}--${boundary}--\r\n`

test.each(['aa', 'bb'])('the multipart boundary %s makes no difference', async (boundary) => {
  const body = multipart(boundary, 'name="note"\r\n\r\nhi')
  expect(await read(`multipart/form-data; boundary=${boundary}`, body)).toEqual({ note: 'hi' })
})

test('a multipart form as fetch sends it', async () => {
  const form = new FormData()
  form.append('tag', 'é\r\n--x')
  form.append('tag', '')
  form.append('scan', new Blob([Buffer.from([0xff, 0])]), 'röntgen.png')
  const sent = new Response(form)
  expect(await read(sent.headers.get('content-type'), await sent.arrayBuffer())).toEqual({
    tag: ['é\r\n--x', ''],
    scan: 'röntgen.png',
  })
})

test.each([
  [`${FORM}; charset=windows-1252`, 'name=%80+Zo%EB', '€ Zoë'],
  [`${FORM}; charset="Shift_JIS"`, 'name=%93%FA', '日'],
  ['application/json; charset=utf-16le', Buffer.from('{"name": "Zoë"}', 'utf16le'), 'Zoë'],
])('%s is decoded', async (type, body, name) => {
  expect(await read(type, body)).toEqual({ name })
})

test.each([
  ['torn JSON', 'application/json', '{"a": 1, "b'],
  ['a key with two values', 'application/json', '{"a": 1, "a": 2}'],
  [
    'a torn multipart form',
    'multipart/form-data; boundary=aa',
    multipart('aa', 'name=a\r\n\r\n12').slice(0, -11),
  ],
  ['bytes outside the charset', FORM, 'name=Zo%EB'],
  ['an unknown charset', `${FORM}; charset=nope`, 'a=1'],
])('%s gives no fields', async (_, type, body) => {
  expect(await read(type, body)).toEqual({})
})

test('a body that is neither a form nor JSON is one sent value', async () => {
  expect(await read('text/xml', '<a b="1"/>')).toEqual({ raw_body: '<a b="1"/>' })
})

const decode = (coding, bytes, limit) =>
  decodedBody({ bytes, truncated: false }, { 'content-encoding': coding }, limit)

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', brotliCompressSync],
  ['gzip, BR', (text) => brotliCompressSync(gzipSync(text))],
])('a body in %s is decoded, within a limit', (coding, compress) => {
  const text = 'x'.repeat(5000)
  expect(String(decode(coding, compress(text)))).toBe(text)
  expect(decode(coding, compress(text), 4999)).toBeUndefined()
})

test('a body that is cut off, damaged or in an unknown coding is not decoded', () => {
  expect(decodedBody({ bytes: Buffer.from('a=1'), truncated: true }, {})).toBeUndefined()
  expect(decode('gzip', Buffer.from('plain'))).toBeUndefined()
  expect(decode('zstd', Buffer.from('plain'))).toBeUndefined()
})
