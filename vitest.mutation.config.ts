import { defaultExclude, defineConfig } from 'vitest/config'
import { PARTS } from './scripts/mutation/parts.js'

// `npm run mutate` names the part.
const { tests, exclude = [], skip } = PARTS[process.env.READBACK_MUTATION_PART]

export default defineConfig({
  test: {
    include: tests,
    exclude: [...defaultExclude, ...exclude],
    testNamePattern: skip && new RegExp(`^(?!.*(${skip}))`),
    testTimeout: 120_000,
  },
})
