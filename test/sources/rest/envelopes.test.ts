import { expect, test } from 'vitest'
import { reply } from '../../support/http.js'
import { read, records } from './read.js'

const many = (length) => records(...Array.from({ length }, (_, at) => `r${at}`))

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
