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
    "OpenMRS's list of links": (uri) => ({ links: [{ rel: 'next', uri }] }),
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
  ["Airtable's offset", { records: two, offset: 'itr/rec' }, /"offset" beside/],
  ['the offset of the next page', { records: two, offset: 2 }, /"offset" beside/],
  [
    "Pipedrive's flag",
    { records: two, additional_data: { pagination: { more_items_in_collection: true } } },
    /more records/,
  ],
  [
    'an unknown key deep in a holder',
    { records: two, meta: { page: { resume: 'x' } } },
    /"meta.page.resume"/,
  ],
  ['an unknown holder', { records: two, extra: { has_more: false } }, /"extra"/],
  ['an unknown key beside a total that is met', { records: two, total: 2, scroll: 'x' }, /"scroll"/],
  ['a key that may be a value, which is not quoted', { records: two, 'ada 7': 1 }, /an unknown key/],
  ['a status in words', { records: two, status: 'partial' }, /"status"/],
  ['a flag in words', { records: two, has_more: 'yes' }, /"has_more"/],
  ['a link of an unknown relation', { records: two, links: [{ rel: 'older', href: '/x' }] }, /"links"/],
  ['a next link of an unknown form', { records: two, links: [{ rel: 'next', to: 2 }] }, /not a link/],
  ['a Link header with no brackets', withHeaders({ link: '/list?page=2; rel="next"' }), /not a link/],
  ['a cursor in a header', withHeaders({ 'x-ms-continuation': 'abc' }), /"x-ms-continuation"/],
  ["PostgREST's unknown total", withHeaders({ 'content-range': '0-1/*' }), /how many/],
  ['a total that is no count', { records: two, total: { value: 2, relation: 'gte' } }, /how many/],
  ['a total of -1', { records: two, total: -1 }, /how many/],
  ['a repeated id', { records: records(7, '7') }, /repeated id/],
])('%s is a sign of a partial read', async (_sign, answer, cause) => {
  expect((await read(answer)).gap).toMatch(cause)
})

test.each([
  ['no sign at all', { records: two, rejected_writes: [{ id: 1 }], version: 9 }],
  ['empty error and link lists', { records: two, validationErrors: [], internalErrors: [], links: [] }],
  ['a total that is met', { records: two, total: 2, next: null, has_more: false, total_pages: 1 }],
  ['keys that describe the reply', { records: two, status: 'OK', request_id: 'r1', offset: 0, page: 1 }],
  ['an unknown key that is empty', { records: two, scroll: null, paging: { after: '' } }],
  ['an unknown key beside has_more: false', { records: two, has_more: false, url: '/list' }],
  ['a cursor beside has_more: false', { records: two, has_more: false, next_cursor: 'abc' }],
  ['another list named pages', { records: two, pages: [{ id: 1 }] }],
  ['headers that are met', withHeaders({ 'x-total-count': '2', 'x-next-page': '' })],
])('a reply with %s is whole', async (_name, answer) => {
  expect((await read(answer)).ids).toEqual(['a', 'b'])
})

test('a page as long as its limit is cut, unless something marks the end', async () => {
  const limited = { recordsPath: '/list?_limit=2' }
  expect((await read({ records: two }, limited)).gap).toMatch(/as long as its limit/)
  expect((await read({ records: two, count: 2 }, limited)).gap).toMatch(/as long as its limit/)
  expect((await read({ records: records('a') }, limited)).ids).toEqual(['a'])
  expect((await read({ records: two, total: 2 }, limited)).gap).toMatch(/may count only that page/)
  expect((await read({ records: two, total: 2 }, { ...limited, totalPath: 'total' })).ids).toEqual(['a', 'b'])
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

const many = (length) => records(...Array.from({ length }, (_, at) => at + 1))

test.each([10, 20, 25, 30, 50, 100, 1000])('%i records need a mark of the end', async (length) => {
  const list = many(length)
  expect((await read({ records: list })).gap).toMatch(/usual page size/)
  expect((await read(list, { recordsKey: null, recordsPath: '/list?limit=5000' })).gap).toMatch(/usual/)
  for (const end of [{ total: length }, { next: null }, { has_more: false }, { per_page: 5000 }])
    expect((await read({ records: list, ...end })).rows).toHaveLength(length)
  expect((await read({ records: list }, { complete: true })).rows).toHaveLength(length)
})

test('records_other_keys excuses the keys that it names, and no more', async () => {
  const keys = { otherKeys: ['stats'] }
  expect((await read({ records: two, stats: { open: 4 } }, keys)).ids).toEqual(['a', 'b'])
  expect((await read({ records: two, stats: 4, after: 'b' }, keys)).gap).toMatch(/"after"/)
  expect((await read({ records: many(20), stats: 4 }, keys)).gap).toMatch(/usual page size/)
})

test.each(['filter[limit]', 'pagination[pageSize]', 'itemsPerPage', '_end', 'sysparm_limit', 'max_items'])(
  'a page as long as %s asks for is a gap',
  async (name) => {
    const under = (size) => read({ records: two }, { recordsPath: `/list?${name}=${size}&patient=2` })
    expect((await under(2)).gap).toMatch(/as long as its limit/)
    expect((await under(3)).ids).toEqual(['a', 'b'])
  },
)

test('a URL that asks for a later page is not the whole list', async () => {
  for (const recordsPath of ['/list?page=2', '/list?offset=20'])
    expect((await read({ records: two }, { recordsPath })).gap).toMatch(/first page/)
})

test('proto3 JSON leaves an empty list out, which a mistyped key does not pass for', async () => {
  for (const empty of [{}, { totalSize: 0 }, { kind: 'list', nextPageToken: '' }])
    expect((await read(empty)).rows).toEqual([])
  for (const other of [{ notes: two }, { detail: 'Sign in' }, { totalSize: 3 }, { nextPageToken: 'x' }])
    expect((await read(other)).gap).toBeDefined()
})

describe('records_paging', () => {
  const pageOf = (all, from) => ({ records: all.slice(from, from + 2) })
  const asked = ({ url }, name, fallback = 0) => Number(url.searchParams.get(name) ?? fallback)
  const cursorAfter = (all, from) => (from + 2 < all.length ? `${from + 2}` : undefined)
  const ways = {
    'a cursor': [
      { by: 'cursor', param: 'offset', path: 'offset' },
      (all, request) => ({
        ...pageOf(all, asked(request, 'offset')),
        offset: cursorAfter(all, asked(request, 'offset')),
      }),
    ],
    'a cursor in a header': [
      { by: 'header', param: 'c', header: 'X-Cursor' },
      (all, request) =>
        reply(pageOf(all, asked(request, 'c')), {
          headers: { 'x-cursor': cursorAfter(all, asked(request, 'c')) ?? '' },
        }),
    ],
    'the last record': [
      { by: 'last_record', param: 'after', field: 'id' },
      (all, request) => ({
        ...pageOf(all, asked(request, 'after')),
        has_more: asked(request, 'after') + 2 < all.length,
      }),
    ],
    'an offset': [{ by: 'offset', param: 'start' }, (all, request) => pageOf(all, asked(request, 'start'))],
    'pages from 0': [{ by: 'page', param: 'p' }, (all, request) => pageOf(all, 2 * asked(request, 'p'))],
    'pages from 1': [
      { by: 'page', param: 'p' },
      (all, request) => pageOf(all, 2 * asked(request, 'p', 1) - 2),
    ],
    'pages with a total, and an error past the end': [
      { by: 'page', param: 'p' },
      (all, request) => {
        const from = 2 * asked(request, 'p', 1) - 2
        return from > 0 && from >= all.length
          ? reply({}, { status: 400 })
          : { ...pageOf(all, from), total: all.length }
      },
    ],
    'a Range header': [
      { by: 'range' },
      (all, { headers }) => {
        const from = Number.parseInt(headers.range ?? '0', 10)
        if (from > 0 && from >= all.length) return reply({}, { status: 416 })
        const range = `${from}-${Math.min(from + 1, all.length - 1)}/*`
        return reply(pageOf(all, from), {
          status: 206,
          headers: { 'content-range': all.length > 0 ? range : '*/*' },
        })
      },
    ],
  }

  test.each(Object.keys(ways))('follows %s to the end', async (name) => {
    const [paging, answer] = ways[name]
    for (const length of [0, 1, 2, 4, 5]) {
      const { rows, gap } = await read((request) => answer(many(length), request), { paging })
      expect(gap ?? rows.map(({ id }) => Number(id.num))).toEqual(many(length).map(({ id }) => id))
    }
  })

  test('is a gap where its cursor is mistyped, or the server ignores its param', async () => {
    const mistyped = { paging: { by: 'cursor', param: 'offset', path: 'ofset' } }
    expect((await read({ records: two, offset: 'x' }, mistyped)).gap).toMatch(/"offset"/)
    expect((await read({ records: two, next_cursor: 'x' }, mistyped)).gap).toMatch(/not a link/)
    for (const by of ['offset', 'page'])
      expect((await read({ records: two }, { paging: { by, param: 'x' } })).gap).toBeDefined()
  })
})
