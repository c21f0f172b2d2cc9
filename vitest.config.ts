import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

const SLOW = /\/test\/(apps|package|sources\/differential)\//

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
    globalSetup: ['test/support/build.ts', 'test/support/servers.ts'],
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    testTimeout: 120_000,
    hookTimeout: 180_000,
    experimental: { fsModuleCache: true },
  },
})
