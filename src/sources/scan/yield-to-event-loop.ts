import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 10
let lastTurn = performance.now()

/** Lets other work run now and then, because a proxy may be serving requests from this process. */
export async function yieldToEventLoop(): Promise<void> {
  if (performance.now() - lastTurn < SLICE_MS) return
  await setImmediate()
  lastTurn = performance.now()
}
