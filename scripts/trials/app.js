// Throwaway copies of the real apps under scripts/apps/, for trials and tests.
import { execFile } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

const run = promisify(execFile)
const script = (name) => fileURLToPath(new URL(`../apps/${name}/app.sh`, import.meta.url))
const handedOut = new Set()
const running = new Set()

function isFree(port) {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false))
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)))
  })
}

/** An app's database listens on the next port. Both lie below the range that outgoing connections use. */
export async function freePortPair() {
  for (;;) {
    const port = 2 * randomInt(10_000, 16_000)
    if (handedOut.has(port)) continue
    handedOut.add(port)
    if ((await isFree(port)) && (await isFree(port + 1))) return port
  }
}

/** Does nothing where the app is installed already. */
export async function installApp(name) {
  await run(script(name), ['install'])
}

/** Starts and seeds one of them. `engine` is for an app that offers a choice. */
export async function startApp(name, engine) {
  const dir = mkdtempSync(join(tmpdir(), `readback-${name}-`))
  // Under root, PostgreSQL runs as another user, who must reach its folder.
  chmodSync(dir, 0o711)
  const up = freePortPair().then((port) =>
    run(script(name), ['up', dir, `${port}`, ...(engine ? [engine] : [])]),
  )
  let stopped
  const stop = () => {
    stopped ??= Promise.allSettled([up]).then(async () => {
      await run(script(name), ['down', dir])
      rmSync(dir, { recursive: true, force: true })
      running.delete(stop)
    })
    return stopped
  }
  running.add(stop)
  try {
    await up
  } catch (error) {
    await stop()
    throw error
  }
  const env = readFileSync(join(dir, 'env'), 'utf8')
  const setting = (key) => env.match(new RegExp(`^${key}=(.*)$`, 'm'))[1]
  const url = setting('APP_URL')

  /** Makes the script's `n`th write of that kind, and returns the values that it sent. */
  async function write(kind, n, { through = url, user = 'alice' } = {}) {
    const { stdout } = await run(script(name), ['write', dir, kind, `${n}`, through, user])
    return JSON.parse(stdout)
  }
  return { dir, url, dbUrl: setting('DB_URL'), write, stop }
}

/** The servers run in sessions of their own, so that Ctrl-C alone would leave them behind. */
export function stopAppsOnSignal() {
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, async () => {
      await Promise.allSettled([...running].map((stop) => stop()))
      process.exit(130)
    })
  }
}
