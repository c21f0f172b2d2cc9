import { relative } from 'node:path'
import type { CheckFile } from '../kinds/check-file.js'
import { unknownKind } from '../kinds/load-kinds.js'
import type { Project } from '../kinds/project.js'
import type { ProofFault } from '../prove/proof.js'
import { reviewDigest } from './approve.js'
import { factsOf, type MovedRows, requestOf, rowsOf, type SentValue, sentValuesOf } from './describe-check.js'
import { kindNames } from './examples.js'
import { type KindSummary, recentTables, summaryOf } from './list-kinds.js'
import { inPlainWords } from './plain-words.js'
import { candidateOf, proofOf } from './proposals.js'
import { asked, type Question, questionsOf } from './questions.js'
import { proposedSettings, sharedSentences } from './shared-rules.js'

export interface CheckReview {
  /** Pass it to `approveKinds`, which then approves just what was shown. */
  readonly digest: string
  readonly request: string
  /** How many examples it was proved on. */
  readonly provedOn: number
  readonly sent: readonly SentValue[]
  readonly rows: readonly MovedRows[]
  /** Empty where the proof lies on another machine. */
  readonly faults: readonly {
    readonly fault: string
    readonly sentence: string
    readonly result: 'caught' | 'missed' | 'untestable'
  }[]
  /** The changes to single cells and rows that were tried, and how many of them the check stopped. */
  readonly alterations: { readonly tried: number; readonly stopped: number }
  readonly wouldNotNotice: readonly string[]
  readonly advice: readonly string[]
  readonly questions: readonly Question[]
  /** The questions whose risk a person has accepted. */
  readonly accepted: readonly string[]
}

export interface KindReview extends KindSummary {
  /** From the project's folder. */
  readonly file: string
  /** The check that an approval would approve: the proposal, if there is one. Absent until there is a check that loads. */
  readonly check?: CheckReview
  /** Of the check in the file, which stays in force while a proposal waits. */
  readonly approval?: { readonly by: string; readonly at: string }
  /** What the proposal demands and the approved check does not, and the other way round. */
  readonly difference?: { readonly added: readonly string[]; readonly removed: readonly string[] }
  /** The rules for every kind. An approval of any kind puts the new ones in force. */
  readonly shared: readonly { readonly sentence: string; readonly isNew: boolean }[]
}

const FAULTS: Readonly<Record<Exclude<ProofFault['fault'], 'ok'>, string>> = {
  no_persist: 'Nothing is stored.',
  partial: 'Only part of it is stored.',
  duplicate: 'It is stored twice.',
  wrong_record: 'It lands on the wrong record.',
  stale: 'It lands, and a neighbouring record is lost.',
  collateral_unaudited: 'Another row is added.',
  changed: 'Another row is changed.',
  deleted: 'Another row is removed.',
}

export async function reviewKind(project: Project, name: string): Promise<KindReview> {
  if (!(await kindNames(project)).includes(name)) throw await unknownKind(project, name)
  const summary = await summaryOf(project, name, await recentTables(project))
  const [settings, proposed] = [await project.settings(), await proposedSettings(project)]
  const inForce = settings.isSharedApproved ? sharedSentences(settings) : []
  const shared = sharedSentences(proposed).map((sentence) => ({
    sentence,
    isNew: !inForce.includes(sentence),
  }))
  const bare = { ...summary, file: relative(project.root, await project.checkPath(name)), shared }
  const own = summary.isBroken ? undefined : await project.check(name)
  if (!own) return bare
  const candidate = (await candidateOf(project, name)) ?? own
  const [before, after] = [factsOf(own), factsOf(candidate)]
  const difference = {
    added: after.filter((fact) => !before.includes(fact)),
    removed: before.filter((fact) => !after.includes(fact)),
  }
  return {
    ...bare,
    check: { digest: reviewDigest(candidate, proposed), ...(await reviewOf(project, candidate)) },
    ...(own.approval && { approval: { by: own.approval.by, at: own.approval.at } }),
    ...(candidate !== own && { difference }),
  }
}

async function reviewOf(project: Project, check: CheckFile): Promise<Omit<CheckReview, 'digest'>> {
  const { proof, samples } = (await proofOf(project, check)) ?? {}
  const faults = Object.entries(FAULTS).flatMap(([fault, sentence]) => {
    const results = proof?.faults.filter((one) => one.fault === fault).map(({ result }) => result) ?? []
    const result = results.includes('MISSED')
      ? 'missed'
      : results.includes('caught')
        ? 'caught'
        : 'untestable'
    return results.length > 0 ? [{ fault, sentence, result } as const] : []
  })
  const { tried = 0, caught = 0, stopped = 0 } = proof?.sweep ?? {}
  return {
    request: requestOf(check),
    provedOn: check.examples,
    sent: sentValuesOf(check, samples),
    rows: rowsOf(check),
    faults,
    alterations: { tried, stopped: caught + stopped },
    wouldNotNotice: proof?.unchecked.map(inPlainWords) ?? [],
    advice: proof?.advice.map(inPlainWords) ?? [],
    questions: questionsOf(check),
    accepted: check.questions
      .filter(({ isAccepted }) => isAccepted)
      .map(({ name, text }) => asked(name, text).text),
  }
}
