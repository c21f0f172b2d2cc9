import { existsSync, realpathSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Contract } from '../contract/contract.js'
import { isFileUrl } from '../contract/database-url.js'
import type { Connection } from '../contract/surface.js'
import { type ParseOptions, parseContract } from '../contract/parse-contract.js'
import { InputError } from '../model/errors.js'
import { mapValues } from '../model/collections.js'
import { readJournal, replacedEarly } from './approval-journal.js'
import { readText } from './read-text.js'

export type LoadOptions = Partial<Omit<ParseOptions, 'file'>>

/** Reads a `verify.yaml`. Its variables come from `env`, by default the process's. */
export async function loadContract(path: string, options: LoadOptions = {}): Promise<Contract> {
  const text = await readText(path, 'contract')
  refuseHalfApproved(path)
  const contract = parseContract(text, { ...options, file: path, env: options.env ?? process.env })
  const located = <T extends { connection: Connection }>(reader: T): T => ({
    ...reader,
    connection: { ...reader.connection, url: locateFile(reader.connection.url, path) },
  })
  const surfaces = mapValues(contract.surfaces, (one) => (one.kind === 'sql' ? located(one) : one))
  return { ...contract, surfaces, database: contract.database && located(contract.database) }
}

function refuseHalfApproved(file: string): void {
  // A contract may come from a pipe, which has no real path.
  const journal = statSync(file, { bigint: true }).isFile() ? readJournal(realpathSync(file)) : undefined
  if (!journal || replacedEarly(journal).length === 0) return
  const problem =
    'an approval of this contract stopped halfway: some of its contracts changed, and some did not'
  throw new InputError('approval-interrupted', problem, 'Run the same "readback learn approve" again.', {
    file,
  })
}

/** A relative path starts at the working directory, unless the file is only found beside the contract. */
function locateFile(url: string, contractFile: string): string {
  if (!isFileUrl(url)) return url
  const scheme = url.slice(0, url.indexOf(':') + 1)
  const path = url.slice(scheme.length)
  const beside = resolve(dirname(contractFile), path)
  return scheme + (!existsSync(path) && existsSync(beside) ? beside : resolve(path))
}
