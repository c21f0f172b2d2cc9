import type { Contract } from '../../contract/contract.js'
import { authorColumns } from './author-columns.js'
import type { Episode } from './episode.js'
import type { Threshold } from './find-excuses.js'
import { groupsOf, sortedSet } from './groups.js'
import type { ProposedAuthor } from './proposal-format.js'
import type { Signature, Sketch } from './sketch.js'

/** What `learn collect` saw of the transactions that are no known write's. */
export interface OthersEvidence {
  readonly episodes: readonly Episode[]
  /** Seen while no write was open. */
  readonly idle: readonly Sketch[]
}

export interface FoundAuthors {
  readonly authors: readonly Omit<ProposedAuthor, 'id'>[]
  /** Whether the signature is that of a person, in an author column. */
  readonly isPerson: (signature: Signature) => boolean
  readonly warnings: readonly string[]
}

/** The author columns in which other persons were seen K times. With none about, declaring one would only weaken verdicts. */
export function findAuthors(
  evidence: OthersEvidence,
  contracts: readonly Contract[],
  threshold: Threshold,
): FoundAuthors {
  const { episodes, idle } = evidence
  const actors = new Set(episodes.flatMap(({ actor_sha256 }) => actor_sha256 ?? []))
  const inSaves = episodes.flatMap(({ own_authors }) => own_authors ?? [])
  // A save that names one of the actors in another's name shows that the column is no signature.
  const columns = authorColumns(contracts)
    .map(({ table, column }) => `${table}.${column}`)
    .filter((name) => !inSaves.some(({ column, account }) => column === name && actors.has(account)))
  const atRest = new Set(idle.flatMap(({ authors }) => authors.map(({ account }) => account)))
  const constant = constantCompanions(episodes, threshold).filter((account) => !actors.has(account))
  const system = sortedSet([
    ...inSaves.filter(({ column }) => columns.includes(column)).map(({ account }) => account),
    ...constant.filter((account) => !atRest.has(account)),
  ])
  const isPerson = ({ column, account }: Signature): boolean =>
    columns.includes(column) && !system.includes(account)
  const sketches = [...idle, ...episodes.flatMap(({ unowned }) => unowned ?? [])]
  const authors = columns.flatMap((column) => {
    const persons = ({ authors }: Sketch): Signature[] =>
      authors.filter((one) => one.column === column && isPerson(one))
    const seen = sketches.reduce((sum, one) => sum + (persons(one).length > 0 ? one.count : 0), 0)
    const isDoubtful = sketches.flatMap(persons).some(({ account }) => constant.includes(account))
    return seen >= threshold.k
      ? { column, seen, system_accounts: system, warnings: isDoubtful ? [DOUBTFUL] : [] }
      : []
  })
  const isGuessed = constant.some((account) => !atRest.has(account))
  return { authors, isPerson, warnings: isGuessed ? [GUESSED] : [] }
}

const DOUBTFUL =
  "One account wrote during most writes of a kind, and also between them. If it is the app's own, add its id to frame.others.system_accounts."
const GUESSED =
  "An account wrote during most writes of a kind and never between them, so it is taken for the app's own. If it is a person, collect for a while with no write open."

/** The accounts that signed a transaction of their own during K of every N writes of one kind. */
function constantCompanions(episodes: readonly Episode[], { k, n }: Threshold): string[] {
  return groupsOf(episodes, ({ kind }) => kind).flatMap((ofKind) => {
    const sightings = ofKind.flatMap(({ unowned }) =>
      sortedSet((unowned ?? []).flatMap(({ authors }) => authors.map(({ account }) => account))),
    )
    return groupsOf(sightings, String)
      .filter((seen) => seen.length * n >= k * ofKind.length)
      .map(([account]) => account)
  })
}
