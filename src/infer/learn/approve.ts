import { realpathSync } from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { suggest } from '../../contract/nearest-name.js'
import { parseShadowConfig } from '../../contract/shadow-config.js'
import { readText, unreadableFile } from '../../files/read-text.js'
import { InputError } from '../../model/errors.js'
import { shellWords } from './proposal-markdown.js'
import { type Amendment, amendContract, freeOf } from './amend-contract.js'
import { groupsOf, sortedSet } from './groups.js'
import { locate } from './kind-contracts.js'
import { readProposal } from './read-proposal.js'
import { recover, replaceTogether } from './replace-together.js'

export interface ApproveOptions {
  /** Who approves. */
  readonly by: string
  /** The path of a shadow config, whose routes find the contracts. By default the proposal's paths do. */
  readonly config?: string
  /** A kind's contracts, in place of the config's or the proposal's. */
  readonly contracts?: readonly { readonly kind: string; readonly file: string }[]
  /** Only these kinds. */
  readonly kinds?: readonly string[]
  /** Ids of excuses, and of rules for other writers, to leave out. */
  readonly reject?: readonly string[]
  /** Ids of background rules to approve in spite of their warning. */
  readonly accept?: readonly string[]
  /** The columns with no shape that may take any value, as `TABLE.COLUMN`. */
  readonly anyValue?: readonly string[]
  readonly signal?: AbortSignal
}

export interface Approval {
  readonly proposalSha256: string
  /** Each contract, with the ids of the excuses that it now holds. */
  readonly contracts: readonly {
    readonly file: string
    readonly excuses: readonly string[]
    /** The ids of the proposal's rules for other writers that it now holds, if any. */
    readonly others?: readonly string[]
    /** The ids of the readings that were settled in it, if any. */
    readonly readings?: readonly string[]
    readonly changed: boolean
  }[]
  /** The background rules that were left out for their warning, if any. */
  readonly unaccepted?: readonly string[]
  /** Contracts that an earlier, killed approval had changed, and that were first put back. */
  readonly restored: readonly string[]
}

/** Writes a proposal's excuses and other writers into its contracts: into all of them, or none. */
export async function approveProposal(file: string, options: ApproveOptions): Promise<Approval> {
  const { reject = [], accept = [], anyValue = [], contracts: given = [], kinds: only = [] } = options
  const by = options.by.trim()
  if (by === '') throw new InputError('usage', '--by is empty', 'Give the name of the person who approves.')
  const { kinds, others, proposal_sha256: digest } = await readProposal(file)
  const proposed = Object.values(kinds).flatMap(({ excuses }) => excuses)
  const readings = Object.values(kinds).flatMap((kind) => kind.readings)
  const ids = [...proposed, ...readings, ...others.authors, ...others.background].map(({ id }) => id)
  if (ids.length === 0) {
    const hint = 'The .md beside it says why, and which flags would help.'
    throw new InputError('nothing-to-approve', 'the proposal holds no excuse', hint, { file })
  }
  requireKnown('--reject', 'excuse', reject, [...new Set(ids)])
  const warned = others.background.filter(({ warnings }) => warnings.length > 0).map(({ id }) => id)
  requireKnown('--accept', 'background rule with a warning', accept, warned)
  requireKnown('--any-value', 'free column', anyValue, proposed.flatMap(freeOf))
  requireKnown('--kind', 'kind', only, Object.keys(kinds))
  for (const { kind } of given) requireKnown('--contract', 'kind', [kind], Object.keys(kinds))

  const routes = options.config === undefined ? undefined : await routeFiles(options.config)
  const unaccepted = warned.filter((id) => !accept.includes(id) && !reject.includes(id))
  const isApproved = ({ id }: { id: string }): boolean => !reject.includes(id) && !unaccepted.includes(id)
  const approved = {
    authors: others.authors.filter(isApproved),
    background: others.background.filter(isApproved),
  }
  const hasOthers = approved.authors.length + approved.background.length > 0
  const isChosen = (name: string): boolean => only.length === 0 || only.includes(name)
  const chosen = Object.entries(kinds)
    .filter(([name, kind]) => (kind.excuses.length + kind.readings.length > 0 || hasOthers) && isChosen(name))
    .flatMap(([name, kind]) => {
      const listed = routes ?? kind.contracts.map((one) => ({ kind: name, file: locate(one.file, file) }))
      const files = (given.some((one) => one.kind === name) ? given : listed).filter(
        (one) => one.kind === name,
      )
      if (files.length > 0 || kind.excuses.length + kind.readings.length === 0)
        return files.map((one) => ({ kind, file: realPath(one.file) }))
      const hint = `Give a --config with that route, or --contract ${name}=PATH.`
      throw new InputError('no-contract', `no contract is known for the kind "${name}"`, hint)
    })
  const restored = chosen.flatMap((target) => recover(target.file))
  const approval = { digest, by, at: new Date().toISOString().replace(/\.\d+/, ''), reject, others: approved }
  const amendments: Amendment[] = []
  for (const group of groupsOf(chosen, (target) => target.file)) {
    const sharing = group.map(({ kind }) => kind)
    amendments.push(await amendContract(group[0].file, sharing, approval))
  }
  requireUseful(amendments)
  requireNamed(amendments, anyValue)
  options.signal?.throwIfAborted()
  replaceTogether(amendments.flatMap(({ replacement }) => replacement ?? []))
  return {
    proposalSha256: digest,
    contracts: amendments.map((one) => ({
      file: relative('.', one.file),
      excuses: one.ids,
      ...(one.others.length > 0 && { others: one.others }),
      ...(one.readings.length > 0 && { readings: one.readings }),
      changed: one.replacement !== undefined,
    })),
    ...(unaccepted.length > 0 && { unaccepted }),
    restored: restored.map((path) => relative('.', path)),
  }
}

function requireKnown(flag: string, noun: string, names: readonly string[], known: readonly string[]): void {
  const unknown = names.find((name) => !known.includes(name))
  if (unknown === undefined) return
  const hint = noun === 'excuse' ? `Use one of: ${known.join(', ')}.` : suggest(unknown, known)
  throw new InputError('usage', `${flag}: the proposal has no ${noun} "${unknown}"`, hint)
}

/** An excuse that several contracts share need apply in only one. */
function requireUseful(amendments: readonly Amendment[]): void {
  const appliesSomewhere = (id: string): boolean =>
    amendments.some(({ ids, idle }) => ids.includes(id) && !idle.includes(id))
  for (const { file, idle } of amendments) {
    const id = idle.find((one) => !appliesSomewhere(one))
    if (id === undefined) continue
    const problem = `the excuse ${id} would never apply, as the contract names its columns already`
    const hint = `Leave it out with --reject ${id}, and correct the effect or rule that names them. No contract was changed.`
    throw new InputError('contract-unfit', problem, hint, { file })
  }
}

/** A column with no shape may take any value, such as a balance of 0, so a person must name each. */
function requireNamed(amendments: readonly Amendment[], named: readonly string[]): void {
  const unnamed = amendments.flatMap(({ free }) => free).filter(({ column }) => !named.includes(column))
  if (unnamed.length === 0) return
  const ids = sortedSet(unnamed.map(({ id }) => id))
  const columns = sortedSet(unnamed.map(({ column }) => column))
  const flags = (flag: string, values: readonly string[]): string =>
    shellWords(values.flatMap((value) => [flag, value]))
  throw new InputError(
    'free-column',
    `${ids.join(', ')} would let ${columns.join(', ')} take any value`,
    `If no value there can be wrong, add ${flags('--any-value', columns)}. Otherwise add ${flags('--reject', ids)}, and say in a related rule how it moves. No contract was changed.`,
  )
}

function realPath(file: string): string {
  try {
    return realpathSync(file)
  } catch (error) {
    throw unreadableFile(file, 'contract', error)
  }
}

/** Reads the paths only: a contract that a killed approval left behind does not load until it is put back. */
async function routeFiles(config: string): Promise<{ kind: string; file: string }[]> {
  const { routes } = parseShadowConfig(await readText(config, 'shadow config'), config)
  return routes.flatMap((route) =>
    'ignore' in route ? [] : [{ kind: route.name, file: resolve(dirname(config), route.contract) }],
  )
}
