import { defineConfig } from 'vitest/config'

/** The tests that need no database server, no browser and no build. */
export default defineConfig({
  test: {
    include: [
      'test/{contract,docs,judge,proxy}/**/*.test.ts',
      'test/analyze/{join,metrics,reading}.test.ts',
      'test/fuzz/{bodies,change-logs,json}.test.ts',
      'test/learn/{carrying-over,enforcement,evidence,named-columns,users}.test.ts',
      'test/report/text.test.ts',
      'test/scaffold/infer/*.test.ts',
    ],
    exclude: ['test/judge/faults.test.ts'],
    // Loading the sources anew for each file would take longer than the tests do.
    isolate: false,
    testTimeout: 120_000,
    experimental: { fsModuleCache: true },
  },
})
