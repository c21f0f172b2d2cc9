// The second ledger under hand-written routes.
import { expect, test } from 'vitest'
import { bindParams } from '../../src/contract/route-params.js'
import { readRequest } from '../../src/proxy/read-request.js'
import { bad, outcomes, smallApp } from '../scaffold/small-app.js'
import { contract } from '../support/timeline.js'

const [C, UNREAD] = ['CONFIRMED', 'UNCERTAIN value-unaccounted']
const PAY =
  'effects: [{kind: record_written, table: payment, count_new_only: true, match: {ref: {param: ref}}}]\n'
const paying = () =>
  smallApp(
    'CREATE TABLE payment (id INTEGER PRIMARY KEY, ref TEXT, amount INTEGER DEFAULT 70, ward_id INTEGER)',
    ({ json, bug }, sql) =>
      sql('INSERT INTO payment (ref, amount) VALUES (?, ?)', json.ref, bug ? 70 : (json.amount ?? 70)),
  )
const pay = (ref, more, keys) => ({ json: { ref, ...more }, ...keys })

test('a field that no rule reads is undecided, whether the app stores it or drops it', async () => {
  const items = await (await paying()).under(
    PAY,
    {},
    pay('a'),
    pay('b', { amount: 7000 }),
    bad(pay('c', { amount: 7000 })),
    pay('d', {}, { path: '/save?amount=1' }),
  )
  expect(outcomes(items)).toEqual([C, UNREAD, UNREAD, UNREAD])
  expect(items[1].reasons).toEqual([expect.stringMatching(/sent value amount.*not_stored: \[amount\]$/)])
})

test('credentials, CSRF tokens, what `when` tests and what is named as not stored need no rule', async () => {
  const more = {
    password: 'hunter2',
    csrf_token: 'x',
    op: 'pay',
    screen: 'a',
    lines: [{ hint: 1 }, { hint: 2 }],
  }
  const items = await (await paying()).under(
    `${PAY}not_stored: [screen, lines.*.hint]`,
    { when: { op: 'pay' } },
    pay('a', more),
    pay('b', { ...more, op: ['pay', 'void'] }),
  )
  expect(outcomes(items)).toEqual([C, UNREAD])
})

test('a header counts where it names a tenant or a column, and not where it is plumbing', async () => {
  const headed = (ref, headers) => pay(ref, {}, { headers })
  const requests = [
    headed('a', { 'x-tenant-id': '4' }),
    headed('b', { 'x-ward': 'north' }),
    headed('c', { 'x-client-version': '2', 'x-debug': '1' }),
  ]
  expect(outcomes(await (await paying()).under(PAY, {}, ...requests))).toEqual([UNREAD, UNREAD, C])
  expect(
    outcomes(
      await (await paying()).under(
        `${PAY}pinned: {tenant: 4}`,
        { params: { tenant: { header: 'X-Tenant-Id' } } },
        requests[0],
      ),
    ),
  ).toEqual([C])
})

test('a header that chooses the operation is a sent value, and a harmless preference is none', async () => {
  const choosing = [
    { 'x-http-method': 'DELETE' },
    { 'x-github-event': 'delete' },
    { 'x-shopify-topic': 'orders/delete' },
    { 'ce-type': 'order.deleted' },
    { 'content-type': 'application/soap+xml; action="urn:Void"' },
    { prefer: 'return=minimal, tx=rollback' },
    { prefer: 'resolution=ignore-duplicates' },
  ]
  const harmless = [{ prefer: 'return=representation, count=exact, tx=commit' }, { 'x-event-id': '9' }]
  const requests = [...choosing, ...harmless].map((headers, at) => pay(`r${at}`, {}, { headers }))
  const items = await (await paying()).under(PAY, {}, ...requests)
  expect(outcomes(items)).toEqual([...choosing.map(() => UNREAD), C, C])
  expect(items[1].reasons[0]).toMatch(/pinned: \{x-github-event: VALUE\}$/)
})

test('a pinned preference holds beside any other', async () => {
  const preferring = (ref, prefer) => pay(ref, {}, { headers: { prefer } })
  const items = await (await paying()).under(
    `${PAY}pinned: {prefer.resolution: merge-duplicates}`,
    {},
    preferring('a', 'return=minimal,Resolution="merge-duplicates"'),
    preferring('b', 'resolution=ignore-duplicates'),
  )
  expect(outcomes(items)).toEqual([C, 'UNCERTAIN pin-differs'])
})

test('the advice names a GraphQL directive, and gives no line for a name that it masks', async () => {
  const skipped = { json: { query: 'mutation { pay(ref: "a") @skip(if: true) { id } }' } }
  const route = { when: { 'query.operation': 'mutation pay' }, params: { ref: 'query.pay.ref' } }
  const app = await smallApp('CREATE TABLE payment (id INTEGER PRIMARY KEY, ref TEXT)', () => {})
  const [directive] = await app.under(PAY, route, skipped)
  expect(directive.reasons[0]).toMatch(/pinned: \{"query.pay.@skip.if": VALUE\}$/)
  const [masked] = await (await paying()).under(PAY, {}, pay('a', { 'ada@example.org': 1 }))
  expect(masked.reasons[0]).not.toMatch(/ada|not_stored/)
})

test('a JSON path with two values takes no default', async () => {
  const route = { params: { amount: { body: 'p.amount', default: 70 } } }
  const check = PAY.replace('}}}', '}}, columns: {amount: {param: amount}}}')
  expect(
    outcomes(
      await (await paying()).under(check, route, pay('a'), pay('b', { p: { amount: 7 }, 'p.amount': 7 })),
    ),
  ).toEqual([C, 'UNCERTAIN request-unreadable'])
})

test('two requests are one write only if they differ in no value but their CSRF token', async () => {
  const route = { write: /^POST .*$/, when: {}, params: {}, contract: contract(`${PAY}not_stored: [on]`) }
  const digestOf = async ({ url = '/a', headers, contentType, body, ...fields }) =>
    bindParams(
      route,
      await readRequest({
        method: 'POST',
        url,
        headers,
        contentType,
        body: Buffer.from(body ?? JSON.stringify({ ref: 'a', ...fields })),
      }),
    ).digest
  const upload = (content) => ({
    contentType: 'multipart/form-data; boundary=b',
    body: `--b\r\ncontent-disposition: form-data; name="ref"; filename="a"\r\n\r\n${content}\r\n--b--`,
  })
  const differing = [
    {},
    { on: 1 },
    { on: 2 },
    { other: 1 },
    { password: 'x' },
    { password: 'y' },
    { url: '/b' },
    { headers: { 'idempotency-key': 'k' } },
    upload('x'),
    upload('y'),
  ]
  expect(new Set(await Promise.all(differing.map(digestOf))).size).toBe(differing.length)
  expect(await digestOf({ csrf_token: 'x', headers: { 'x-request-id': '1' } })).toBe(
    await digestOf({ csrf_token: 'y' }),
  )
})

test('a field that is only named like a credential is data', async () => {
  const data = [
    { payment_token: 'tok_1Nv0FGQ9RKHgCVdK' },
    { card: { token: 'tok_1Nv0FGQ9RKHgCVdK' } },
    { credentials: 'MD, PhD' },
    { pass: 'yes' },
    { force_reset_password: '1' },
    { payment_method_nonce: 'tokencc_bh_abc' },
  ]
  const proofs = [
    { user: { current_password: 'hunter2' } },
    { access_token: 'abc', api_key: 'k-1', token: 'test-token-1' },
    { _wpnonce: 'x', 'shop-cart-nonce': '3fa9c01b7e', 'visit[_token]': 'x', form_token: 'abc' },
  ]
  const requests = [...data, ...proofs].map((more, at) => pay(`r${at}`, more))
  const items = await (await paying()).under(PAY, {}, ...requests)
  expect(outcomes(items)).toEqual([...data.map(() => UNREAD), ...proofs.map(() => C)])
})
