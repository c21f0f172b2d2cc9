// The TLS settings of a MySQL URL, as the `mysql` client and the usual drivers spell them. mysql2 ignores most.
import type { Socket } from 'node:net'
import type { SslOptions } from 'mysql2'
import { UnreadableError } from '../../model/errors.js'
import { cell } from '../../model/value.js'
import { tlsFile } from '../server/tls-file.js'

/** The modes are listed from the weakest to the strongest. */
const MODES = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'] as const
type Mode = (typeof MODES)[number]

const ON_OR_OFF = { true: 'VERIFY_IDENTITY', 1: 'VERIFY_IDENTITY', false: 'DISABLED', 0: 'DISABLED' } as const
/** By setting and value, both in lower case and without `-` and `_`. */
const SPELLINGS: Readonly<Record<string, Readonly<Record<string, Mode>>>> = {
  sslmode: {
    disabled: 'DISABLED',
    disable: 'DISABLED',
    preferred: 'PREFERRED',
    prefer: 'PREFERRED',
    required: 'REQUIRED',
    require: 'REQUIRED',
    verifyca: 'VERIFY_CA',
    verifyidentity: 'VERIFY_IDENTITY',
    verifyfull: 'VERIFY_IDENTITY',
  },
  ssl: ON_OR_OFF,
  tls: { ...ON_OR_OFF, preferred: 'PREFERRED', skipverify: 'REQUIRED' },
  usessl: { true: 'REQUIRED', false: 'DISABLED' },
  requiressl: { true: 'REQUIRED', false: 'DISABLED' },
  sslaccept: { strict: 'VERIFY_IDENTITY', acceptinvalidcerts: 'REQUIRED' },
  sslverifyservercert: ON_OR_OFF,
  sslverifyidentity: ON_OR_OFF,
  verifyservercertificate: { true: 'VERIFY_CA', false: 'DISABLED' },
}
const FILES = ['sslca', 'sslcert', 'sslkey']
const OFFERS_TLS = 0x800

/** The part of the driver's configuration that it reads when the server has greeted. */
export interface DriverConfig {
  readonly host: string
  ssl?: SslOptions | false
}

export interface MysqlTransport {
  /** The URL without the settings that the driver does not know. */
  readonly uri: URL
  /** To be called with the new socket, before the driver reads from it. */
  secure(socket: Socket, config: DriverConfig): void
}

export function transportOf(url: string): MysqlTransport {
  const uri = new URL(url)
  const [modes, files] = [new Set<Mode>(), new Map<string, string>()]
  for (const [given, value] of new URLSearchParams(uri.search)) {
    const name = plain(given)
    const mode = cell(cell(SPELLINGS, name) ?? {}, plain(value))
    // The driver's own form: an object, or the name of a profile.
    if (!/ssl|tls|certificate/.test(name) || (given === 'ssl' && !mode && value !== '')) continue
    if (mode) modes.add(mode)
    else if (FILES.includes(name)) files.set(name, value)
    // Ignoring an unknown TLS setting could mean connecting without encryption.
    else throw new UnreadableError(`the URL's ${given} is not understood: use ssl-mode=${MODES.join('|')}`)
    uri.searchParams.delete(given)
  }
  const implied = files.has('sslca') ? 'VERIFY_CA' : files.size > 0 ? 'REQUIRED' : 'DISABLED'
  const mode = MODES.findLast((one) => modes.has(one)) ?? implied
  const options = mode === 'DISABLED' ? undefined : tlsOptions(mode, files)
  return {
    uri,
    secure(socket, config) {
      const own = config.ssl || undefined
      if (!own && !options) return
      config.ssl = { verifyIdentity: true, ...own, ...options }
      // The driver gives Node no name for an IP address, and Node would check the certificate against `localhost`.
      Object.assign(socket, { _host: config.host })
      if (mode !== 'PREFERRED' || own) return
      socket.once('data', (greeting: Buffer) => {
        if (lacksTls(greeting)) config.ssl = false
      })
    },
  }
}

function plain(text: string): string {
  return text.toLowerCase().replace(/[-_]/g, '')
}

function tlsOptions(mode: Mode, files: ReadonlyMap<string, string>): SslOptions {
  const [ca, cert, key] = FILES.map((name) => tlsFile(name.replace('ssl', 'ssl-'), files.get(name)))
  // Without the host name, any certificate of a public authority would pass.
  if (mode === 'VERIFY_CA' && !ca)
    throw new UnreadableError("ssl-mode=VERIFY_CA needs the authority's certificate: name its file in ssl-ca")
  return {
    ...(ca && { ca }),
    ...(cert && { cert, key }),
    rejectUnauthorized: mode.startsWith('VERIFY'),
    verifyIdentity: mode === 'VERIFY_IDENTITY',
  }
}

/** After the header and the protocol's number: the version up to a zero byte, 13 more bytes, then the capabilities. */
function lacksTls(greeting: Buffer): boolean {
  const at = greeting.indexOf(0, 5) + 14
  return at > 14 && at + 2 <= greeting.length && (greeting.readUInt16LE(at) & OFFERS_TLS) === 0
}
