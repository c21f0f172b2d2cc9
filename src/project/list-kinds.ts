import { type CheckFile, isDraft } from '../kinds/check-file.js'
import { driftOfCheck, unlessUnreadable } from '../kinds/load-kinds.js'
import type { Project } from '../kinds/project.js'
import { InputError } from '../model/errors.js'
import type { Table } from '../model/schema.js'
import { counted } from '../render/terminal.js'
import { exampleIds, kindNames } from './examples.js'
import { inPlainWords } from './plain-words.js'
import { proofOf, proposalOf } from './proposals.js'
import { questionsOf } from './questions.js'

/** How long a listing may go by the tables that an earlier one read. */
const CATALOG_MS = 10_000

export type KindState = 'ready' | 'needs_answers' | 'approved' | 'stale'

export interface KindSummary {
  readonly name: string
  /** What the write does. */
  readonly sentence: string
  readonly state: KindState
  /** How many examples lie on this machine. */
  readonly examples: number
  readonly openQuestions: number
  /** The state of a newer check, which would replace the approved one. */
  readonly proposal?: 'ready' | 'needs_answers'
  /** What a migration has changed. It is empty unless the kind is stale. */
  readonly drift: readonly string[]
  /** Why it is in this state, where that is not the usual way. */
  readonly note?: string
  /** Its file does not load, and `note` says why. */
  readonly isBroken?: true
  /** The example that would help most. */
  readonly helpsMost?: string
}

/** Files that have not changed are not read again, so this may be called every second. */
export async function listKinds(project: Project): Promise<KindSummary[]> {
  const tables = await recentTables(project)
  const kinds: KindSummary[] = []
  for (const name of await kindNames(project)) kinds.push(await summaryOf(project, name, tables))
  return kinds
}

/** Undefined while the database cannot be read. */
export function recentTables(project: Project): Promise<readonly Table[] | undefined> {
  return project.tables(CATALOG_MS).catch(unlessUnreadable)
}

export async function summaryOf(
  project: Project,
  name: string,
  tables: readonly Table[] | undefined,
): Promise<KindSummary> {
  const settings = await project.settings()
  const examples = (await exampleIds(project, name)).length
  const bare = { name, sentence: '', state: 'needs_answers', examples, openQuestions: 0, drift: [] } as const
  try {
    const check = await project.check(name)
    if (!check) return { ...bare, note: 'Its examples have not given a check yet.' }
    const fits = (one: CheckFile): boolean => !tables || driftOfCheck(settings, one, tables).length === 0
    const newer = check.approval && (await proposalOf(project, name))
    const proposal = newer && fits(newer) ? newer : undefined
    const drift = tables ? driftOfCheck(settings, check, tables) : []
    const isInForce = check.approval && settings.isSharedApproved
    const isUnprovable = !check.approval && !check.isProved && examples === 0
    const kept = await proofOf(project, proposal ?? check)
    const advice = kept?.proof.advice[0]
    return {
      ...bare,
      sentence: check.about,
      state:
        drift.length > 0 ? 'stale' : isInForce ? 'approved' : isUnprovable ? 'needs_answers' : stateOf(check),
      openQuestions: questionsOf(proposal ?? check).length,
      ...(proposal && { proposal: stateOf(proposal) }),
      drift,
      note: noteOn(check, examples, settings.isSharedApproved) ?? (proposal && doubtOn(name, kept?.refuted)),
      helpsMost:
        drift.length > 0 && !proposal
          ? 'Show this save again, now that its tables have changed.'
          : advice && inPlainWords(advice),
    }
  } catch (error) {
    if (error instanceof InputError)
      return { ...bare, note: `${error.message}. ${error.hint}`, isBroken: true }
    throw error
  }
}

/** The app's bug may have been at work while it was taught. */
function doubtOn(name: string, refuted: readonly string[] = []): string | undefined {
  if (refuted.length === 0) return undefined
  const folders = [...refuted.map((id) => `examples/${id}`), 'proposal'].join(' and ')
  return `The approved check refutes ${counted(refuted.length, 'example')} of the newer one. If the app was wrong there, remove ${folders} from .readback/kinds/${name}/.`
}

function stateOf(check: CheckFile): 'ready' | 'needs_answers' {
  return isDraft(check) ? 'needs_answers' : 'ready'
}

function noteOn(
  { approval, isProved }: CheckFile,
  examples: number,
  isSharedApproved: boolean,
): string | undefined {
  if (approval)
    return isSharedApproved
      ? undefined
      : 'The rules that all kinds share have changed since they were approved.'
  if (isProved) return undefined
  return examples > 0
    ? 'It was edited by hand. Approving proves it again.'
    : 'It was edited by hand, and this machine has no example to prove it on. Teach one.'
}
