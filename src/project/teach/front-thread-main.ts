import { parentPort, workerData } from 'node:worker_threads'
import { messageOf } from '../../model/errors.js'
import { type FrontSettings, startFront } from './front.js'

parentPort!.postMessage(
  await startFront(workerData as FrontSettings).then(
    (url) => ({ url }),
    (error: NodeJS.ErrnoException) => ({ problem: messageOf(error), isTaken: error.code === 'EADDRINUSE' }),
  ),
)
