import { resolve } from 'node:path'
import { isFileUrl, normaliseDatabaseUrl, withoutPassword } from '../../contract/database-url.js'
import { InputError } from '../../model/errors.js'
import { withoutVariables } from './scaffold-yaml.js'
import { gapText } from './draft.js'
import { type Demonstration, noWrite } from './find-save.js'
import { proposeFromDatabase } from './from-database.js'
import { noProposal, type UnprovedCheck } from './proposal.js'
import { proposeFromLists } from './reads/from-lists.js'
import type { ListRead } from './reads/list-read.js'
import { recordedLists, sameRows, sorOf, successfulGets } from './reads/recorded-lists.js'
import { withNamedSegments } from './reads/segment-names.js'
import { looksLikeId } from './sent-values.js'
import type { WriteKind } from './write-kind.js'

export interface ReadOptions {
  /** The database for the check to read. Where the recordings hold none, it is read now. */
  readonly db?: string
  /** A file with a `verifier` section that a person has reviewed. */
  readonly verifier?: string
  /** A fixture on which the check is also proved end to end. */
  readonly prove?: 'mockmed' | 'effect-e2e'
}

type Recordings = readonly Demonstration[]

/** Finds the read, and fills in the check. A database comes first: it shows all that a save moved. */
export async function propose(
  demonstrations: Recordings,
  kind: WriteKind,
  options: ReadOptions,
): Promise<UnprovedCheck> {
  if (options.verifier === undefined) {
    return (
      (await fromDatabase(demonstrations, kind, options.db)) ??
      (await withNamedSegments(kind, {}, (named) => fromTraffic(demonstrations, named, options)))
    )
  }
  const { loadReviewed, reviewedLists } = await import('./reads/reviewed-lists.js')
  const reviewed = await loadReviewed(options.verifier)
  const own = reviewed.contract.database?.connection
  const database = await fromDatabase(demonstrations, kind, options.db ?? own?.url, own?.passwordEnv)
  if (own && database) return { ...database, verifier: reviewed.keys }
  const beside = database?.effects.length ? database : undefined
  const proposal = await withNamedSegments(kind, database?.params ?? {}, async (named) =>
    proposeFromLists(demonstrations, named, await reviewedLists(reviewed, demonstrations, named), beside),
  )
  if (beside && proposal.effects.length > 0) return together(beside, proposal)
  if (proposal.effects.length > 0) {
    const causes = [...(database?.misses ?? []), ...(database?.readProblems ?? [])]
    const notes = causes.map((cause) => `the check leaves the database out: ${cause}`)
    return { ...proposal, notes: [...proposal.notes, ...notes] }
  }
  const misses =
    proposal.readProblems.length > 0 ? [] : ['no record of the given read holds the recorded values']
  return { ...proposal, verifier: reviewed.keys, misses }
}

function withAbsolutePath(url: string): string {
  return isFileUrl(url) ? url.replace(/(?<=:).*/s, (path) => resolve(path)) : url
}

async function fromDatabase(
  demonstrations: Recordings,
  kind: WriteKind,
  given?: string,
  passwordEnv?: string,
): Promise<UnprovedCheck | undefined> {
  const url = given === undefined ? undefined : withAbsolutePath(normaliseDatabaseUrl(given))
  const databases = demonstrations.flatMap(({ recording }) => recording.database ?? [])
  const lacking = demonstrations.find(({ recording }) => !recording.database)
  if (databases[0] && lacking) {
    const hint = 'Record every save with --db, or leave this one out.'
    throw new InputError('different-reads', 'it holds no database, and another recording does', hint, {
      file: lacking.recording.dir,
    })
  }
  if (databases[0]) {
    return proposeFromDatabase(demonstrations, kind, {
      databases,
      url: withoutPassword(url ?? databases[0].url),
      baseline: 'recorded',
    })
  }
  if (url === undefined) return undefined
  const { databasesAfter } = await import('./database-after.js')
  const derived = await databasesAfter({ url, passwordEnv }, demonstrations, kind)
  if ('miss' in derived) {
    const verifier = { kind: 'database', url: withoutVariables(withoutPassword(url)) }
    return { ...noProposal(verifier, [derived.miss]), readProblems: derived.gaps.map(gapText) }
  }
  const proposal = proposeFromDatabase(demonstrations, kind, {
    ...derived,
    url: withoutPassword(url),
    baseline: 'derived',
  })
  const note =
    'the database was read only after the save, so that older rows which the save edited or removed are unknown; the check will stop those'
  return { ...proposal, notes: [...proposal.notes, note] }
}

function fromTraffic(demonstrations: Recordings, kind: WriteKind, options: ReadOptions): UnprovedCheck {
  const fetched = proposeFromLists(demonstrations, kind, recordedLists(demonstrations, kind))
  if (fetched.effects.length > 0) return fetched
  const noted = notedList(demonstrations, options)
  const proposal = noted ? proposeFromLists(demonstrations, kind, [noted]) : fetched
  if (proposal.effects.length > 0) return proposal
  const silent = demonstrations.find(({ save }) => !save)
  if (silent && !noted) {
    const hint = 'Record it again with readback record, or give --db or --verifier.'
    throw new InputError(
      'no-write',
      'the recording holds no write: it has no requests, and no records',
      hint,
      { file: silent.recording.dir },
    )
  }
  const byId = demonstrations.some(({ recording, save }) =>
    successfulGets(recording).some(
      ({ seq, url }) =>
        seq > (save?.exchange.seq ?? 0) && new URL(url).pathname.split('/').slice(-1).some(looksLikeId),
    ),
  )
  const why = byId ? '; a read of one record pins its id, and shows no duplicate' : ''
  return {
    ...proposal,
    misses: [
      `no GET after the save lists a record with the recorded values${why}: fetch the list before the recording ends, or give --db or --verifier`,
    ],
  }
}

/** OpenAdapt's recorder notes the records, and not where it read them. */
function notedList(demonstrations: Recordings, { prove }: ReadOptions): ListRead | undefined {
  const sightings = demonstrations.flatMap(({ recording }) => sorOf(recording) ?? [])
  const [first] = demonstrations
  if (!first || sightings.length < demonstrations.length) return undefined
  const still = demonstrations[sightings.findIndex(({ before, after }) => sameRows(before, after))]
  if (still) throw noWrite(still.recording, 'its records are the same before and after')
  const app = first.recording.meta.appUrl ?? ''
  const section = {
    kind: 'rest',
    base_url: withoutVariables(
      URL.canParse(app) && app.startsWith('http') ? new URL(app).origin : 'http://127.0.0.1',
    ),
    records_path: prove === 'effect-e2e' ? '/api/records' : '/api/db',
    records_key: 'records',
  }
  const problem = prove
    ? undefined
    : 'it was never run, as the recording does not say where its records came from; give the read with --verifier'
  return {
    name: 'records',
    source: 'rest',
    section: () => section,
    sightings,
    scope: [],
    pinned: [],
    problem,
    address: '',
  }
}

/** The database's check, with a person's reads as further effects. */
function together(database: UnprovedCheck, lists: UnprovedCheck): UnprovedCheck {
  return {
    ...database,
    verifier: lists.verifier,
    effects: [...database.effects, ...lists.effects],
    frame: { read: { url: database.verifier.url }, ...database.frame },
    params: { ...lists.params, ...database.params },
    pinned: { ...lists.pinned, ...database.pinned },
    reads: [...database.reads, ...lists.reads],
    misses: [...database.misses, ...lists.misses],
    readProblems: [...database.readProblems, ...lists.readProblems],
    notes: [...database.notes, ...lists.notes],
    evidence(contract) {
      const shown = lists.evidence(contract)
      return database.evidence(contract).map(({ observation, image }, at) => ({
        observation: { ...observation, surfaces: shown[at]?.observation.surfaces ?? [] },
        image,
      }))
    },
  }
}
