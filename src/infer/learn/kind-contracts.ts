import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import { normaliseDatabaseUrl } from '../../contract/database-url.js'
import { loadContract } from '../../files/load-contract.js'
import { InputError, UnreadableError } from '../../model/errors.js'
import type { Table } from '../../model/schema.js'
import { openDatabase } from '../../sources/open-database.js'
import type { FiledEpisode } from './episode-file.js'
import { sortedSet } from './groups.js'

/** The routes of a shadow config that have a contract. */
export type Routes = readonly { readonly name: string; readonly contract: Contract }[]

/** A contract that a kind of write is checked against. */
export interface KindContract {
  readonly file: string
  readonly rules: string | undefined
  /** Absent where it could not be loaded. */
  readonly contract?: Contract
}

/** By the config where there is one, and else by the paths in the episodes. */
export async function contractsOf(
  kind: string,
  episodes: readonly FiledEpisode[],
  routes: Routes | undefined,
): Promise<KindContract[]> {
  const loaded = (contract: Contract): KindContract => ({
    file: resolve(contract.file),
    rules: contract.rulesDigest,
    contract,
  })
  if (routes) {
    const contracts = routes.filter(({ name }) => name === kind).map(({ contract }) => loaded(contract))
    return [...new Map(contracts.map((one) => [one.file, one])).values()]
  }
  const byPath = new Map(episodes.map((episode) => [`${episode.file}\n${episode.contract}`, episode]))
  const latest = new Map(
    [...byPath.values()].flatMap(({ contract, file, rules_sha256 }) =>
      contract ? [[locate(contract, file), rules_sha256] as const] : [],
    ),
  )
  return Promise.all(
    [...latest].map(([file, rules]) =>
      loadContract(file).then(loaded, (error: unknown) => {
        if (error instanceof InputError) return { file, rules }
        throw error
      }),
    ),
  )
}

/** Our paths start at the folder of the file that holds them, and OpenAdapt's at the working directory. */
export function locate(path: string, namedIn: string): string {
  const beside = resolve(dirname(namedIn), path)
  return !existsSync(beside) && existsSync(path) ? resolve(path) : beside
}

/** The live schema, of the database at `db` or else of the one that the contracts read. */
export async function readTables(
  db: string | undefined,
  contracts: readonly Contract[],
): Promise<readonly Table[] | undefined> {
  const connections =
    db === undefined
      ? contracts.flatMap(({ database }) => database?.connection ?? [])
      : [{ url: normaliseDatabaseUrl(db) }]
  const databases = await Promise.all(connections.map((connection) => openDatabase(connection)))
  try {
    const names = sortedSet(databases.map(({ identity }) => identity))
    if (names.length > 1) {
      const hint = 'Propose for one database at a time, or give --db where all have the same schema.'
      throw new InputError(
        'several-databases',
        `the contracts read several databases: ${names.join(', ')}`,
        hint,
      )
    }
    const snapshot = await databases[0]?.snapshot()
    await snapshot?.close()
    return snapshot?.tables
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    const hint = 'Make it readable, or leave out --config and --db and name each --user-column.'
    throw new InputError(
      'database-unreadable',
      `cannot read the database's foreign keys: ${error.message}`,
      hint,
    )
  } finally {
    await Promise.all(databases.map((database) => database.close()))
  }
}
