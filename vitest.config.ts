import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/build.ts', 'test/support/servers.ts'],
    testTimeout: 120_000,
    hookTimeout: 180_000,
    experimental: { fsModuleCache: true },
  },
})
