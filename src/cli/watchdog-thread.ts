import { Session } from 'node:inspector'
import { runInNewContext } from 'node:vm'
import { parentPort, workerData } from 'node:worker_threads'
import type { WatchdogSettings } from './interruption.js'

// Hears Ctrl-C, which the main thread cannot while it computes, and ends a process that does not end by itself.

const { finishesFirst, samePressMs, haltEvent, haltMs, killMs } = workerData as WatchdogSettings
const never = new Int32Array(new SharedArrayBuffer(4))

/** Says whether SIGINT cut `work` short. `breakOnSigint` is Node's only way to hear it off the main thread. */
function isInterrupted(work: () => unknown): boolean {
  try {
    runInNewContext('work()', { work }, { breakOnSigint: true })
    return false
  } catch {
    return true
  }
}

/** Waits for a SIGINT, at most until `time`, and passes it on. Says whether one came. */
function hears(time = Infinity): boolean {
  const isHeard = isInterrupted(() => Atomics.wait(never, 0, 0, Math.max(0, time - performance.now())))
  if (isHeard) parentPort!.postMessage('SIGINT')
  return isHeard
}

function wait(ms: number): void {
  const time = performance.now() + ms
  while (hears(time));
}

// Between two waits, this outer one keeps a signal from killing the process.
isInterrupted(() => {
  hears()
  if (Atomics.load(finishesFirst, 0) === 1) {
    wait(samePressMs)
    hears()
  }
  wait(haltMs)
  // The inspector runs this in the midst of whatever JavaScript the main thread is running.
  const session = new Session()
  session.connectToMainThread()
  session.post('Runtime.evaluate', { expression: `process.emit('${haltEvent}')` })
  session.disconnect()
  wait(killMs - haltMs)
})
// The main thread is stuck outside JavaScript. The next start removes its working files.
process.kill(process.pid, 'SIGKILL')
