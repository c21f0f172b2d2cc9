import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { root } from '../support/cli.js'

// Each round signals a little later than the last if the main thread heard it, and otherwise a little sooner.
const ROUNDS = `
  import { once } from 'node:events'
  import { setTimeout as sleep } from 'node:timers/promises'
  import { Worker } from 'node:worker_threads'
  const workerData = { finishesFirst: new Int32Array(new SharedArrayBuffer(4)).fill(1), samePressMs: 500 }
  for (let round = 0, waitMs = 5; round < 40; round++) {
    process.removeAllListeners('SIGINT')
    const byMain = new Promise((resolve) => process.on('SIGINT', () => resolve(1.2)))
    const worker = new Worker(process.argv[1], { workerData, execArgv: [] })
    const byWatchdog = once(worker, 'message').then(() => 0.8)
    await once(worker, 'online')
    await sleep(waitMs)
    process.kill(process.pid, 'SIGINT')
    waitMs *= await Promise.race([byMain, byWatchdog])
    await worker.terminate()
  }
  console.log('heard')`

test('a Ctrl-C is heard also as the watchdog starts to listen', async () => {
  const words = ['--input-type=module', '-e', ROUNDS, join(root, 'dist/cli/watchdog-thread.js')]
  expect((await promisify(execFile)(process.execPath, words)).stdout).toBe('heard\n')
})
