import fc from 'fast-check'
import { expect, test } from 'vitest'
import { database } from '../../support/databases.js'
import { inOrder, scenarios, stage } from '../../support/random-writes.js'
import { sourceOf, sources } from './watching.js'

test.each(sources)('$engine by $method reports exactly the rows written', async ({ engine, method }) => {
  const app = await database(engine)
  const source = await sourceOf(app, method)
  const kinds = new Set()
  const holds = fc.asyncProperty(scenarios, async (scenario) => {
    const { play } = await stage(app, scenario)
    const watch = await source.watch()
    try {
      for (const round of scenario.rounds) {
        const expected = await play(round)
        const period = await watch.next()
        expect(inOrder(period.changes)).toEqual(expected)
        expect(period).toMatchObject({ gaps: [], overflow: [], structure: [] })
        for (const { change } of expected) kinds.add(change)
      }
    } finally {
      await watch.close()
    }
  })
  await fc.assert(holds, { seed: 20_270_203, numRuns: 20, endOnFailure: true })
  expect(kinds.size).toBe(3)
})
