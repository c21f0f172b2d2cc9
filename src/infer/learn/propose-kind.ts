import { relative } from 'node:path'
import type { KindProposal, LearnedExcuse, ProposedExcuse, Stop, WrittenExcuse } from './proposal-format.js'
import { type Episode, whyIgnored } from './episode.js'
import { findExcuses, type Threshold } from './find-excuses.js'
import { groupsOf } from './groups.js'
import type { KindContract } from './kind-contracts.js'
import { NAMED, namedColumnWarnings, neverApplies } from './named-columns.js'
import type { FoundOthers } from './propose-others.js'
import { type Settled, settledReadings } from './readings.js'
import type { AppKnowledge } from './sightings.js'
import { freeColumns, warningsOn } from './warnings.js'
import { identityOf, includes, written } from './written-excuse.js'

/** One kind of write: a route's name, and what was seen of it. */
export interface Kind {
  readonly name: string
  readonly contracts: readonly KindContract[]
  readonly learnable: readonly Episode[]
  /** One reason for each episode that teaches nothing. */
  readonly ignored: readonly string[]
  /** The episodes in which the readings of a column parted. */
  readonly parted: readonly Episode[]
}

export interface Context {
  readonly app: AppKnowledge
  readonly threshold: Threshold
  /** The excuses that all kinds bear out together. */
  readonly pooled: readonly LearnedExcuse[]
  /** Those for routine clocks on the actor's rows, whichever kind showed them. */
  readonly clocks: readonly LearnedExcuse[]
  readonly folder: string
  /** The ids handed out so far. An excuse that several kinds share has one. */
  readonly ids: Map<string, string>
  /** The readings proposed so far, which are numbered across the kinds. */
  readonly settled: Settled[]
  readonly lifts: FoundOthers['lifts']
}

export function kindOf(name: string, episodes: readonly Episode[], contracts: readonly KindContract[]): Kind {
  const whyStale = ({ rules_sha256: then }: Episode): string | undefined => {
    if (then === undefined || contracts.some(({ rules }) => rules === then)) return undefined
    return contracts.length === 0 ? 'the config has no such route' : "the contract's rules have changed since"
  }
  const reasons = episodes.map((episode) => whyIgnored(episode) ?? whyStale(episode))
  return {
    name,
    contracts,
    learnable: episodes.filter((_, at) => reasons[at] === undefined),
    ignored: reasons.filter((reason) => reason !== undefined),
    parted: episodes.filter((episode) => episode.readings && !whyStale(episode)),
  }
}

export function proposeKind(kind: Kind, context: Context): KindProposal {
  const { required, excuses, below, stops } = findExcuses(kind.learnable, context.threshold, context.app)
  // A side record's rows are declared too, but no excuse can name it.
  const isNameable = ({ rule }: WrittenExcuse): boolean =>
    rule === undefined ||
    kind.contracts.every(
      ({ contract }) =>
        contract?.related.some(({ name, count }) => name === rule && count.kind !== 'each_new_row') ?? true,
    )
  const unnameable = excuses
    .filter((excuse) => !isNameable(excuse))
    .map((excuse) => stopOf(excuse, 'no effect or related rule declares the row'))
  const contracts = kind.contracts.map(({ contract }) => contract)
  // An excuse pooled from other kinds of write is of no use if this contract names its columns.
  const named = context.pooled.filter((excuse) => neverApplies(contracts, excuse))
  const clocks = context.clocks.filter(
    (clock) =>
      !neverApplies(contracts, clock) && ![...context.pooled, ...excuses].some((one) => includes(one, clock)),
  )
  const pooled = [...context.pooled.filter((excuse) => !named.includes(excuse)), ...clocks]
  const listed = withEarlierExcuses(kind, excuses.filter(isNameable), { ...context, pooled }).map(
    (excuse) => ({
      ...excuse,
      warnings: [...excuse.warnings, ...namedColumnWarnings(contracts, excuse)],
    }),
  )
  // The places of readings mean something in one contract only.
  const isOneCheck = new Set(kind.contracts.map(({ rules }) => rules)).size === 1
  const readings = settledReadings(isOneCheck ? kind.parted : [], context.threshold.k).map((one) => ({
    id: `R${context.settled.push(one)}`,
    ...one,
  }))
  return {
    contracts: kind.contracts.map(({ file, rules }) => ({
      file: relative(context.folder, file),
      rules_sha256: rules,
    })),
    learnable_episodes: kind.learnable.length,
    required,
    ignored: kind.ignored.length,
    ignored_by_reason: Object.fromEntries(
      groupsOf(kind.ignored, String).map((group) => [group[0], group.length]),
    ),
    excuses: listed,
    ...(readings.length > 0 && { readings }),
    below_threshold: below.filter(
      (rare) =>
        !listed.some(
          (excuse) => excuse.across_kinds && includes({ ...excuse, shapes: {}, max_rows: undefined }, rare),
        ),
    ),
    stays_a_stop: [
      ...stops.filter((stop) => !context.lifts(stop, kind.learnable)),
      ...unnameable,
      ...named.map((excuse) => stopOf(excuse, NAMED)),
    ],
  }
}

function stopOf({ table, change, columns, seen, of }: LearnedExcuse, why: string): Stop {
  return { table, change, columns, why, seen, of }
}

/** What the contracts hold, then what all kinds show, then what this one shows: each unless an earlier one covers it. */
function withEarlierExcuses(
  kind: Kind,
  own: readonly LearnedExcuse[],
  { app, pooled, ids }: Context,
): ProposedExcuse[] {
  const listed: ProposedExcuse[] = []
  const idOf = (scope: string, excuse: WrittenExcuse): string => {
    const key = `${scope}\n${identityOf(excuse)}`
    if (!ids.has(key)) ids.set(key, `E${ids.size + 1}`)
    return ids.get(key)!
  }
  const held = kind.contracts.map(({ contract }) => contract?.learned?.excuses.map(written) ?? [])
  for (const [at, { file, contract }] of kind.contracts.entries()) {
    for (const excuse of held[at] ?? []) {
      const { seen = 0 } = own.find((one) => includes(excuse, one)) ?? {}
      const { approvedBy = '', approvedAt = '' } = contract?.learned ?? {}
      if (listed.some((one) => identityOf(one) === identityOf(excuse))) continue
      listed.push({
        id: idOf(file, excuse),
        ...excuse,
        seen,
        of: kind.learnable.length,
        columns_below_threshold: [],
        free_columns: freeColumns(excuse, app.tables),
        warnings: warningsOn(excuse, app),
        carried_over: { approved_by: approvedBy, approved_at: approvedAt },
      })
    }
  }
  const takesPooled =
    kind.contracts.length > 0
      ? kind.contracts.every(({ contract }) => !contract || contract.database)
      : kind.learnable.length > 0
  const files = kind.contracts.map(({ file }) => file).join('\n') || kind.name
  for (const excuse of [...(takesPooled ? pooled : []), ...own]) {
    const isPooled = pooled.includes(excuse)
    const isHeld = held.length > 0 && held.every((excuses) => excuses.some((one) => includes(one, excuse)))
    if (isHeld || (!isPooled && listed.some((one) => one.across_kinds && includes(one, excuse)))) continue
    const replaces = listed
      .filter((one) => (one.carried_over || (one.across_kinds && !isPooled)) && includes(excuse, one))
      .map(({ id }) => id)
    listed.push({
      id: idOf(isPooled ? '' : `new\n${files}`, excuse),
      ...excuse,
      ...(isPooled && { across_kinds: true }),
      ...(replaces.length > 0 && { replaces }),
    })
  }
  return listed
}
