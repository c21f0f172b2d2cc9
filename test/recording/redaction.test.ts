import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { capturedExchange, recordedExchanges } from '../../src/recording/recorded-exchange.js'
import { httpApp, proxyTo } from '../proxy/wire.js'

const KEY = 'q7Zp4+w9/Lk2Xv8Rt5=='
const ESCAPED = encodeURIComponent(KEY)
const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

const record = (...exchanges) =>
  recordedExchanges(
    exchanges.map((more) => ({
      t: 0,
      method: 'POST',
      url: 'http://app.test/',
      status: 200,
      requestHeaders: {},
      replyHeaders: {},
      ...more,
    })),
  )

test.each([
  ['a query', { url: `http://app.test/?a=1&api_key=${ESCAPED}` }],
  ['a URL in a query', { url: `http://app.test/?next=${encodeURIComponent(`/a?token=${ESCAPED}`)}` }],
  ["a URL's password", { url: `http://me:${ESCAPED}@app.test/` }],
  ['a redirect', { replyHeaders: { location: `/cb#access_token=${ESCAPED}` } }],
  ['a form', { requestHeaders: FORM, requestBody: `user%5Bpassword_confirmation%5D=${ESCAPED}` }],
  ['a form with no type', { requestBody: `a=1&csrfmiddlewaretoken=${ESCAPED}` }],
  ['JSON in a form', { requestHeaders: FORM, requestBody: `data=${encodeURIComponent(`{"pwd":"${KEY}"}`)}` }],
  ['nested JSON', { requestBody: `{"a":[{"clientSecret":"${KEY}"}]}` }],
  ['JSON with escapes', { requestBody: `{"pass\\u0077ord":"${KEY.replace('/', '\\/')}"}` }],
  ['a name beside a value', { requestBody: `[{"name":"password","value":"${KEY}"}]` }],
  ['XML', { requestBody: `<login><ns:Password>${KEY}</ns:Password></login>` }],
  ['a JSON reply', { replyBody: `{"token":{"value":"${KEY}"}}` }],
  ['a hidden input', { replyBody: `<p><input value='${KEY}' type=hidden name="authenticity_token">` }],
  ['a meta tag', { replyBody: `<meta name="csrf-token" content="${KEY}">` }],
  ['a script', { replyBody: `<script>config = {csrfToken: '${KEY}'}</script>` }],
  ['a link', { replyBody: `<a href="/out?a=1&amp;_csrf=${ESCAPED}">` }],
])('a credential in %s is found by its name', (_, exchange) => {
  const text = JSON.stringify(record(exchange))
  expect(text).not.toMatch(/q7Zp4|Lk2Xv8/)
  expect(text).toMatch(/<secret>|%3Csecret%3E/)
})

test.each([
  [{ requestHeaders: { cookie: `lang=en; app=${ESCAPED}` } }, '<session:app>'],
  [{ replyHeaders: { 'set-cookie': ['a=1', `sid=${KEY}; HttpOnly`] } }, '<session:sid>'],
  [{ requestHeaders: { authorization: `Bearer ${KEY}` } }, '<secret>'],
  [{ requestHeaders: { authorization: `Basic ${btoa(`me:${KEY}`)}` } }, '<secret>'],
  [{ requestHeaders: { 'x-api-key': KEY } }, '<secret>'],
  [{ requestBody: `{"password":"${KEY}"}` }, '<secret>'],
])('a credential is found by its value, also before it was first used: %j', (use, mark) => {
  const [earlier] = record({ url: `http://app.test/s/${ESCAPED}`, replyBody: `{"x":"is ${KEY}."}` }, use)
  expect(earlier).toMatchObject({ url: `http://app.test/s/${mark}`, response_text: `{"x":"is ${mark}."}` })
})

test("a record's own values stay, byte for byte", () => {
  const body = `{ "id": 9007199254740993, "price": 12.50, "lang": "en-US", "by": "alice.smith", "secret": true,
    "session_id": "0b9e6c1e-58a1-4b6e-9d0a-3f1c2a7e4d55", "boarding_pass": "B12", "max_tokens": 9,
    "next_page_token": "abc123def456", "authorization": "A-77", "note": "reset the password: \\u00e9 a=b" }`
  const requestHeaders = { cookie: 'lang=en-US; back=%2Fvisits%2F1234567', 'x-auth-user': 'alice.smith' }
  const url = 'http://app.test/visits/1234567/password?q=a%20b+c'
  const [save] = record(
    { url, requestHeaders, requestBody: body },
    { requestBody: '{"password":"password"}' },
  )
  expect(save).toMatchObject({ url, body, auth: 'cookie' })
})

test('a known credential is found in JSON that is torn', () => {
  const [{ body }] = record({ requestHeaders: { 'x-api-key': KEY }, requestBody: `{"a":"${KEY}` })
  expect(body).toBe('{"a":"<secret>"')
})

test('a credential across the limit of a reply leaves no half behind', () => {
  const replyBody = ' '.repeat(2 * 1024 * 1024 - 10) + KEY + ' '.repeat(20)
  const [{ response_text, response_truncated }] = record({ requestHeaders: { 'x-api-key': KEY }, replyBody })
  expect([response_text.trim(), response_truncated]).toEqual(['<secret>', true])
})

test('a proxied exchange is decompressed, and keeps no header', async () => {
  const app = await httpApp((_, response) =>
    response
      .writeHead(200, { 'Content-Encoding': 'gzip', 'Set-Cookie': 'sid=k3j4h5g6' })
      .end(gzipSync('is k3j4h5g6')),
  )
  const proxy = await proxyTo(app)
  await fetch(`${proxy.url}/in`, {
    method: 'POST',
    body: new URLSearchParams({ user: 'ann', password: 'x' }),
  })
  const [exchange] = proxy.exchanges
  const [recorded] = recordedExchanges([await capturedExchange(exchange, exchange.arrivedAt - 1500, app)])
  expect(recorded).toEqual({
    seq: 1,
    t: 1.5,
    method: 'POST',
    url: `${app}/in`,
    status: 200,
    request_type: 'application/x-www-form-urlencoded;charset=UTF-8',
    form: [
      ['user', 'ann'],
      ['password', '<secret>'],
    ],
    response_text: 'is <session:sid>',
  })
})

test.each([
  ['_wpnonce_create-user', '0123456789', '<secret>'],
  ['_wpnonce-custom-header-upload', 'a1b2c3d4e5', '<secret>'],
  ['_ajax_nonce-add-meta', '0123456789', '<secret>'],
  ['closedpostboxesnonce', 'a1b2c3d4e5', '<secret>'],
  ['nonce', '1767607200', '1767607200'],
  ['annonce', 'a1b2c3d4e5', 'a1b2c3d4e5'],
])("WordPress's nonces are secrets: %s=%s is kept as %s", (name, value, kept) => {
  const [{ form }] = record({ requestHeaders: FORM, requestBody: `${name}=${value}` })
  expect(form).toEqual([[name, kept]])
})

const [TOKEN, UUID] = ['9944b09199c62bcf9418ad846dd0e4bb', '0b9e6c1e-58a1-4b6e-9d0a-3f1c2a7e4d55']

test.each([
  ['/api/login/', '{"password":"a"}', `{"key":"${TOKEN}"}`, TOKEN],
  ['/api/auth/local', '{"password":"a"}', `{"data":{"access":"${TOKEN}"},"user":{"id":"${UUID}"}}`, TOKEN],
  ['/api/session', '{"password":"a"}', `{"id":"${UUID}"}`, UUID],
  [
    '/graphql',
    '{"query":"mutation { login(a: $a) }","password":"a"}',
    `{"data":{"login":"${TOKEN}"}}`,
    TOKEN,
  ],
  ['/users/ann/tokens', '{"name":"ci"}', `{"id":1,"sha1":"${TOKEN}"}`, TOKEN],
  ['/signin', 'pwd=a', TOKEN, TOKEN],
])(
  'the token that %s hands out is found with no header to show it',
  (path, requestBody, replyBody, token) => {
    const later = { url: `http://app.test/a/${token}` }
    const [signIn, save] = record({ url: `http://app.test${path}`, requestBody, replyBody }, later)
    expect([signIn.response_text, save.url]).toEqual([
      replyBody.replace(token, '<secret>'),
      'http://app.test/a/<secret>',
    ])
  },
)

test("the reply to a new user's save keeps its keys", () => {
  const replyBody = `{"ref":"${TOKEN}"}`
  const [save] = record({
    url: 'http://app.test/users',
    requestBody: '{"login":"a","password":"b"}',
    replyBody,
  })
  expect(save.response_text).toBe(replyBody)
})

test.each([
  ['/settings', 'name=smtp_password&value=MARK'],
  ['/settings/smtp_password', 'value=MARK'],
])("a form's value is a credential by the name that goes with it: %s %s", (path, requestBody) => {
  const [{ form }] = record({ url: `http://app.test${path}`, requestHeaders: FORM, requestBody })
  expect(form.at(-1)).toEqual(['value', '<secret>'])
})

test("a write keeps the app's own headers, without credentials", () => {
  const requestHeaders = {
    'x-tenant': 'acme',
    'x-hook': 'http://h/?token=abc',
    'x-api-key': KEY,
    accept: '*/*',
  }
  const [write, read] = record({ requestHeaders }, { requestHeaders, method: 'GET' })
  expect(write.request_headers).toEqual({ 'x-tenant': 'acme', 'x-hook': 'http://h/?token=<secret>' })
  expect(read.request_headers).toBeUndefined()
})

test.each([
  'a',
  'pass',
  's:1:"a";',
  'a="',
  'eyJ-',
  '://a:',
  '-----BEGIN PRIVATE KEY-----',
  'Bearer ',
  '\n ',
  '[["a",',
  'key=',
])('a long reply of %j is searched in good time', (unit) => {
  // CPU time, which other work on the machine does not stretch. A search that backtracks would take minutes.
  const before = process.cpuUsage()
  record({ replyBody: `:${unit.repeat(200_000 / unit.length)}` })
  expect(process.cpuUsage(before).user).toBeLessThan(5_000_000)
})

test.each([
  ['image/svg+xml', undefined],
  ['text/html', '<svg/>'],
])('a reply of type %s is kept as %s', async (type, kept) => {
  const app = await httpApp((_, response) => response.writeHead(200, { 'Content-Type': type }).end('<svg/>'))
  const proxy = await proxyTo(app)
  await (await fetch(proxy.url)).text()
  const [recorded] = recordedExchanges([await capturedExchange(proxy.exchanges[0], 0, app)])
  expect(recorded.response_text).toBe(kept)
})
