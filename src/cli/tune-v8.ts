import { setFlagsFromString } from 'node:v8'

/**
 * Thousands of our functions are each a little hot, and by default V8 spends more on compiling them than that saves.
 * Later Nodes have a cheaper compiler for such code, and print an error for the second flag.
 */
const COMPILE_LESS = [
  '--no-turbo-inlining',
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=500000'] : []),
]

const HEAP = {
  short: ['--semi-space-growth-factor=8'],
  // By default V8 lets the heap grow to several times what is in use, and a gateway runs for weeks beside an app.
  resident: ['--heap-growing-percent=25', '--semi-space-growth-factor=1', '--no-parallel-scavenge'],
}

export function tuneV8(run: keyof typeof HEAP): void {
  for (const flag of [...COMPILE_LESS, ...HEAP[run]]) setFlagsFromString(flag)
}
