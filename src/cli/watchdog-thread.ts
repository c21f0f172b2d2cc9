import { Session } from 'node:inspector'
// The global loads at its first use. A signal could cut that short, and would then be lost with this thread.
import { performance } from 'node:perf_hooks'
import { runInNewContext } from 'node:vm'
import { parentPort, workerData } from 'node:worker_threads'
import type { WatchdogSettings } from './interruption.js'

// Hears Ctrl-C, which the main thread cannot while it computes, and ends a process that does not end by itself.

const { finishesFirst, samePressMs, haltEvent, haltMs, killMs } = workerData as WatchdogSettings
const never = new Int32Array(new SharedArrayBuffer(4))
let firstAt: number | undefined
/** When the signal came that is to end the process. */
let endingAt = Infinity
let hasHalted = false

/** Runs `work` until SIGINT cuts it short. `breakOnSigint` is Node's only way to hear that off the main thread. */
function listenDuring(work: () => void): void {
  try {
    runInNewContext('work()', { work }, { breakOnSigint: true })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_INTERRUPTED') throw error
    const now = performance.now()
    firstAt ??= now
    if (Atomics.load(finishesFirst, 0) === 0 || now - firstAt > samePressMs)
      endingAt = Math.min(endingAt, now)
    parentPort!.postMessage('SIGINT')
  }
}

function sleepUntil(time: number): void {
  Atomics.wait(never, 0, 0, Math.max(0, time - performance.now()))
}

function watch(): void {
  sleepUntil(endingAt + haltMs)
  if (!hasHalted) {
    // The inspector runs this in the midst of whatever JavaScript the main thread is running.
    const session = new Session()
    session.connectToMainThread()
    session.post('Runtime.evaluate', { expression: `process.emit('${haltEvent}')` })
    session.disconnect()
    hasHalted = true
  }
  sleepUntil(endingAt + killMs)
  // The main thread is stuck outside JavaScript. The next start removes its working files.
  process.kill(process.pid, 'SIGKILL')
}

// While nothing listens, SIGINT kills the process. So one listener covers the moments in which the other starts again.
for (;;) {
  listenDuring(() => {
    for (;;) listenDuring(watch)
  })
}
