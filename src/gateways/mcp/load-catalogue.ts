import { readdir, stat } from 'node:fs/promises'
import { basename, extname, join, resolve } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import { loadContract } from '../../files/load-contract.js'
import { InputError, messageOf } from '../../model/errors.js'

/** Approved contracts, by the names that an agent knows them by. */
export type Catalogue = ReadonlyMap<string, Contract>

/** A named file must load. A folder also holds drafts and other YAML, which are left out and reported. */
export async function loadCatalogue(
  paths: readonly string[],
  onLeftOut: (cause: string) => void,
): Promise<Catalogue> {
  const loaded: Contract[] = []
  for (const path of paths) {
    const isFolder = (await stat(path).catch(() => undefined))?.isDirectory()
    loaded.push(...(isFolder ? await loadFolder(path, onLeftOut) : [await loadContract(path)]))
  }
  const contracts = [...new Map(loaded.map((contract) => [resolve(contract.file), contract])).values()]
  const stem = ({ file }: Contract): string => basename(file, extname(file))
  return new Map(
    contracts.map((contract) => {
      const isShared = contracts.some((other) => other !== contract && stem(other) === stem(contract))
      return [isShared ? contract.file : stem(contract), contract]
    }),
  )
}

async function loadFolder(folder: string, onLeftOut: (cause: string) => void): Promise<Contract[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    const hint = 'Give --contracts a folder that can be read.'
    throw new InputError('file-unreadable', `cannot list it: ${messageOf(error)}`, hint, { file: folder })
  })
  const contracts: Contract[] = []
  for (const name of names.filter((one) => /^[^.].*\.ya?ml$/i.test(one)).sort()) {
    try {
      contracts.push(await loadContract(join(folder, name)))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      onLeftOut(error.message)
    }
  }
  return contracts
}
