import { expect, test } from 'vitest'
import { readSurface } from '../../../src/sources/read-surface.js'
import { medplum } from '../../scaffold/medplum.js'
import { bundle, httpServer } from '../../support/http.js'

const many = (length) => Array.from({ length }, (_, at) => ({ resourceType: 'Patient', id: `p${at}` }))
const surface = { kind: 'fhir', resourceType: 'Patient', searchParams: {}, fieldPaths: {}, dropFields: [] }
const read = (baseUrl) => readSurface({ ...surface, baseUrl, timeoutS: 30 }, {})

/** A server with no next links, whose pages hold `size` resources, or up to `most` if asked. */
async function served(length, { size = 20, most = 100, totalOf = (page) => page.length } = {}) {
  const server = await httpServer(({ url }) => {
    const page = many(length).slice(0, Math.min(most, Number(url.searchParams.get('_count') ?? size)))
    return bundle(page, { total: totalOf(page) })
  })
  const { rows, gap } = await read(server.url)
  return gap ?? rows.length
}

test('a total that counts only its page does not end the search', async () => {
  expect(await served(21)).toBe(21)
  expect(await served(8, { size: 7 })).toBe(8)
  expect(await served(7, { size: 7 })).toBe(7)
  expect(await served(21, { most: 20 })).toMatch(/may count only/)
  expect(await served(101)).toMatch(/may count only/)
})

test('a total that stays when the page shrinks counts all', async () => {
  expect(await served(20, { totalOf: () => 20 })).toBe(20)
})

test("Medplum's search of a usual page size is whole", async () => {
  const { url, repo } = await medplum()
  for (const _ of many(20)) await repo.createResource({ resourceType: 'Patient' })
  const { rows, gap } = await read(`${url}/fhir`)
  expect(gap ?? rows.length).toBe(20)
})
