import { chmodSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { killChildren } from './child.js'
import { engines, stopServer } from './engines.js'

/** A folder that goes when this process ends, with its children, and with the server in each engine's subfolder. */
export function workFolder() {
  const root = mkdtempSync(join(tmpdir(), 'readback-bench-'))
  // Under root, PostgreSQL runs as another user.
  chmodSync(root, 0o755)
  // The children's mirrors then go with this folder, however they end.
  process.env.TMPDIR = root
  process.on('exit', () => {
    killChildren()
    for (const name of readdirSync(root)) if (name in engines) stopServer(join(root, name))
    rmSync(root, { recursive: true, force: true, maxRetries: 3 })
  })
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130))
  return root
}
