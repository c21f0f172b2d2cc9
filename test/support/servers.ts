import { execFile } from 'node:child_process'
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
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

function serverFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'readback-server-'))
  // Under root, PostgreSQL runs as another user.
  chmodSync(dir, 0o755)
  return dir
}

async function up(engine, dir, options = []) {
  const kind = { mysql: isOracle ? 'mysql' : 'mariadb', oracle: 'mysql' }[engine] ?? engine
  return (await run('up', kind, dir, String(await freePort()), ...options)).stdout.trim()
}

/** A throwaway server. `options` go on its command line. The engine `oracle` is Oracle's MySQL in any run. */
export async function startServer(engine, options = []) {
  const dir = serverFolder()
  const stop = async () => {
    await run('down', dir)
    rmSync(dir, { recursive: true, force: true })
  }
  try {
    const url = await up(engine, dir, options)
    return { url, dir, pid: Number(readFileSync(join(dir, 'pid'), 'utf8')), stop }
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

const workerServers = new Map()

/**
 * The URL of the server that the environment names, or else of one that this worker's files use in turn. Workers share
 * none, since one test's open transaction or new account shows in every database of a server.
 */
export function workerServer(engine) {
  const start = async () => {
    const dir = join(process.env.READBACK_TEST_FOLDER, `${engine}-${process.env.VITEST_POOL_ID}`)
    if (!existsSync(join(dir, 'url'))) writeFileSync(join(dir, 'url'), await up(engine, dir))
    return readFileSync(join(dir, 'url'), 'utf8')
  }
  if (!workerServers.has(engine)) workerServers.set(engine, process.env[serverVariables[engine]] || start())
  return workerServers.get(engine)
}

/** Makes the folder of the workers' servers, and stops them after the run. */
export default function setup() {
  const folder = (process.env.READBACK_TEST_FOLDER = serverFolder())
  return async () => {
    await Promise.all(readdirSync(folder).map((name) => run('down', join(folder, name))))
    rmSync(folder, { recursive: true, force: true })
  }
}
