import { expect, test } from 'vitest'
import { decodedFor, operationOf } from '../../src/proxy/decode/decode-request.js'
import { readRequest } from '../../src/proxy/read-request.js'

const FORM = 'application/x-www-form-urlencoded'
const request = (body, contentType) =>
  readRequest({
    method: 'POST',
    url: '/',
    contentType,
    body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
  })
const fields = async (body, names, type) =>
  decodedFor(await request(body, type), { body: names, query: [] }).body

test('a route that names a field whole gets the request as it was sent', async () => {
  for (const [body, names, type] of [
    [[{ op: 'replace', path: '/city', value: 'Oslo' }], ['id', '0.value', '0.path']],
    [{ query: 'mutation ($a: Int) { add(a: $a) }', variables: { a: '1' } }, ['id', 'query', 'variables.a']],
    ['<a><b>1</b></a>', ['id', 'raw_body']],
    ['l-0-sku=A&on=0&on=1&ids=1,2', ['id', 'l-0-sku', 'on', 'ids'], FORM],
  ])
    expect(await fields(body, names, type)).toEqual((await request(body, type)).body)
})

test('GraphQL gives each argument, with defaults, directives and a field that is called twice', async () => {
  const query = `query Other { me } mutation M($on: Boolean = true, $gone: ID) {
    a: add(tags: ["x"], kind: BUG, parent: $gone) @include(if: $on) { id } b: add(kind: null) { id } }`
  expect(await fields({ query, operationName: 'M' }, ['query.operation'])).toEqual({
    'query.operation': 'mutation add add',
    'query.add.tags': ['x'],
    'query.add.kind': 'BUG',
    'query.add.@include.if': true,
    'query.add_2.kind': null,
  })
})

test.each([
  ['{ tasks(first: 3) { id } }', 'query'],
  ['mutation { task { close(id: 1) } }', 'mutation task.close'],
  ['query A { me } mutation B { wipe }', undefined],
  ['mutation { add(a: 1) ...Rest } fragment Rest on Mutation { wipe }', undefined],
  ['mutation { add(a: ', undefined],
  [`{${'a {'.repeat(50_000)}`, undefined],
])('the operation of a document, %#', async (query, operation) => {
  expect(operationOf(await request({ query }))).toBe(operation)
})

test('a GraphQL batch has the fields of one request with all its mutations', async () => {
  const add = (n) => ({
    query: 'mutation ($n: Int) { add(n: $n) }',
    variables: { n },
    extensions: { client: 'web' },
  })
  const more = { query: 'mutation { close(id: "7") }', variables: '{"spare": true}' }
  expect(await fields([add('1'), { query: '{ add(n: 5) }' }, more, add('2')], ['query.operation'])).toEqual({
    'query.operation': 'mutation add close add',
    'query.add.n': '1',
    'query.close.id': '7',
    'query.add_2.n': '2',
    'extensions.client': 'web',
    'variables.spare': true,
  })
})

test.each([
  [[{ query: '{ me }' }, { query: 'query Q { tasks }' }], 'query'],
  [
    [{ query: '{ me }' }, { query: 'query A { me } mutation B { wipe }', operationName: 'B' }],
    'mutation wipe',
  ],
  [[{ query: '{ me }' }, { query: 'mutation { __typename }' }], 'mutation'],
  [[{ query: '{ me }' }, { query: 'mutation { wipe(' }], undefined],
  [[{ query: '{ me }' }, { query: 'subscription { news }' }], undefined],
  [[{ query: '{ me }' }, { extensions: { persistedQuery: { sha256Hash: 'a1' } } }], undefined],
  [
    [
      { query: 'mutation { a }', tenant: 1 },
      { query: 'mutation { b }', tenant: 2 },
    ],
    undefined,
  ],
  [[{ query: 'mutation { wipe }', 'query.operation': 'query' }], undefined],
  [[], undefined],
])('the operation of a batch, %#', async (batch, operation) => {
  expect(operationOf(await request(batch))).toBe(operation)
})

test('XML gives attributes, nil and lists that stay in step', async () => {
  const xml =
    '<o id="7"><n xsi:nil="true"/><l><s><![CDATA[a&b]]></s></l><l><s>c</s><q u="kg">2</q></l><p><secret></p></o>'
  expect(await fields(xml, ['raw_body.o.n'])).toEqual({
    'raw_body.o.@id': '7',
    'raw_body.o.n': null,
    'raw_body.o.l.s': ['a&b', 'c'],
    'raw_body.o.l.q.@u': [null, 'kg'],
    'raw_body.o.l.q.#text': [null, '2'],
    'raw_body.o.p': '<secret>',
  })
})

test.each([
  ['text among elements', '<a>x<b>1</b></a>', 'raw_body.a.b'],
  ['an entity of its own', '<!DOCTYPE a [<!ENTITY e "x">]><a><b>&e;</b></a>', 'raw_body.a.b'],
  ['two values for one key', { p: '{"a": 1, "a": 2}' }, 'p.a'],
  ['two operations on one path', [1, 2].map((value) => ({ op: 'replace', path: '/a', value })), '/a'],
  ['a name that the request has already', { p: '{"a": 1, "b": 2}', 'p.a': 3 }, 'p.b'],
])('a field is left whole where its parts would lose something: %s', async (_, body, name) => {
  expect(await fields(body, [name])).toEqual((await request(body)).body)
})
