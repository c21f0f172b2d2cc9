// The parts that are mutated. `tests` and `exclude` are globs, and `skip` is a pattern of test names.
// Tests that are slow, or that need a server or the built command, are left out.
export const PARTS = {
  judge: {
    sources: ['src/judge/**/*.ts', 'src/prove/faults/*.ts'],
    tests: ['test/judge/**/*.test.ts', 'test/learn/enforcement.test.ts'],
    exclude: ['test/judge/{random-overlaps,faults}.test.ts'],
  },
  contract: {
    sources: ['src/contract/**/*.ts'],
    tests: ['test/contract/*.test.ts', 'test/shadow/config.test.ts'],
    skip: 'a damaged contract',
  },
  learn: {
    sources: ['src/infer/learn/**/*.ts'],
    tests: ['test/learn/*.test.ts'],
    exclude: ['test/learn/{all-or-none,cycle,enforcement,free-columns,large-table}.test.ts'],
    skip: 'SIGTERM|SIGKILL',
  },
  join: {
    sources: [
      'src/analyze/{analyze,census,columns,join,outcome,read-rows,results,tally,time-range,vocabulary}.ts',
    ],
    tests: ['test/analyze/{counting,join,metrics,reading}.test.ts'],
    skip: 'interleaving changes nothing|a shortened line|a huge command',
  },
}
