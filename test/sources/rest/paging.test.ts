import { describe, expect, test } from 'vitest'
import { reply } from '../../support/http.js'
import { read, records } from './read.js'

const two = records('a', 'b')
const withHeaders = (headers) => reply({ records: two }, { headers })

describe('the next page is followed', () => {
  const envelopes = {
    next: (url) => ({ next: url }),
    'a relative next_url': () => ({ next_url: '?page=2' }),
    'links.next': (url) => ({ links: { next: url } }),
    '_links.next.href': (url) => ({ _links: { next: { href: url } } }),
    'a list of links': (href) => ({ links: [{ rel: 'next', href }] }),
    '@odata.nextLink': (url) => ({ '@odata.nextLink': url }),
    'meta.pagination.next, beside a cursor': (url) => ({
      next_cursor: 'x',
      meta: { pagination: { next: url } },
    }),
  }
  const paged = (first) => (request) =>
    request.url.search ? { records: records('c') } : first(`${request.url.href}?page=2`)

  test.each(Object.keys(envelopes))('from %s', async (name) => {
    const { ids } = await read(paged((url) => ({ records: two, ...envelopes[name](url) })))
    expect(ids).toEqual(['a', 'b', 'c'])
  })

  test('from records_next_path', async () => {
    const answer = paged((url) => ({ records: two, go: { on: url } }))
    expect((await read(answer, { nextPath: 'go.on' })).ids).toEqual(['a', 'b', 'c'])
  })

  test('from the Link header', async () => {
    const link = (url) => `</list?page=9,9>; title="a, <b>"; rel="first", <${url}>; rel="next last"`
    expect((await read(paged((url) => withHeaders({ link: link(url) })))).ids).toEqual(['a', 'b', 'c'])
  })

  test('past an empty page', async () => {
    expect((await read(paged((next) => ({ records: [], next })))).ids).toEqual(['c'])
  })

  test('for 50 pages, and no further', async () => {
    const pages = (count) => (request) => {
      const page = Number(request.url.searchParams.get('page') ?? 1)
      return { records: records(`r${page}`), next: page < count ? `?page=${page + 1}` : null }
    }
    expect((await read(pages(50))).ids).toHaveLength(50)
    expect((await read(pages(51))).gap).toMatch(/after 50 pages/)
  })

  test('and overlapping pages are read again, three times at most', async () => {
    const overlapping = (times) => (request) =>
      request.url.search
        ? { records: times-- > 0 ? records('b', 'd') : records('c', 'd'), total: 4 }
        : { records: two, total: 4, next: '?page=2' }
    expect((await read(overlapping(2))).ids).toEqual(['a', 'b', 'c', 'd'])
    expect((await read(overlapping(3))).gap).toMatch(/repeated id/)
  })
})

test.each([
  ['a 206', reply({ records: two }, { status: 206 }), /206/],
  ['Content-Range', withHeaders({ 'content-range': 'items 0-1/3' }), /total/],
  ['a Content-Range that starts late', withHeaders({ 'content-range': '2-3/*' }), /first page/],
  ['X-Total-Count', withHeaders({ 'x-total-count': '3' }), /total/],
  ['X-WP-TotalPages', withHeaders({ 'x-wp-totalpages': '2' }), /more records/],
  ['X-Next-Page', withHeaders({ 'x-next-page': '2' }), /not a link/],
  ['total', { records: two, total: 3 }, /total/],
  ['total_count as text', { records: two, total_count: '3' }, /total/],
  ['count', { records: two, count: 3 }, /total/],
  ['meta.total', { records: two, meta: { total: 3 } }, /total/],
  ['page.totalPages', { records: two, page: { totalPages: 2 } }, /more records/],
  ['has_more', { records: two, has_more: true }, /more records/],
  ['truncated', { records: two, truncated: true }, /more records/],
  ['done: false', { records: two, done: false }, /more records/],
  ['a cursor', { records: two, nextPageToken: 'abc' }, /not a link/],
  ['a page number', { records: two, next_page: 2 }, /not a link/],
  ['a link to itself', { records: two, next: '/list' }, /same page/],
  ['an earlier page', { records: two, previous: '/list?page=1' }, /first page/],
  ["a page as long as the envelope's limit", { records: two, per_page: 2 }, /limit/],
  ['a repeated id', { records: records(7, '7') }, /repeated id/],
])('%s is a sign of a partial read', async (_sign, answer, cause) => {
  expect((await read(answer)).gap).toMatch(cause)
})

test.each([
  ['no sign at all', { records: two, rejected_writes: [{ id: 1 }], version: 9 }],
  ['empty error and link lists', { records: two, validationErrors: [], internalErrors: [], links: [] }],
  ['a total that is met', { records: two, total: 2, next: null, has_more: false, total_pages: 1 }],
  ['a total that is no count', { records: two, total: 12.5 }],
  ['a cursor beside has_more: false', { records: two, has_more: false, next_cursor: 'abc' }],
  ['a counter named next_id', { records: two, next_id: 3 }],
  ['another list named pages', { records: two, pages: [{ id: 1 }] }],
  ['an unknown total', withHeaders({ 'content-range': '0-1/*' })],
  ['headers that are met', withHeaders({ 'x-total-count': '2', 'x-next-page': '' })],
])('a reply with %s is whole', async (_name, answer) => {
  expect((await read(answer)).ids).toEqual(['a', 'b'])
})

test('a page as long as its limit is cut, unless something marks the end', async () => {
  const limited = { recordsPath: '/list?_limit=2' }
  expect((await read({ records: two }, limited)).gap).toMatch(/as long as its limit/)
  expect((await read({ records: two, count: 2 }, limited)).gap).toMatch(/as long as its limit/)
  expect((await read({ records: records('a') }, limited)).ids).toEqual(['a'])
  expect((await read({ records: two, total: 2 }, limited)).ids).toEqual(['a', 'b'])
  expect((await read({ records: two, next: null }, limited)).ids).toEqual(['a', 'b'])
  expect((await read({ records: two }, { ...limited, complete: true })).ids).toEqual(['a', 'b'])
})

test('records_complete does not outweigh what the server says', async () => {
  expect((await read({ records: two, total: 3 }, { complete: true })).gap).toMatch(/total/)
})

test('records_total_path must be there and be met, and replaces a guessed total', async () => {
  const keys = { totalPath: 'stats.n' }
  expect((await read({ records: two }, keys)).gap).toMatch(/no total at "stats.n"/)
  expect((await read({ records: two, stats: { n: 1 } }, keys)).gap).toMatch(/total/)
  expect((await read({ records: two, stats: { n: 2 }, total: 990 }, keys)).ids).toEqual(['a', 'b'])
})

test('signs beside a nested list count', async () => {
  const keys = { recordsKey: 'result.items' }
  expect((await read({ result: { items: two, total: 3 } }, keys)).gap).toMatch(/total/)
  expect((await read({ result: { items: two, total: 2 } }, keys)).ids).toEqual(['a', 'b'])
})

test('fields are dropped after the ids are checked', async () => {
  const keys = { dropFields: ['id'] }
  expect((await read({ records: records('a', 'a') }, keys)).gap).toMatch(/repeated id/)
  expect((await read({ records: [{ id: 'a', note: 'x' }] }, keys)).rows).toEqual([{ note: 'x' }])
})
