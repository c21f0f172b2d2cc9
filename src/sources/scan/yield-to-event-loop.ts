import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 10
let lastTurn = performance.now()

/** Lets the event loop turn now and then, since a proxy may be serving from this process. */
export async function yieldToEventLoop(): Promise<void> {
  if (performance.now() - lastTurn < SLICE_MS) return
  await setImmediate()
  lastTurn = performance.now()
}
