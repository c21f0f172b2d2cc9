import { execFile } from 'node:child_process'
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { installed } from './installed.js'
import { isOracle } from './mysql-flavors.js'

/** Each holds a superuser's URL. */
export const serverVariables = { postgres: 'READBACK_TEST_POSTGRES', mysql: 'READBACK_TEST_MYSQL' }

const script = fileURLToPath(new URL('../../scripts/apps/db.sh', import.meta.url))
const run = (...args) => promisify(execFile)(script, args)

export async function freePort() {
  const server = createServer()
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const { port } = server.address()
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** A throwaway server. `options` go on its command line. The engine `oracle` is Oracle's MySQL in any run. */
export async function startServer(engine, options = []) {
  const dir = mkdtempSync(join(tmpdir(), 'readback-server-'))
  // Under root, PostgreSQL runs as another user.
  chmodSync(dir, 0o755)
  const halt = () => run('down', dir)
  const stop = async () => {
    await halt()
    rmSync(dir, { recursive: true, force: true })
  }
  try {
    const kind = { mysql: isOracle ? 'mysql' : 'mariadb', oracle: 'mysql' }[engine] ?? engine
    const { stdout } = await run('up', kind, dir, String(await freePort()), ...options)
    return { url: stdout.trim(), dir, pid: Number(readFileSync(join(dir, 'pid'), 'utf8')), stop }
  } catch (error) {
    await stop()
    throw error
  }
}

/** A server for one test to kill or reconfigure: `{url, dir, pid, stop()}`. It is stopped after the test. */
export async function ownServer(engine, options = []) {
  // Vitest cannot be imported by a global setup, which this file also is.
  const { onTestFinished } = await import('vitest')
  const server = await startServer(engine, options)
  onTestFinished(server.stop)
  return server
}

/** Starts the servers that all tests share, unless the environment names running ones. */
export default async function setup() {
  const wanted = Object.entries(serverVariables).filter(
    ([engine, name]) => !process.env[name] && installed(engine),
  )
  const started = await Promise.allSettled(
    wanted.map(async ([engine, name]) => {
      const server = await startServer(engine)
      process.env[name] = server.url
      return server
    }),
  )
  const stop = async () => {
    await Promise.all(started.map((result) => result.value?.stop()))
  }
  const failed = started.find((result) => result.status === 'rejected')
  if (!failed) return stop
  await stop()
  throw failed.reason
}
