import { describe, expect, test } from 'vitest'
import { reply } from '../../support/http.js'
import { read, records } from './read.js'

const many = (length) => records(...Array.from({ length }, (_, at) => `r${at}`))
const asked = (url, name, fallback) => Number(url.searchParams.get(name) ?? fallback)
const pagers = {
  offset: (all, size, url) =>
    all.slice(asked(url, 'offset', 0)).slice(0, Math.min(size, asked(url, 'limit', size))),
  $skip: (all, size, url) => all.slice(asked(url, '$skip', 0)).slice(0, size),
  'pages from 1': (all, size, url) => all.slice((asked(url, 'page', 1) - 1) * size).slice(0, size),
  'pages from 0': (all, size, url) => all.slice(asked(url, 'page', 0) * size).slice(0, size),
}

describe.each(Object.keys(pagers))('a list that pages by %s, and gives no link', (name) => {
  const served = (length, size, totalOf) =>
    read(({ url }) => {
      const page = pagers[name](many(length), size, url)
      return { records: page, total: totalOf?.(page) }
    })

  test.each([20, 7])('is read to its end where its total counts a page of %i', async (size) => {
    for (const length of [size - 1, size, size + 1, 2 * size, 2 * size + 1]) {
      const { rows, gap } = await served(length, size, (page) => page.length)
      expect(gap ?? rows).toEqual(many(length))
    }
  })

  test('is read to its end with no total', async () => {
    for (const length of [20, 21]) expect((await served(length, 20)).rows).toEqual(many(length))
  })

  test('is whole after one more request where its total counts all records', async () => {
    const { rows, requests } = await served(20, 20, () => 20)
    expect(rows).toEqual(many(20))
    expect(requests).toHaveLength(2)
  })
})

test('records_paging goes on past a total that counts a short page', async () => {
  const answer = ({ url }) => {
    const page = many(8)
      .slice(asked(url, 'from', 0))
      .slice(0, 7)
    return { records: page, total: page.length }
  }
  expect((await read(answer, { paging: { by: 'offset', param: 'from' } })).rows).toEqual(many(8))
})

test('a total of a usual page size is no evidence by itself', async () => {
  expect((await read({ records: many(20), total: 20 })).gap).toMatch(/may count only.*records_total_path/)
  expect((await read({ records: many(19), total: 19 })).rows).toHaveLength(19)
})

test('an empty answer does not mark the end, since a server may take any param for a filter', async () => {
  const answer = ({ url }) => (url.search ? { records: [], total: 0 } : { records: many(20), total: 20 })
  expect((await read(answer)).gap).toMatch(/may count only/)
})

test('a server that refuses unknown params is asked for one at a time, and only about a full page', async () => {
  const strict = (length) => (request) =>
    [...request.url.searchParams.keys()].some((name) => name !== 'limit')
      ? reply({}, { status: 400 })
      : { records: many(length).slice(0, asked(request.url, 'limit', 20)), total: length }
  expect((await read(strict(20))).rows).toHaveLength(20)
  const { rows, requests } = await read(strict(7))
  expect([rows.length, requests.length]).toEqual([7, 2])
})

test('a list whose end is marked or declared takes one request', async () => {
  const list = { records: many(20), total: 20 }
  const ways = [[{ ...list, next: null }], [list, { totalPath: 'total' }], [list, { complete: true }]]
  for (const way of ways) expect((await read(...way)).requests).toHaveLength(1)
})

test('a count of pages that follows from such a total does not end the list', async () => {
  const answer = ({ url }) => {
    const page = pagers['pages from 1'](many(41), 20, url)
    return { records: page, total: page.length, total_pages: Math.ceil(page.length / 20) }
  }
  expect((await read(answer)).rows).toEqual(many(41))
})

test('a list that takes only a limit is read with a larger one', async () => {
  const answer = ({ url }) => {
    const page = many(8).slice(0, asked(url, 'per_page', 7))
    return { records: page, total: page.length }
  }
  expect((await read(answer)).rows).toEqual(many(8))
})

test('a link to a last page that is not this one means more records', async () => {
  const link = (first, last) => ({ link: `<?p=${first}>; rel="first", <?p=${last}>; rel="last"` })
  const ways = (first, last) => [
    reply({ records: many(3) }, { headers: link(first, last) }),
    { records: many(3), links: { first: `?p=${first}`, last: `?p=${last}` } },
    { records: many(3), _links: { last: { href: `/list?page[number]=${last}` } } },
  ]
  for (const answer of ways(1, 2)) expect((await read(answer)).gap).toMatch(/more records/)
  for (const answer of [...ways(1, 1), ...ways(1, 0)]) expect((await read(answer)).rows).toHaveLength(3)
})

test.each([
  [
    'Spring Data',
    {
      _links: { self: { href: '/list' }, profile: { href: '/profile' }, search: { href: '/list/search' } },
      page: { size: 20, totalElements: 3, totalPages: 1, number: 0 },
    },
  ],
  ['JSON:API', { meta: { 'record-count': 3, 'page-count': 1 }, jsonapi: { version: '1.0' } }],
  ['Hydra', { '@context': '/c', '@id': '/list', '@type': 'hydra:Collection', 'hydra:totalItems': 3 }],
])('the envelope of %s holds nothing unknown', async (_name, envelope) => {
  expect((await read({ records: many(3), ...envelope })).rows).toHaveLength(3)
  expect((await read({ records: many(2), ...envelope })).gap).toMatch(/not the total/)
})

test("Hydra's next link is followed", async () => {
  const view = { '@id': '/list', 'hydra:next': '/list?page=2' }
  const answer = ({ url }) =>
    url.search ? { records: records('b') } : { records: records('a'), 'hydra:view': view }
  expect((await read(answer)).ids).toEqual(['a', 'b'])
})
