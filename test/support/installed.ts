import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'

/** The path of a program, looking also where Debian keeps its servers. */
export function program(name) {
  const postgres = '/usr/lib/postgresql'
  const versions = existsSync(postgres) ? readdirSync(postgres).map((v) => join(postgres, v, 'bin')) : []
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', ...versions]
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path))
}

const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache')
const has = (...names) => names.every((name) => program(name) !== undefined)
const checks = {
  postgres: () => has('initdb'),
  mysql: () => has('mariadbd', 'mariadb-install-db', 'mariadb'),
  oracle: () => has('micromamba'),
  kafka: () => has('java', 'mvn', 'curl'),
  django: () =>
    ['django', 'psycopg2', 'MySQLdb'].every((name) => existsSync(`/usr/lib/python3/dist-packages/${name}`)) &&
    has('jq', 'curl'),
  gitea: () => existsSync(join(cache, 'readback-apps/gitea/bin/gitea')) && has('jq', 'curl'),
}

/** Whether this machine can run it. A name without a check of its own is a program on the PATH. */
export function installed(name) {
  return Object.hasOwn(checks, name) ? checks[name]() : has(name)
}
