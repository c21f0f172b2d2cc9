import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 10
let lastYield = performance.now()

/** Lets other work run now and then, because a proxy may be serving requests from this process. */
export async function yieldToEventLoop(): Promise<void> {
  if (performance.now() - lastYield < SLICE_MS) return
  await setImmediate()
  lastYield = performance.now()
}
