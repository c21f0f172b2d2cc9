// A URL is often copied from an app, and holds the parameters of the app's own driver. Ours ignore what they do not
// know, and could then read another database, or read it less safely than the URL asks. So each parameter is either
// honoured, or dropped as harmless, or refused.
import { severalHosts } from '../../contract/database-url.js'
import { InputError } from '../../model/errors.js'
import { cell } from '../../model/value.js'

/** Names are matched in lower case, and without `-`, `_` and `.`. */
export interface ParameterRules {
  /** The names that we honour, as the driver or our TLS code spells them. */
  readonly honoured: readonly string[]
  readonly aliases: Readonly<Record<string, string>>
  /** Names that the engine's TLS code honours or refuses itself. */
  readonly passed?: RegExp
  /** Matches each `name=value` that sounds as if it mattered, and asks for nothing that we do not do anyway. */
  readonly harmless?: RegExp
  /** The driver takes the host, the port and the account from the query too. */
  readonly readsAddress: boolean
  /** The variable by which the engine's own client fills in an address from a file, which we do not read. */
  readonly serviceEnv?: string
}

const ADDRESS = ['host', 'port', 'user', 'password', 'database']
const ALIASES = { dbname: 'database', db: 'database', username: 'user', passwd: 'password' }

export const POSTGRES_PARAMETERS: ParameterRules = {
  honoured: [
    'options',
    'application_name',
    'fallback_application_name',
    'channel_binding',
    'ssl',
    'sslmode',
    'sslrootcert',
    'sslcrl',
    'sslcert',
    'sslkey',
    'sslpassword',
    'sslnegotiation',
    'sslaccept',
  ],
  aliases: {},
  harmless:
    /^(gssencmode=(disable|prefer)|sslminprotocolversion=TLSv1(\.[12])?|requiressl=0|(sslsni|sslcompression|loadbalancehosts)=.*)$/,
  readsAddress: true,
  serviceEnv: 'PGSERVICE',
}

export const MYSQL_PARAMETERS: ParameterRules = {
  honoured: [
    'socketPath',
    'compress',
    'maxAllowedPacket',
    'allowPublicKeyRetrieval',
    'serverPublicKey',
    'enableCleartextPlugin',
    'insecureAuth',
    'password1',
    'password2',
    'password3',
    'passwordSha1',
  ],
  aliases: { socket: 'socketPath', unixsocket: 'socketPath' },
  passed: /ssl|tls|certificate/,
  readsAddress: false,
}

/** Words for how safely we connect, and words for where. */
const SAFETY =
  /ssl|tls|cert|crypt|secur|verif|trust|gssenc|binding|^require|^ca(file|path)?$|keystore|publickey/
const PLACE =
  /host|socket(?!.*timeout)|service|instance|proxy|^ssh|pipe$|^(db|database)|^(server(name)?|addr(ess)?|portnumber|uid|pwd|replication)$|^pass|(default|option)s?(file|group)/

const CHOICES: Readonly<Record<string, readonly string[]>> = {
  channel_binding: ['disable', 'prefer', 'require'],
  sslaccept: ['strict', 'accept_invalid_certs'],
}

/** Leaves in the URL only what is honoured, in the place and the spelling in which it is read. Throws `InputError`. */
export function settleParameters(url: URL, rules: ParameterRules): void {
  const kept = new URLSearchParams()
  for (const [given, value] of url.searchParams) {
    const name = honouredName(given, value, rules)
    if (name === undefined) continue
    checkValue(name, value)
    if (kept.has(name) && kept.get(name) !== value) throw refusal(`${name} is given twice`, 'Keep one.')
    kept.set(name, value)
  }
  url.username = escapePercents(url.username)
  url.password = escapePercents(url.password)
  for (const name of rules.readsAddress ? ['database'] : ADDRESS) {
    const value = kept.get(name)
    if (value) moveToAddress(url, name, value)
    kept.delete(name)
  }
  url.search = kept.toString()
  const isWhole = (url.host !== '' || kept.has('host')) && url.pathname.length > 1
  if (rules.serviceEnv && process.env[rules.serviceEnv] && !isWhole)
    throw refusal(`the host or the database is missing, and ${rules.serviceEnv} is not read`, 'Name both.')
}

/** Undefined for a harmless parameter. */
function honouredName(given: string, value: string, rules: ParameterRules): string | undefined {
  const name = plain(given)
  const known =
    [...ADDRESS, ...rules.honoured].find((one) => plain(one) === name) ??
    cell({ ...ALIASES, ...rules.aliases }, name)
  if (known) return known
  if (rules.passed?.test(name)) return given
  if (rules.harmless?.test(`${name}=${value}`) || !(SAFETY.test(name) || PLACE.test(name))) return undefined
  // What is no plain word may be a piece of a password.
  const shown = /^[a-z_.-]{1,40}$/i.test(given) && value !== '' ? given : 'a parameter'
  throw refusal(
    `${shown} is not supported, and bears on where or how safely readback connects`,
    'Remove it. Put the host and the database in the URL itself, and ask for TLS with sslmode.',
  )
}

function checkValue(name: string, value: string): void {
  if ((name === 'host' || name === 'port') && value.includes(',')) throw severalHosts()
  if (name === 'port' && !(/^\d*$/.test(value) && Number(value) < 65_536))
    throw refusal('port is not understood', 'Give a number up to 65535.')
  const choices = cell(CHOICES, name)
  if (choices && !choices.includes(value))
    throw refusal(`${name} is not understood`, `Use ${choices.join(', ')}.`)
}

function moveToAddress(url: URL, name: string, value: string): void {
  if (name === 'database') {
    url.pathname = `/${value.replaceAll('%', '%25')}`
    return
  }
  // A URL with no host has no place for a port or an account.
  url.hostname = name === 'host' ? encodeURIComponent(value) : url.hostname || 'localhost'
  if (name === 'port') url.port = value
  if (name === 'user') url.username = encodeURIComponent(value)
  if (name === 'password') url.password = encodeURIComponent(value)
}

/** A `%` that starts no escape is meant as it stands. If the rest then spells no text, every `%` is. */
function escapePercents(text: string): string {
  const escaped = text.replace(/%(?![\da-f]{2})/gi, '%25')
  try {
    decodeURIComponent(escaped)
    return escaped
  } catch {
    return text.replaceAll('%', '%25')
  }
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[-_.]/g, '')
}

function refusal(problem: string, hint: string): InputError {
  return new InputError('database-url', `in the database URL, ${problem}`, hint)
}
