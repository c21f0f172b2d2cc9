export const sources = ['src/judge/**/*.ts', 'src/prove/faults/*.ts']

/** Test files, or folders of them. */
export const tests = ['test/judge', 'test/learn/enforcement.test.ts']

/** Tests to leave out, by "<file> <full name>": the slow ones, and those that need a server or a process. */
export const skip = /\/(random-overlaps|faults)\.test\.ts/

/** Test modules that are not evaluated anew for each mutant. They must not call the part's sources. */
export const keepLoaded = ['test/support/parsed.ts']

/** Costly tests, by the start of their path, that are run only against the mutants of one folder. */
export const reserved = { 'test/judge/fault-': 'src/prove/faults' }
