import type { CaptureMethod } from '../contract/contract.js'
import { InputError } from '../model/errors.js'
import type { Capture, Database, Watch, WatchOptions } from './source.js'

const NO_CAPTURE = { unavailable: 'this engine offers no faster method' }

/** Takes the engine's faster method where it can be used, and otherwise scans, saying why. */
export async function watchByMethod(
  method: CaptureMethod | 'debezium',
  capture: Capture | undefined,
  database: Database,
  options: WatchOptions,
): Promise<Watch> {
  const scan = async (why?: string): Promise<Watch> =>
    (await import('./scan/scan-watch.js')).watchByScan(database, options, why)
  if (method === 'scan') return scan()
  const fast = (await capture?.watch(options)) ?? NO_CAPTURE
  if (!('unavailable' in fast)) return fast
  if (method === 'auto') return scan(fast.unavailable)
  throw new InputError(
    'method-unavailable',
    `the method \`${method}\` is not available: ${fast.unavailable}`,
    `Run \`readback doctor --db URL\` for the grants and settings that it needs, or use \`${method === 'log' ? 'auto' : 'scan'}\`.`,
  )
}
