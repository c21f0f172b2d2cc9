import { configDefaults, defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

const SLOW = /\/test\/(apps|package|sources\/(differential|debezium))\//

/** Whole trials on real apps, which take minutes each. `npm run test:long` runs them. */
const LONG = 'test/apps/{gitea,gitea-learn,django-trial}.test.ts'

/** The slow files mostly wait, so the quick ones fill that time instead of coming before it. */
class SlowFirst extends BaseSequencer {
  override async sort(files) {
    const sorted = await super.sort(files)
    return sorted.toSorted((a, b) => Number(SLOW.test(b.moduleId)) - Number(SLOW.test(a.moduleId)))
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: [...configDefaults.exclude, ...(process.env.READBACK_LONG ? [] : [LONG])],
    globalSetup: ['test/support/build.ts', 'test/support/servers.ts'],
    maxWorkers: 4,
    sequence: { sequencer: SlowFirst },
    testTimeout: 120_000,
    hookTimeout: 180_000,
    experimental: { fsModuleCache: true },
  },
})
