import { rm } from 'node:fs/promises'
import { writeAtomic } from '../files/write-atomic.js'
import { asQuestions } from '../infer/scaffold/draft.js'
import { withoutVariables } from '../infer/scaffold/scaffold-yaml.js'
import { type CheckFile, isDraft, parseCheckFile } from '../kinds/check-file.js'
import { contractOf, routeOf } from '../kinds/compile.js'
import { driftOfCheck, unknownKind, unlessUnreadable } from '../kinds/load-kinds.js'
import type { Project } from '../kinds/project.js'
import type { Settings } from '../kinds/settings.js'
import { digestOf } from '../model/digest.js'
import { InputError } from '../model/errors.js'
import type { Table } from '../model/schema.js'
import { counted } from '../render/terminal.js'
import { kindNames } from './examples.js'
import { noteApproval } from './findings.js'
import { inferOnThread } from './infer-thread.js'
import { exclusively } from './private-files.js'
import {
  candidateOf,
  jobOf,
  keepProof,
  proofOf,
  proposalFile,
  proposeKind,
  stampedAsProved,
} from './proposals.js'
import { proposedSettings, sharedSentences } from './shared-rules.js'
import { withKey } from './yaml-keys.js'

export interface ApproveOptions {
  readonly by: string
  /** The `digest` of the review that the person saw. If anything has changed since, nothing is approved. */
  readonly digest?: string
}

export interface Approvals {
  readonly approved: readonly string[]
  /** They were approved before, and have no newer check. */
  readonly unchanged: readonly string[]
  readonly left: readonly { readonly name: string; readonly why: string }[]
  /** The rules for every kind that this approval put in force. */
  readonly shared: readonly string[]
}

/** What an approval covers: the check, and the rules that all kinds share. */
export function reviewDigest(check: CheckFile, settings: Settings): string {
  return digestOf([check.digest, settings.sharedDigest])
}

/** Approves those of the kinds that are proved, fit the tables and have no open question. */
export async function approveKinds(
  project: Project,
  names: readonly string[] | 'all',
  { by, digest }: ApproveOptions,
): Promise<Approvals> {
  if (by.trim() === '') throw new InputError('usage', 'an approval needs a name', 'Say who approves.')
  const known = await kindNames(project)
  const kinds = names === 'all' ? known : [...new Set(names)]
  for (const name of kinds) if (!known.includes(name)) throw await unknownKind(project, name)
  // If the database is down, the judge still finds a stale check out, at its first write.
  const tables = await project.tables().catch(unlessUnreadable)
  const problems = new Map<string, string>()
  const noting =
    (name: string) =>
    (error: unknown): undefined => {
      if (!(error instanceof InputError)) throw error
      problems.set(name, error.message)
    }
  for (const name of kinds) await proveIfNeeded(project, name).catch(noting(name))

  return exclusively(project, async () => {
    const settings = await proposedSettings(project)
    const checks: CheckFile[] = []
    const take = async (name: string): Promise<void> => {
      const [check, own] = [await candidateOf(project, name), await project.check(name)]
      if (!check || !own) return void problems.set(name, 'it has no check and no example')
      const isStale = tables !== undefined && driftOfCheck(settings, own, tables).length > 0
      const loss = names === 'all' ? await lossIn(project, check, own, isStale) : undefined
      const hasChanged = digest !== undefined && digest !== reviewDigest(check, settings)
      const why =
        obstacle(check, settings, tables) ??
        (hasChanged
          ? 'it has changed since you reviewed it'
          : loss && `${loss}; name it to approve it all the same`)
      if (why === undefined) checks.push(check)
      else problems.set(name, why)
    }
    for (const name of kinds) if (!problems.has(name)) await take(name).catch(noting(name))
    const stamp = (sha256: string) => ({
      by: withoutVariables(by.trim()),
      at: new Date().toISOString(),
      sha256,
    })
    // The checks rest on the shared rules, so those go first.
    const shared =
      checks.length > 0 ? await approveShared(project, settings, stamp(settings.sharedDigest)) : []
    for (const { name, text, digest: content } of checks.filter(({ approval }) => !approval)) {
      await writeAtomic(await project.checkPath(name), withKey(text, 'approval', stamp(content)))
      await rm(proposalFile(project, name), { force: true })
    }
    return {
      approved: checks.filter(({ approval }) => !approval).map(({ name }) => name),
      unchanged: checks.filter(({ approval }) => approval).map(({ name }) => name),
      left: [...problems].map(([name, why]) => ({ name, why })),
      shared,
    }
  })
}

function obstacle(
  check: CheckFile,
  settings: Settings,
  tables: readonly Table[] | undefined,
): string | undefined {
  const drift = tables ? driftOfCheck(settings, check, tables) : []
  if (drift.length > 0) return `it is stale (${drift.join(', ')}); teach it again`
  if (isDraft(check))
    return `it has ${counted(check.questions.filter(({ isAccepted }) => !isAccepted).length, 'open question')}`
  if (!check.isProved && !check.approval)
    return 'it was edited by hand, and this machine has no example to prove it on'
  // Each throws if what is approved would not load.
  contractOf(settings, check)
  routeOf(check)
  return undefined
}

/** What an approval of all kinds at once must not give up unasked. */
async function lossIn(
  project: Project,
  check: CheckFile,
  own: CheckFile,
  isStale: boolean,
): Promise<string | undefined> {
  if (check === own) return undefined
  if (own.isEdited) return 'its new check lacks the edits that were made by hand'
  if ((await proofOf(project, check))?.refuted?.length)
    return 'its new check passes an example that the approved one refutes'
  return check.examples < own.examples && !isStale
    ? 'its new check rests on fewer examples than the approved one'
    : undefined
}

async function approveShared(project: Project, proposed: Settings, approval: object): Promise<string[]> {
  const settings = await project.settings()
  const inForce = settings.isSharedApproved ? sharedSentences(settings) : []
  if (!proposed.isSharedApproved)
    await writeAtomic(project.file, withKey(proposed.text, 'approval', approval))
  await noteApproval(project, settings)
  return sharedSentences(proposed).filter((sentence) => !inForce.includes(sentence))
}

/** A killed `teach` may have left examples with no check. An edit by hand is proved, and each miss becomes a question. */
async function proveIfNeeded(project: Project, name: string): Promise<void> {
  const check = await project.check(name)
  if (!check) return proposeKind(project, name)
  const { job } = await jobOf(project, name)
  if (check.isProved || check.approval || job.examples.length === 0) return
  const inferred = await inferOnThread({ ...job, edited: check.text })
  const listed = check.questions.map(({ name: own, text }) => ({ name: own, text }))
  const misses = withoutVariables(inferred.proof.misses).filter((miss) =>
    listed.every(({ text }) => text !== miss),
  )
  const questions = [
    ...listed,
    ...asQuestions(
      misses,
      listed.map((one) => one.name),
    ),
  ]
  const entries = Object.fromEntries(questions.map(({ name: own, text }) => [own, text]))
  const text = misses.length > 0 ? withKey(check.text, 'open_questions', entries, 2) : check.text
  await exclusively(project, async () => {
    if ((await project.check(name))?.text !== check.text) return
    await keepProof(project, parseCheckFile(text, job.file), inferred)
    await writeAtomic(
      job.file,
      stampedAsProved(text, job.file, { examples: inferred.used.length, isEdited: true }),
    )
    await rm(proposalFile(project, name), { force: true })
  })
}
