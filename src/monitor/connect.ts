import type { CaptureMethod, Contract } from '../contract/contract.js'
import { normaliseDatabaseUrl, redactUrl } from '../contract/database-url.js'
import { InputError, UnreadableError } from '../model/errors.js'
import { emptyPeriod } from '../model/observation.js'
import { STILL_OPEN, writersEnded } from '../sources/open-writers.js'
import { type Diff, diffOf } from './diff.js'
import { openDatabase } from '../sources/open-database.js'
import type { Database } from '../sources/source.js'

export interface ConnectOptions {
  readonly method?: CaptureMethod
  /** Schemas that must be visible; one that is not is a gap. */
  readonly schemas?: readonly string[]
  /** The environment variable that holds the password. */
  readonly passwordEnv?: string
}

export interface DatabaseConnection {
  /** Runs `write` and lists the rows that moved meanwhile. What `write` throws is thrown on. */
  diff(write: () => unknown): Promise<Diff>
  close(): Promise<void>
}

interface Opened {
  readonly source: Database
  readonly address: string
  readonly schemas: readonly string[]
}

const METHODS: readonly CaptureMethod[] = ['auto', 'scan', 'log']
const opened = new WeakMap<DatabaseConnection, Opened>()

/** `database` is a URL or the path of a SQLite file. */
export async function connect(database: string, options: ConnectOptions = {}): Promise<DatabaseConnection> {
  const { method = 'auto', schemas = [], passwordEnv } = options
  if (!METHODS.includes(method)) {
    throw new InputError('unknown-method', `there is no method "${method}"`, 'Use auto, scan or log.')
  }
  const url = normaliseDatabaseUrl(database)
  const source = await openDatabase({ url, passwordEnv }, { method, schemas })
  const connection: DatabaseConnection = {
    async diff(write) {
      if (!opened.has(connection)) throw notOpen()
      return diffDuring(source, write)
    },
    async close() {
      if (opened.delete(connection)) await source.close()
    },
  }
  opened.set(connection, { source, address: redactUrl(url), schemas })
  return connection
}

/** The connection's database, if it is the one that the contract is about. */
export function sourceFor(connection: DatabaseConnection, { database, file }: Contract): Database {
  const open = opened.get(connection)
  if (!open) throw notOpen()
  if (!database || redactUrl(database.connection.url) !== open.address) {
    const problem = `the contract does not read ${open.address}, which the connection is to`
    const hint = "Connect to the contract's own URL, or leave the connection out."
    throw new InputError('database-mismatch', problem, hint, { file })
  }
  const missing = database.schemas.filter((schema) => !open.schemas.includes(schema))
  if (missing.length > 0) {
    const problem = `the connection does not check that these schemas are visible: ${missing.join(', ')}`
    throw new InputError('database-mismatch', problem, 'Pass them to connect() as schemas.', { file })
  }
  return open.source
}

function notOpen(): InputError {
  return new InputError('connection-closed', 'the connection is not open', 'Get one from connect().')
}

async function diffDuring(source: Database, write: () => unknown): Promise<Diff> {
  const watch = await source.watch().catch(unstartedDiff)
  if ('gaps' in watch) return watch
  try {
    const older = await watch.openWriters('before').catch(unstartedDiff)
    if ('gaps' in older) return older
    await write()
    const after = async (haveEnded: boolean): Promise<Diff> => {
      const period = await watch.next()
      return diffOf(haveEnded ? period : { ...period, gaps: [...period.gaps, { table: '*', ...STILL_OPEN }] })
    }
    return await writersEnded(watch, older).then(after).catch(blindDiff)
  } finally {
    await watch.close()
  }
}

/** The diff of a database that could not be read before the write. Any other error is thrown on. */
export function unstartedDiff(error: unknown): Diff {
  return { ...blindDiff(error), write_skipped: true }
}

function blindDiff(error: unknown): Diff {
  if (!(error instanceof UnreadableError)) throw error
  return diffOf(emptyPeriod(0, 0, [{ table: '*', ...error.why }]))
}
