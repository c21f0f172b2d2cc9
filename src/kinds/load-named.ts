import { existsSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import type { Contract } from '../contract/contract.js'
import { loadContract } from '../files/load-contract.js'
import { loadKind } from './load-kinds.js'
import { findProject, KIND_NAME, type Project } from './project.js'

/** The approved check that a person names: a kind of the working directory's project, its file, or a contract's file. */
export async function loadNamed(name: string): Promise<Contract> {
  const project = KIND_NAME.test(name) ? findProject() : undefined
  if (project && (!existsSync(name) || (await project.check(name)))) return loadKind(project, name)
  const owner = await projectWithChecksIn(dirname(name))
  const isKind = owner && (await owner.check(basename(name, '.yaml')).catch(() => undefined))
  return owner && isKind ? loadKind(owner, isKind.name) : loadContract(name)
}

export async function projectWithChecksIn(dir: string): Promise<Project | undefined> {
  const project = findProject(dir)
  // A project that does not load must not keep a contract beside it from working.
  const settings = await project?.settings().catch(() => undefined)
  return settings?.checksDir === resolve(dir) ? project : undefined
}
