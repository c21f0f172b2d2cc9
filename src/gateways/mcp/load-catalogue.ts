import { readdir, stat } from 'node:fs/promises'
import { basename, extname, join, resolve } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import type { CheckFile } from '../../kinds/check-file.js'
import { loadKind, loadProjectConfig } from '../../kinds/load-kinds.js'
import { loadNamed } from '../../kinds/load-named.js'
import type { Project } from '../../kinds/project.js'
import { InputError, messageOf } from '../../model/errors.js'

/** Approved contracts, by the names that an agent knows them by. */
export type Catalogue = ReadonlyMap<string, Listed>

/** A project's kind also says what it does, and what its examples sent. */
export type Listed = Contract & Partial<Pick<CheckFile, 'about' | 'sends'>>

/** A project's approved kinds: those named, or all. */
export async function loadKinds(
  project: Project,
  names: readonly string[],
  onLeftOut: (cause: string) => void,
): Promise<Catalogue> {
  for (const name of names) await loadKind(project, name)
  const { routes, leftOut } = await loadProjectConfig(project)
  const isWanted = ({ name }: { name: string }): boolean => names.length === 0 || names.includes(name)
  for (const { name, why } of leftOut.filter(isWanted)) onLeftOut(`${name}: ${why}`)
  const catalogue = new Map<string, Listed>()
  for (const route of routes.filter(isWanted).toSorted((a, b) => a.name.localeCompare(b.name))) {
    if (!('contract' in route)) continue
    const { about, sends } = (await project.check(route.name))!
    catalogue.set(route.name, { ...route.contract, about, sends })
  }
  return catalogue
}

/** A named file must load. A folder also holds drafts and other YAML, which are left out and reported. */
export async function loadCatalogue(
  paths: readonly string[],
  onLeftOut: (cause: string) => void,
): Promise<Catalogue> {
  const loaded: Contract[] = []
  for (const path of paths) {
    const isFolder = (await stat(path).catch(() => undefined))?.isDirectory()
    loaded.push(...(isFolder ? await loadFolder(path, onLeftOut) : [await loadNamed(path)]))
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
      contracts.push(await loadNamed(join(folder, name)))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      onLeftOut(error.message)
    }
  }
  return contracts
}
