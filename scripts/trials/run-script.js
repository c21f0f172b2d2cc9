import { spawnSync } from 'node:child_process'

/** Runs SQL through the database's own client, which goes on after an error as it does when a script is pasted. Gives all that it prints. */
export function runScript(url, input) {
  const { protocol, hostname, port, username, password, pathname } = new URL(url)
  const account = ['-h', hostname, '-P', port, '-u', username, `--password=${password}`]
  const [program, ...args] =
    protocol === 'sqlite:'
      ? ['sqlite3', '-cmd', '.timeout 20000', '-cmd', 'PRAGMA foreign_keys = ON', pathname]
      : protocol.startsWith('postgres')
        ? ['psql', '-X', '-v', 'ON_ERROR_ROLLBACK=on', url]
        : ['mariadb', '--no-defaults', '--force', '--protocol=tcp', ...account, pathname.slice(1)]
  const { error, stdout, stderr } = spawnSync(program, args, { input, encoding: 'utf8' })
  if (error) throw error
  return stdout + stderr
}
