import { basename, dirname, extname, relative, resolve } from 'node:path'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { keepEarlier } from '../../files/keep-earlier.js'
import { writeAtomic } from '../../files/write-atomic.js'
import { InputError } from '../../model/errors.js'
import { PROPOSAL_VERSION, type Proposal } from './proposal-format.js'
import { proposalMarkdown } from './proposal-markdown.js'
import { plainYaml } from './proposal-yaml.js'
import { counted } from '../../render/terminal.js'
import { proposalDigest } from './digests.js'
import { rowMoves } from './episode.js'
import { type EpisodeLog, readEpisodes } from './episode-file.js'
import { findClockExcuses, findExcuses } from './find-excuses.js'
import { groupsOf, sortedSet } from './groups.js'
import { contractsOf, type Routes, readTables } from './kind-contracts.js'
import { type Context, type Kind, kindOf, proposeKind } from './propose-kind.js'
import { proposeOthers } from './propose-others.js'
import { type AppKnowledge, sentColumnsOf } from './sightings.js'
import { suggestFlags } from './suggest-flags.js'
import { resolveUsers, type UserFlags } from './users.js'

export interface ProposeOptions extends UserFlags {
  /** Paths of `episodes.jsonl` files. */
  readonly episodes: readonly string[]
  /** A loaded shadow config. It finds the contracts, and through them the foreign keys. */
  readonly config?: Pick<ShadowConfig, 'routes'>
  /** The database to read foreign keys from, in place of the contracts'. */
  readonly db?: string
  readonly k?: number
  readonly n?: number
  readonly acrossKinds?: boolean
  readonly out?: string
}

export interface Proposed {
  readonly proposal: Proposal
  readonly file: string
  readonly markdownFile: string
}

/** Writes `proposal.yaml` and `proposal.md`. It changes no contract. */
export async function proposeExcuses(options: ProposeOptions): Promise<Proposed> {
  const { config, k = 3, n = 5, acrossKinds = false, out: file = 'learn/proposal.yaml' } = options
  if (!Number.isSafeInteger(k) || !Number.isSafeInteger(n) || k < 1 || k > n) {
    throw new InputError('usage', `--k ${k} of --n ${n} is no share`, 'Give whole numbers with 1 <= K <= N.')
  }
  const log = await readEpisodes(options.episodes)
  if (log.episodes.length === 0) {
    const hint = 'Send some writes through "readback learn collect" first.'
    throw new InputError('no-episodes', `there is no episode in ${options.episodes.join(', ')}`, hint)
  }
  const routes = config?.routes.flatMap((route) => ('ignore' in route ? [] : [route]))
  const kinds = await Promise.all(
    groupsOf(log.episodes, ({ kind }) => kind).map(async (episodes) => {
      const [{ kind }] = episodes
      return kindOf(kind, episodes, await contractsOf(kind, episodes, routes))
    }),
  )
  const contracts = kinds.flatMap((kind) => kind.contracts)
  const markdownFile = `${file.slice(0, file.length - extname(file).length)}.md`
  requireFreePlace(file, markdownFile, [...options.episodes, ...contracts.map((one) => one.file)])

  const tables = await readTables(
    options.db,
    config ? contracts.flatMap(({ contract }) => contract ?? []) : [],
  )
  const users = resolveUsers(
    options,
    tables,
    log.episodes.flatMap(rowMoves).map(({ table }) => table),
  )
  const app = {
    users,
    tables,
    sent: sentColumnsOf(log.episodes, { users, tables }),
    contracts: new Map(kinds.map((kind) => [kind.name, kind.contracts.map(({ contract }) => contract)])),
  }
  const learnable = kinds.flatMap((kind) => kind.learnable)
  const pooled = acrossKinds
    ? findExcuses(learnable, { k, n }, app).excuses.filter(({ relation }) => relation === 'actor_row')
    : []
  const folder = dirname(file)
  const known = [...contracts, ...(routes ?? [])].flatMap(({ contract }) => contract ?? [])
  const { others, warnings, lifts } = proposeOthers(log, known, app, { k, n })
  const clocks = findClockExcuses(learnable, app, known)
  const context: Context = {
    app,
    threshold: { k, n },
    pooled,
    clocks,
    folder,
    ids: new Map(),
    settled: [],
    lifts,
  }
  // Other writers and the actor's clocks disturb the kinds of write that were not seen, too.
  const unseen = sortedSet(
    ((others || clocks.length > 0) && routes ? routes : []).map(({ name }) => name),
  ).filter((name) => kinds.every((kind) => kind.name !== name))
  const proposed = kinds.map((kind) => [kind.name, proposeKind(kind, context)] as const)
  for (const name of unseen) {
    const kind = kindOf(name, [], await contractsOf(name, [], routes))
    proposed.push([name, proposeKind(kind, { ...context, pooled: [] })])
  }
  const actors = sortedSet(log.episodes.flatMap(({ actor_sha256 }) => actor_sha256 ?? []))
  const body = {
    schema_version: PROPOSAL_VERSION,
    created_at: new Date().toISOString(),
    source: options.episodes.map((path) => relative(folder, path)),
    settings: { k, n, across_kinds: acrossKinds },
    actor: (actors.length === 1 && actors[0]) || null,
    users,
    episodes: log.episodes.length,
    ignored: log.episodes.length - learnable.length,
    kinds: Object.fromEntries(proposed),
    ...(others && { others }),
    suggestions: suggestFlags(learnable, app),
    warnings: [...generalWarnings(log, kinds, app, routes), ...warnings],
  } as const
  const proposal = { ...body, proposal_sha256: proposalDigest(body) }
  await keepEarlier(folder, [basename(file), basename(markdownFile)])
  await writeAtomic(markdownFile, proposalMarkdown(proposal, file))
  await writeAtomic(file, plainYaml(proposal))
  return { proposal, file, markdownFile }
}

function requireFreePlace(file: string, markdownFile: string, inputs: readonly string[]): void {
  const taken = file === markdownFile || inputs.some((input) => resolve(input) === resolve(file))
  if (!taken) return
  throw new InputError(
    'usage',
    `--out ${file} would overwrite an input, or the proposal's own .md`,
    'Name a new .yaml file.',
  )
}

function generalWarnings(
  { episodes, torn, repeated }: EpisodeLog,
  kinds: readonly Kind[],
  app: AppKnowledge,
  routes: Routes | undefined,
): string[] {
  const blind = kinds
    .flatMap(({ learnable }) => learnable)
    .filter((episode) => !episode.sent_fields && rowMoves(episode).some(({ sent_columns }) => !sent_columns))
  const uses = [
    ...kinds.flatMap(({ name, contracts }) => contracts.map(({ file }) => ({ name, file }))),
    ...(routes ?? []).map(({ name, contract }) => ({ name, file: resolve(contract.file) })),
  ]
  const sharing = groupsOf(uses, ({ file }) => file)
    .map((group) => sortedSet(group.map(({ name }) => name)))
    .filter((names) => names.length > 1)
  const overlapped = episodes.filter(
    (one) => one.overlapped && one.verdict === 'UNCERTAIN' && !one.own_moves && !one.unowned,
  ).length
  const unread = kinds.filter(({ contracts }) => contracts.some(({ contract }) => !contract))
  return [
    torn > 0 && `Skipped ${counted(torn, 'line')} that had been cut short.`,
    repeated > 0 && `Skipped ${counted(repeated, 'line')} that an earlier file holds too.`,
    overlapped > 0 &&
      `Nothing was learned from ${counted(overlapped, 'check')} during which other writes were open. While collecting, wait for each verdict before the next write.`,
    blind.length > 0 &&
      `Of the learnable checks, ${blind.length} do not say which columns took a value from the request. Make sure that the app sets each excused column, and not the agent.`,
    app.users &&
      !app.tables &&
      'No foreign keys were read, and no name was checked. --config or --db does both.',
    ...sharing.map((names) => `${names.join(' and ')} share a contract, so an excuse for one holds for all.`),
    ...unread.map(
      ({ name }) => `A contract of ${name} could not be loaded, so no excuse that it holds is carried over.`,
    ),
  ].filter((warning) => typeof warning === 'string')
}
