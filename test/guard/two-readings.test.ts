import { expect, test } from 'vitest'
import { secondReading } from '../../src/gateways/guard/two-readings.js'
import { readRequest } from '../../src/proxy/read-request.js'
import { guarded, LANDED } from './desk.js'

const type = (value) => ['Content-Type', value]
const [JSON_TYPE, FORM, PARTS] = [
  'application/json',
  'application/x-www-form-urlencoded',
  'multipart/form-data; boundary=b',
].map(type)
const part = (head, value) => `--b\r\nContent-Disposition: form-data; ${head}\r\n\r\n${value}\r\n`
const NOTE = 'POST /tickets/1/notes'

test('no request that has two readings reaches the app, and the plain forms do', async () => {
  const { send, app } = await guarded()
  const requests = {
    'a JSON key twice': [NOTE, '{"body": "a", "body": "b"}', JSON_TYPE],
    'a JSON key twice, once escaped': [NOTE, '{"body": "a", "\\u0062ody": "b"}', JSON_TYPE],
    'keys that differ in case': [NOTE, { body: 'a', Body: 'b' }],
    'a form field twice': [NOTE, 'body=a&body=b'],
    'a field in the query and the body': [`${NOTE}?body=b`, { body: 'a' }],
    'a field behind a semicolon': [NOTE, 'body=a;body=b'],
    'JSON labelled as a form': [NOTE, '{"body": "&body=b&"}', FORM],
    'two content types': [NOTE, '{"body": "a"}', [...JSON_TYPE, ...FORM]],
    'another charset': [NOTE, '{"body": "é"}', type('application/json; charset=iso-8859-1')],
    'two actors': [NOTE, { body: 'a' }, ['X-Clerk', '7', 'X_Clerk', '1']],
    'another method in a header': [NOTE, { body: 'a' }, ['X-HTTP-Method', 'DELETE']],
    'a dot segment': ['POST /tickets/%2e%2e/notes', { body: 'a' }],
    'an encoded slash': ['POST /tickets/1%2Fclose/notes', { body: 'a' }],
    'a path parameter': ['POST /tickets/1;x/notes', { body: 'a' }],
    'a part twice': [NOTE, `${part('name="body"', 'a')}${part('name="body"', 'b')}--b--`, PARTS],
    'a part with two names': [NOTE, `${part('name="body"; name="state"', 'a')}--b--`, PARTS],
    'a part behind a bare line feed': [
      NOTE,
      `${part('name="body"', 'a\n--b\nContent-Disposition: form-data; name=x\n\n1')}--b--`,
      PARTS,
    ],
    'an encoded part': [
      NOTE,
      `${part('name="body"\r\nContent-Transfer-Encoding: quoted-printable', '=62')}--b--`,
      PARTS,
    ],
    'a read that names another method': ['GET /tickets/1?_method=DELETE', undefined],
    'a mutation in a GET': ['GET /graphql?query=mutation%7Bwipe%7D', undefined],
    'a WebSocket': ['GET /live', undefined, ['Connection', 'Upgrade', 'Upgrade', 'websocket']],
    'a declared read with a dot segment in disguise': ['POST /search?q=1;_method=DELETE', ''],
  }
  const codes = {}
  for (const [name, request] of Object.entries(requests)) codes[name] = (await send(...request)).code
  expect(codes).toEqual(Object.fromEntries(Object.keys(requests).map((name) => [name, 'two-readings'])))
  expect(app.received).toEqual([])
  expect(await send(NOTE, 'body=a%3Bb%3Dc')).toMatchObject(LANDED)
  expect(await send(NOTE, { body: 'é = ;' }, type('application/json; charset=UTF-8'))).toMatchObject(LANDED)
})

async function readingOf(body, [, contentType] = JSON_TYPE) {
  const raw = { url: '/graphql', rawHeaders: ['Content-Type', contentType], body: Buffer.from(body) }
  return secondReading(raw, await readRequest({ method: 'POST', contentType, ...raw }))
}

test('a mutation cannot pass for a query by sending the field that routes test', async () => {
  const reading = (json) => readingOf(JSON.stringify(json))
  expect(await reading({ query: 'mutation { wipe }', 'query.operation': 'query' })).toMatch(
    /names its GraphQL operation/,
  )
  expect(await reading({ query: 'mutation { wipe }', 'raw_body.operation': 'query' })).toMatch(
    /names its GraphQL operation/,
  )
  expect(await reading({ query: { operation: 'and' } })).toBeUndefined()
})

test.each([
  ['mutation { add(title: "a", title: "b") { id } }', true],
  ['mutation { add(input: {title: "a", title: "b"}) { id } }', true],
  ['mutation { task { add(title: "a") { id } wipe } }', true],
  ['mutation { task { add(title: "a") { id } ...More } } fragment More on Task { remove(id: 1) }', true],
  ['mutation { task { add(title: "a") { id } } }', false],
  ['mutation { add(title: "a") { ...All } } fragment All on Task { notes(first: 5) { id } }', false],
])('%s has a second reading: %s', async (query, isRefused) => {
  expect((await readingOf(JSON.stringify({ query }))) !== undefined).toBe(isRefused)
})

test("a browser's upload has one reading", async () => {
  const form = new FormData()
  form.append('name', 'a name')
  form.append('file', new Blob(['x']), 'my name.txt')
  const request = new Request('http://app/', { method: 'POST', body: form })
  expect(
    await readingOf(await request.arrayBuffer(), type(request.headers.get('content-type'))),
  ).toBeUndefined()
})
