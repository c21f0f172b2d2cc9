import { checkMentions } from '../contract/check-mentions.js'
import type { Contract } from '../contract/contract.js'
import { driftOf } from '../contract/drift.js'
import { usesActor } from '../contract/inputs.js'
import { suggest } from '../contract/nearest-name.js'
import type { CheckedRoute, IgnoredRoute } from '../contract/route.js'
import { type ActorSetting, readActor } from '../contract/route-actor.js'
import {
  parseShadowConfig,
  type ShadowConfig,
  type ShadowSettings,
  shadowSchema,
} from '../contract/shadow-config.js'
import { InputError, UnreadableError } from '../model/errors.js'
import type { Table } from '../model/schema.js'
import type { CheckFile } from './check-file.js'
import { contractOf, mapping, narrowestFirst, routeOf } from './compile.js'
import type { Project } from './project.js'
import { knownSessions, sessionRules } from './sessions.js'
import type { Settings } from './settings.js'

export interface ProjectOverrides extends Partial<ShadowSettings> {
  /** Keeps the routes of stale checks. Their writes are then INDETERMINATE with that reason, and not for want of a route. */
  readonly keepsStale?: boolean
}

export interface ProjectConfig extends ShadowConfig {
  readonly project: Project
  /** The kinds that can confirm nothing, each with the reason. */
  readonly leftOut: readonly { readonly name: string; readonly why: string; readonly isStale: boolean }[]
}

/** The contract of one approved kind. */
export async function loadKind(project: Project, name: string): Promise<Contract> {
  const [settings, check] = [await project.settings(), await project.check(name)]
  if (!check) throw await unknownKind(project, name)
  requireSharedApproval(settings)
  if (check.approval) return contractOf(settings, check)
  const hint = `Review it, then run: readback approve ${name} --by NAME`
  throw new InputError('check-not-approved', whyUnapproved(check), hint, { file: check.file })
}

/** The approved kinds, as `shadow --config` loads its file. Each checked route has its kind's name. */
export async function loadProjectConfig(
  project: Project,
  overrides: ProjectOverrides = {},
): Promise<ProjectConfig> {
  const settings = await project.settings()
  requireSharedApproval(settings)
  // If the database is down, the judge still finds a stale check out, at its first write.
  const tables = await project.tables().catch(unlessUnreadable)
  const routes: CheckedRoute[] = []
  const leftOut: ProjectConfig['leftOut'][number][] = []
  for (const name of await project.checkNames()) {
    const check = (await project.check(name))!
    if (!check.approval) {
      leftOut.push({ name, why: whyUnapproved(check), isStale: false })
      continue
    }
    const contract = contractOf(settings, check)
    const drift = tables ? driftOfCheck(settings, check, tables) : []
    if (drift.length > 0) leftOut.push({ name, why: `it is stale: ${drift.join(', ')}`, isStale: true })
    const isKept = overrides.keepsStale && tables && driftOf(check.taughtOn, tables).length > 0
    if (drift.length > 0 && !isKept) continue
    const routed = isKept ? { ...contract, mentions: [] } : contract
    routes.push({ ...routeOf(check), contract: routed, needsNoActor: !usesActor(contract) })
  }
  if (routes.length === 0) {
    const causes = leftOut.slice(0, 3).map(({ name, why }) => `; ${name}: ${why}`)
    const hint =
      'Show readback teach some writes, then run readback approve. readback status lists the kinds.'
    throw new InputError(
      'no-contracts',
      `the project has no approved kind that can be used${causes.join('')}`,
      hint,
    )
  }
  const config = proxySettingsOf(settings, {
    ...overrides,
    actor: overrides.actor ?? (await actorOf(project)),
  })
  return { ...config, routes: [...narrowestFirst(routes), ...config.routes], project, leftOut }
}

/** The project's settings for a proxy, with only the routes that it ignores. */
export function proxySettingsOf(
  { root, file }: Settings,
  overrides: Partial<ShadowSettings>,
): ShadowSettings & { file: string; routes: IgnoredRoute[] } {
  const own = root.entries.filter(
    ([key]) => Object.hasOwn(shadowSchema.shape, key) && key !== 'schema_version',
  )
  // A shadow config must have a route, so it gets one that is dropped again.
  const filler = mapping(root, { write: 'none', ignore: true })
  const tree = mapping(root, { ...Object.fromEntries(own), routes: [filler, ...root.get('ignore').items] })
  const config = parseShadowConfig(tree, file, overrides)
  return { ...config, routes: config.routes.slice(1).filter((route) => 'ignore' in route) }
}

/** The rules of `readback.yaml`, and then the sessions that teaching saw. With neither, the actor cannot be told. */
export async function actorOf(project: Project): Promise<ActorSetting> {
  const node = (await project.settings()).root.get('actor')
  const own = node.isSet ? readActor(node) : []
  return typeof own === 'string' ? own : [...own, ...sessionRules(await knownSessions(project))]
}

/** What a migration has changed of the tables that the check writes, or else of the columns that it reads. */
export function driftOfCheck(settings: Settings, check: CheckFile, tables: readonly Table[]): string[] {
  const drift = driftOf(check.taughtOn, tables)
  if (drift.length > 0) return drift
  try {
    checkMentions(compiled(settings, check), tables)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    if (error.code === 'unknown-table' || error.code === 'unknown-column') return [error.problem]
  }
  return []
}

const COMPILED = new WeakMap<CheckFile, { settings: Settings; contract: Contract }>()

/** A page asks after every kind again and again. */
function compiled(settings: Settings, check: CheckFile): Contract {
  if (COMPILED.get(check)?.settings !== settings)
    COMPILED.set(check, { settings, contract: contractOf(settings, check, { allowOpenQuestions: true }) })
  return COMPILED.get(check)!.contract
}

export function unlessUnreadable(error: unknown): undefined {
  if (error instanceof UnreadableError) return undefined
  throw error
}

export async function unknownKind(project: Project, name: string): Promise<InputError> {
  const names = await project.checkNames()
  const hint = names.length > 0 ? suggest(name, names) : 'It has none yet: run readback teach.'
  return new InputError('unknown-kind', `the project has no kind "${name}"`, hint)
}

function whyUnapproved({ root }: CheckFile): string {
  return root.has('approval') ? 'it has changed since it was approved' : 'it still awaits approval'
}

function requireSharedApproval({ isSharedApproved, file }: Settings): void {
  if (isSharedApproved) return
  const problem = 'the rules that all kinds share have changed since they were approved'
  throw new InputError(
    'check-not-approved',
    problem,
    'Review it, then run: readback approve --all --by NAME',
    {
      file,
    },
  )
}
