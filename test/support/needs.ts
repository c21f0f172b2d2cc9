import { installed } from './installed.js'
import { serverVariables } from './servers.js'

const named = new Set()

/**
 * Whether tests that need it can run: `postgres`, `mysql`, `kafka`, `gitea`, `django`, or a program such as `chromium`.
 * `postgres-server` and `mysql-server` ask for the programs that `ownServer` starts.
 */
export function available(need) {
  const given = Object.hasOwn(serverVariables, need) && process.env[serverVariables[need]]
  if (given || installed(need.replace(/-server$/, ''))) return true
  const missing = `${need} is not installed (scripts/test installs it where it can)`
  if (process.env.CI) throw new Error(`${missing}, and under CI no test may be skipped`)
  if (!named.has(need)) process.stderr.write(`Skipping tests: ${missing}\n`)
  named.add(need)
  return false
}
