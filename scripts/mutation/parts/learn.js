export const sources = ['src/infer/learn/**/*.ts']

export const tests = ['test/learn']

/** These need a server or a process, or test the judge. */
export const skip = /\/(cycle|enforcement|large-table)\.test\.ts|SIGTERM|SIGKILL/
