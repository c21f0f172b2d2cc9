import { InputError } from '../model/errors.js'
import { cell } from '../model/value.js'

const SCHEMES = { postgres: 'postgres', postgresql: 'postgres', mysql: 'mysql', mariadb: 'mysql' }
const FORMS = 'Use sqlite:PATH, postgres://…, postgresql://…, mysql://…, mariadb://… or a SQLite path.'
const SECRET_PARAMETER = /([?&;\s](?=[\w.-]*=)[\w.-]*(?:pass|pwd|token|secret|api[_-]?key)[\w.-]*=)[^&\s]*/gi
const NEITHER = 'the database is neither a URL nor a path'
const CONNECTION_STRING =
  /:\/\/|(^|[\s;?&,{])["']?[\w.]*(pass(w(or)?d)?|pwd|secret|token|key)["']?\s*[=:](?!\w+\.db$)|..:[^\\]*@/i
/** `user/password@host`, as against a file or a folder with an @ in its name. */
const LOGIN = /^[^/\\.]+\/[^/]+@(?!.*\.(db|sqlite)\d?$)/
/** The `host=… dbname=…` of libpq, or the `Server=…;Database=…` of ADO.NET. */
const SETTINGS_LIST = /(^|[\s;])(host(addr)?|port|dbname|database|user|service|server|data source)\s*=/i
const SEVERAL_HOSTS = /^\/\/([^/?#]*@)?[^/?#@]*,[^/?#@]*(\/[^@?]*)?(\?|$)/

/** `sqlite:PATH`, `postgres://…` or `mysql://…`, from any spelling that a user may give. */
export function normaliseDatabaseUrl(text: string): string {
  const url = text.trim()
  // One letter before a colon is a Windows drive.
  const scheme = /^([a-z][a-z\d+.-]+):/i.exec(url)?.[1]?.toLowerCase()
  if (scheme === undefined && SETTINGS_LIST.test(url))
    throw refusal('the database is a list of settings, and must be a URL')
  if (scheme === undefined && LOGIN.test(url)) throw refusal(NEITHER)
  if (scheme === undefined) return sqliteUrl(url)
  const rest = url.slice(scheme.length + 1)
  if (scheme === 'sqlite') return sqliteUrl(rest.replace(/^\/\//, ''))
  const engine = cell(SCHEMES, scheme)
  if (engine === undefined) throw refusal(`the database scheme "${scheme}:" is not supported`)
  if (!rest.startsWith('//')) throw refusal(`a ${scheme} URL starts with ${scheme}://`)
  // A password with a bare / or # ends the address early, and messages would print its rest as the database's name.
  const { host = '', pathname = '', search = '', hash = '' } = URL.parse(url) ?? {}
  if (/[@=]/.test(host + pathname + hash) || (pathname === '' && /^\?[^=]*@|@[^&]*\//.test(search)))
    throw refusal('the database URL is malformed: percent-encode any / ? # or @ in its password')
  if (SEVERAL_HOSTS.test(rest)) throw severalHosts()
  return `${engine}:${rest}`
}

export function severalHosts(): InputError {
  const hint = 'Name the primary alone, or an address that always leads to it.'
  return new InputError('database-url', 'the database URL lists several hosts, and readback reads one', hint)
}

/** Whether a normalised URL names a file, which has a path and no password, rather than a server. */
export function isFileUrl(url: string): boolean {
  return url.startsWith('sqlite:')
}

function sqliteUrl(path: string): string {
  if (path === '') throw refusal('the database URL is empty')
  if (path === ':memory:') throw refusal('an in-memory SQLite database cannot be read from outside its app')
  // A mistyped URL must not become a path, which later messages would print.
  if (CONNECTION_STRING.test(path)) throw refusal(NEITHER)
  return `sqlite:${path}`
}

function refusal(problem: string): InputError {
  return new InputError('database-url', problem, FORMS)
}

/** The URL with `***` for its password and for secrets in its query. It need not be well-formed. */
export function redactUrl(url: string): string {
  const shown = url.replace(SECRET_PARAMETER, '$1***')
  // A password may hold any sign unescaped. But once a whole address has ended, an `@` is its query's.
  const query = shown.search(/\?[\w.-]+=/)
  const hasEnded = query > 0 && Boolean(URL.parse(shown.slice(0, query))?.pathname.slice(1))
  const host = shown.lastIndexOf('@', hasEnded ? query : Infinity) + 1
  return shown.slice(0, host).replace(/(:\/\/[^:/]*):.*/s, '$1:***@') + shown.slice(host)
}

/** Secrets are left out, not starred, so that the URL still works with a password from the environment. */
export function withoutPassword(url: string): string {
  return redactUrl(url)
    .replace(':***@', '@')
    .replace(/(?<=[?&])[\w.-]+=\*{3}&?/g, '')
    .replace(/[?&]$/, '')
}
