import { join } from 'node:path'
import { expect, test } from 'vitest'
import { recordFromHar } from '../../src/recording/har/record-from-har.js'
import { requestOf } from '../../src/recording/request-of.js'
import { project, readback } from '../support/cli.js'

const FORM = 'application/x-www-form-urlencoded'

function entry(request = {}, response = {}, second = 0) {
  return {
    startedDateTime: `2026-01-05T10:00:0${second}.000+01:00`,
    request: { method: 'POST', url: 'http://app.test/visits', headers: [], ...request },
    response: { status: 201, headers: [], ...response },
  }
}

const har = (entries, name = 'Playwright') => JSON.stringify({ log: { creator: { name }, entries } })

function record(text, files = {}) {
  const dir = project({ 'in/save.har': text, ...files })
  return recordFromHar({ har: join(dir, 'in/save.har'), out: join(dir, 'rec') })
}

test.each([
  ['encoded, by its size', 'a%2Bb+c', 12, 'a+b c', 0],
  ['typed, by its size', 'a+b', 10, 'a+b', 0],
  ['typed, by its space', '100%25 sure', -1, '100%25 sure', 0],
  ['probably encoded', 'Caf%C3%A9', -1, 'Café', 1],
  ['probably typed', 'a+b', -1, 'a+b', 1],
])("an unknown exporter's params: %s", async (_, value, bodySize, typed, warned) => {
  const postData = { mimeType: FORM, params: [{ name: 'note', value }] }
  const { exchanges, warnings } = await record(har([entry({ postData, bodySize })], 'Other'))
  expect([exchanges[0].form, warnings.length]).toEqual([[['note', typed]], warned])
})

test('a body that the HAR lacks is said to be missing', async () => {
  const cwd = project({ 'a.har': har([entry({ headers: [{ name: 'Content-Length', value: '31' }] })]) })
  const run = await readback(['record', '--har', 'a.har', '--out', 'rec'], { cwd })
  expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining('request 1 (POST) was not recorded') })
  expect((await record(har([entry({ bodySize: 31 })]))).exchanges[0].body_omitted).toBe('not in the HAR')
  expect((await record(har([entry({ bodySize: 0 })]))).exchanges[0]).not.toHaveProperty('body_omitted')
})

test('base64 is decoded, and text that is only marked so is read with a warning', async () => {
  const reply = (text) => entry({}, { content: { mimeType: 'application/json', encoding: 'base64', text } })
  const { exchanges, warnings } = await record(har([reply('eyJpZCI6N30='), reply('{"id":7}')]))
  expect(exchanges.map(({ response_text }) => response_text)).toEqual(['{"id":7}', '{"id":7}'])
  expect(warnings).toEqual([expect.stringContaining('reply to request 2 is marked base64 but is not')])
})

const multipart = (boundary) => ({
  mimeType: `multipart/form-data; boundary=${boundary}`,
  text: `--${boundary}\r\nContent-Disposition: form-data; name="note"\r\n\r\n1+1 é %41\r\n--${boundary}--\r\n`,
})

test.each([
  ['the boundary aa', 'Playwright', multipart('aa')],
  ['the boundary bb', 'Firefox', multipart('bb')],
  [
    'encoded params',
    'WebInspector',
    { mimeType: FORM, params: [{ name: 'note', value: '1%2B1+%C3%A9+%2541' }] },
  ],
  ['decoded params', 'Firefox', { mimeType: FORM, text: '', params: [{ name: 'note', value: '1+1 é %41' }] }],
  [
    'text beside params',
    'Firefox',
    { mimeType: FORM, text: 'note=1%2B1+%C3%A9+%2541', params: [{ name: 'note', value: '?' }] },
  ],
  [
    'JSON',
    'WebInspector',
    { mimeType: 'application/json; charset=iso-8859-1', text: '{"note":"1+1 é %41"}' },
  ],
  [
    'an attached file',
    'Playwright',
    { mimeType: 'application/json', text: '', params: [], _file: 'sent.json' },
  ],
])('%s from %s gives the same params', async (_, creator, postData) => {
  const { exchanges } = await record(har([entry({ postData })], creator), {
    'in/sent.json': '{"note":"1+1 é %41"}',
  })
  expect((await requestOf(exchanges[0])).body).toEqual({ note: '1+1 é %41' })
})

test.each(['gone.json', '../private.json'])('the attachment %s is not read', async (_file) => {
  const { exchanges, warnings } = await record(har([entry({ postData: { _file } })]), {
    'private.json': '{"a":1}',
  })
  expect(exchanges[0]).not.toHaveProperty('body')
  expect(warnings).toEqual([
    expect.stringContaining('not beside the HAR'),
    expect.stringContaining('not recorded'),
  ])
})

test('entries are put in order, and failed ones have no status', async () => {
  const { exchanges, meta } = await record(
    har([
      entry({}, { status: 0, _error: 'net::ERR_TIMED_OUT' }, 3),
      entry({ url: 'http://stats.test/hit' }, { status: -1 }, 2),
      entry({ method: 'GET', url: 'data:image/png;base64,AA==' }),
      entry({ method: 'GET' }, { status: 200 }, 1),
    ]),
  )
  expect(exchanges).toMatchObject([
    { seq: 1, t: 0, status: 200 },
    { seq: 2, t: 1, status: null },
    { seq: 3, t: 2, status: null, failed: 'net::ERR_TIMED_OUT' },
  ])
  expect(meta.appUrl).toBe('http://app.test')
})

test('a cookie that is listed only apart from the headers is redacted', async () => {
  const request = { url: 'http://app.test/s/k3j4h5g6/save', cookies: [{ name: 'sid', value: 'k3j4h5g6' }] }
  expect((await record(`\uFEFF${har([entry(request)])}`)).exchanges[0].url).toBe(
    'http://app.test/s/<session:sid>/save',
  )
})

test.each([
  [har([entry()]).slice(0, -9), 'cut off'],
  ['{"entries": []}', '`log` is missing'],
  [har([entry({ url: 7 })]), '`log.entries.0.request.url`'],
  [har([]), 'no request at all'],
  [har([entry({ method: 'GET' })]), 'no POST, PUT, PATCH or DELETE'],
])('refusal %#', async (text, problem) => {
  await expect(record(text)).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringContaining(problem),
  })
})
