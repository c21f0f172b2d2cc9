// libpq's TLS settings, with the meaning that psql gives them. The driver reads the same names differently.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { checkServerIdentity, type ConnectionOptions, type PeerCertificate } from 'node:tls'
import pg from 'pg'
import { UnreadableError } from '../../model/errors.js'
import { tlsFile } from '../server/tls-file.js'

export type PostgresTransport = Pick<pg.ClientConfig, 'connectionString' | 'ssl'> & {
  /** Set only where it is required. */
  readonly enableChannelBinding: boolean
  readonly sslnegotiation: string | undefined
}

/** Whether each attempt uses TLS, in order. */
const ATTEMPTS = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  'verify-ca': [true],
  'verify-full': [true],
} as const
type Mode = keyof typeof ATTEMPTS

const USUAL_FILES = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
}
const OWN_SETTINGS = [...Object.keys(USUAL_FILES), 'ssl', 'sslmode', 'sslpassword', 'sslnegotiation']
const NOT_IN_PG_HBA = '28000'

/** Connects as the URL's `sslmode` asks. `connect` must throw the driver's own error. */
export async function overTransport<T>(
  url: string,
  connect: (transport: PostgresTransport) => Promise<T>,
): Promise<T> {
  const bare = new URL(url)
  const settings = inLibpqWords(bare.search)
  const mode = modeOf(settings)
  for (const name of OWN_SETTINGS) bare.searchParams.delete(name)
  const attempt = (isTls: boolean): Promise<T> =>
    connect({
      connectionString: bare.href,
      ssl: isTls && tlsOptions(mode, settings),
      enableChannelBinding: settingOf(settings, 'channel_binding') === 'require',
      sslnegotiation: settingOf(settings, 'sslnegotiation'),
    })
  // A server offers no TLS on a Unix socket, and libpq asks for none.
  const isSocket = /^(\/|%2f)/i.test(settings.get('host') || bare.hostname || process.env.PGHOST || '')
  const [first, second] = ATTEMPTS[isSocket ? 'disable' : mode]
  try {
    return await attempt(first)
  } catch (error) {
    if (second === undefined || !isAboutTransport(error)) throw error
    return attempt(second)
  }
}

/** A wrong password or a server that is away would fail the other way too. */
function isAboutTransport(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.code === NOT_IN_PG_HBA
  return error instanceof Error && !(error instanceof UnreadableError) && !('syscall' in error)
}

function settingOf(settings: URLSearchParams, name: string): string | undefined {
  return settings.get(name) || process.env[`PG${name.replace('_', '').toUpperCase()}`] || undefined
}

/** Translates the `ssl` of other drivers, and Prisma's `sslaccept`. */
function inLibpqWords(query: string): URLSearchParams {
  const settings = new URLSearchParams(query)
  const ssl = settings.get('ssl') ?? 'false'
  if (!settings.has('sslmode') && !/^(0|false)$/.test(ssl))
    settings.set('sslmode', /^(1|true|)$/.test(ssl) ? 'require' : ssl)
  if (settings.get('sslaccept') !== 'strict' || settings.get('sslmode') === 'disable') return settings
  settings.set('sslmode', 'verify-full')
  // To Prisma, this is the authority's certificate. A client's own would come with its key.
  const cert = settings.get('sslcert')
  if (cert && !settings.has('sslkey') && !settings.has('sslrootcert')) {
    settings.set('sslrootcert', cert)
    settings.delete('sslcert')
  }
  return settings
}

function modeOf(settings: URLSearchParams): Mode {
  const trustsSystem = settingOf(settings, 'sslrootcert') === 'system'
  const given = settingOf(settings, 'sslmode')
  // `no-verify` is the driver's word, which an app's own URL may hold.
  const mode = given === 'no-verify' ? 'require' : (given ?? (trustsSystem ? 'verify-full' : 'prefer'))
  if (!Object.hasOwn(ATTEMPTS, mode))
    throw new UnreadableError(`sslmode is none of ${Object.keys(ATTEMPTS).join(', ')}`)
  if (trustsSystem && mode !== 'verify-full')
    throw new UnreadableError('sslrootcert=system needs sslmode=verify-full')
  return mode as Mode
}

function tlsOptions(mode: Mode, settings: URLSearchParams): ConnectionOptions {
  const file = (name: keyof typeof USUAL_FILES): Buffer | undefined => {
    const path = settingOf(settings, name) ?? join(homedir(), '.postgresql', USUAL_FILES[name])
    return existsSync(path) ? tlsFile(name, path) : undefined
  }
  const root = settingOf(settings, 'sslrootcert')
  const ca = root === 'system' ? undefined : file('sslrootcert')
  // With the host name checked, the public authorities are safe to trust where no file is named.
  const trustsSystem = mode === 'verify-full' && (root ?? 'system') === 'system'
  if (mode.startsWith('verify') && !ca && !trustsSystem)
    throw new UnreadableError(
      `sslmode=${mode} needs the authority's certificate: name its file in sslrootcert`,
    )
  const cert = file('sslcert')
  return {
    ca,
    crl: ca && file('sslcrl'),
    ...(cert && { cert, key: file('sslkey'), passphrase: settings.get('sslpassword') ?? undefined }),
    // In every mode, libpq checks the chain if it has a root certificate.
    rejectUnauthorized: ca !== undefined || trustsSystem,
    checkServerIdentity: mode === 'verify-full' ? checkHost : () => undefined,
  }
}

/** Unlike Node, libpq finds an IP address in the common name of a certificate that lists no address. */
function checkHost(host: string, cert: PeerCertificate): Error | undefined {
  const isByName = /^[\d.]+$|:/.test(host) && !cert.subjectaltname?.includes('IP Address:')
  return isByName && cert.subject.CN === host ? undefined : checkServerIdentity(host, cert)
}
