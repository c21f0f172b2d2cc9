import type { Contract } from '../../contract/contract.js'
import { isBackground } from '../../judge/attribution/foreign.js'
import { counted } from '../../render/terminal.js'
import type { Episode } from './episode.js'
import { findAuthors, type OthersEvidence } from './find-authors.js'
import { findBackground } from './find-background.js'
import type { Threshold } from './find-excuses.js'
import { holdsAuthor } from './merge-others.js'
import type { ProposedOthers, Stop } from './proposal-format.js'
import type { AppKnowledge } from './sightings.js'
import type { Sketch } from './sketch.js'

export interface FoundOthers {
  /** Absent where there is nothing that the contracts lack. */
  readonly others?: ProposedOthers
  readonly warnings: readonly string[]
  /** Whether each time that it stopped one of these writes, the row was in a transaction that would now be set aside. */
  readonly lifts: (stop: Stop, episodes: readonly Episode[]) => boolean
}

/** `frame.others` for all the contracts: a colleague may make any kind of write during any other. */
export function proposeOthers(
  evidence: OthersEvidence,
  contracts: readonly Contract[],
  app: AppKnowledge,
  threshold: Threshold,
): FoundOthers {
  const databases = new Set(contracts.flatMap(({ database }) => database?.connection.url ?? []))
  // The evidence does not say which database it is from.
  if (databases.size !== 1) return { warnings: [], lifts: () => false }
  const { authors, isPerson, warnings } = findAuthors(evidence, contracts, threshold)
  const isSigned = (sketch: Sketch): boolean => sketch.authors.some(isPerson)
  const unsigned = evidence.idle.filter((sketch) => !isSigned(sketch))
  const background = findBackground(unsigned, contracts, app, threshold.k)
  const held = contracts.flatMap(({ database, others }) => (database ? [others] : []))
  const others = {
    authors: authors
      .filter((author) => !held.every((one) => holdsAuthor(one, author)))
      .map((author, at) => ({ id: `A${at + 1}`, ...author })),
    background: background
      .filter((rule) => !held.every((one) => isBackground(one?.background ?? [], rule)))
      .map((rule, at) => ({ id: `B${at + 1}`, ...rule })),
  }
  const unwarned = background.filter((rule) => rule.warnings.length === 0)
  const isSetAside = (sketch: Sketch): boolean =>
    isSigned(sketch) || sketch.moves.every((move) => isBackground(unwarned, move))
  const left = evidence.episodes.filter(
    ({ verdict, unowned, own_moves }) =>
      verdict === 'UNCERTAIN' && !own_moves && unowned?.some((sketch) => !isSetAside(sketch)),
  )
  const advice = `During ${counted(left.length, 'check')} there were transactions that nothing here explains. If a job makes them, collect for a while with no write open: only then is it seen to need no request.`
  return {
    ...(others.authors.length + others.background.length > 0 && { others }),
    warnings: [...warnings, ...(left.length > 0 ? [advice] : [])],
    lifts: ({ table, change, seen }, episodes) =>
      seen <=
      episodes.filter(({ unowned, own_moves }) =>
        (own_moves ? [] : (unowned ?? [])).some(
          (one) =>
            isSetAside(one) && one.moves.some((move) => move.table === table && move.change === change),
        ),
      ).length,
  }
}
