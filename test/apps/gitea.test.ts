import { describe, test } from 'vitest'
import { FAULTS, KINDS, runKind } from '../../scripts/trials/gitea/trial.js'
import { available } from '../support/needs.js'

// `npm run trial -- --examples` runs the same trial on every engine.
describe.runIf(available('gitea'))('Gitea on SQLite', () => {
  test.concurrent.for(KINDS)(
    '%s: ten correct writes are confirmed, and each spoiled one is refuted',
    { timeout: 480_000 },
    async (kind, { expect }) => {
      const results = await runKind('sqlite', kind)

      expect(results.filter((result) => !result.right)).toEqual([])
      expect(results.filter((result) => result.verdict === 'CONFIRMED')).toHaveLength(10)
      expect(results.filter((result) => result.verdict === 'REFUTED').map((result) => result.fault)).toEqual(
        FAULTS,
      )
    },
  )
})
