// A new check goes straight to checks/KIND.yaml, unless that file is approved or was edited by hand. It then lies
// under .readback/ as a proposal, and the file stays in force until the proposal is approved.
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { parseStored } from '../files/stored-json.js'
import { PRIVATE, writeAtomic, writeJson } from '../files/write-atomic.js'
import { type CheckFile, parseCheckFile } from '../kinds/check-file.js'
import type { Project } from '../kinds/project.js'
import { digestOf } from '../model/digest.js'
import type { Proof } from '../prove/proof.js'
import { actorsOf } from './actors/session-actors.js'
import { examplesOf } from './examples.js'
import { replaceFindings } from './findings.js'
import type { InferenceJob, Inferred } from './infer-kind.js'
import { inferOnThread } from './infer-thread.js'
import { exclusively, kindDir, namesIn } from './private-files.js'
import { passingMoves, proposedSettings } from './shared-rules.js'
import { withKey } from './yaml-keys.js'

const PROOF_SCHEMA = 'readback.kind-proof/v1'
const BASIS_SCHEMA = 'readback.kind-basis/v1'

const proofSchema = z.object({
  schema: z.literal(PROOF_SCHEMA),
  proof: z.custom<Proof>((data) => typeof data === 'object' && data !== null),
  used: z.array(z.string()),
  samples: z.record(z.string(), z.string()),
  refuted: z.array(z.string()).optional(),
})
export type KeptProof = Omit<Inferred, 'text' | 'findings'>

/** What the latest inference started from, so that a later command can tell whether it is behind. */
const basisSchema = z.object({ schema: z.literal(BASIS_SCHEMA), sha256: z.string() })

export function proposalFile(project: Project, kind: string): string {
  return join(kindDir(project, kind), 'proposal', `${kind}.yaml`)
}

/** The check that would replace the kind's own. */
export async function proposalOf(project: Project, kind: string): Promise<CheckFile | undefined> {
  const proposal = await project.read(proposalFile(project, kind), parseCheckFile)
  return proposal?.digest === (await project.check(kind))?.digest ? undefined : proposal
}

/** The check that an approval would approve. A person's own edit goes before a proposal. */
export async function candidateOf(project: Project, kind: string): Promise<CheckFile | undefined> {
  const check = await project.check(kind)
  return check?.approval ? ((await proposalOf(project, kind)) ?? check) : check
}

/** Answers do not change what was proved, so the proof is kept under the digest of the rules alone. */
function proofFile(project: Project, { name, root }: CheckFile): string {
  const rules = digestOf(
    ['effects', 'frame', 'pinned', 'not_stored', 'open_questions'].map((key) => root.get(key).toExactData()),
  )
  return join(kindDir(project, name), 'proofs', `${rules.slice(-16)}.json`)
}

export function proofOf(project: Project, check: CheckFile): Promise<KeptProof | undefined> {
  return project.read(proofFile(project, check), (text, file) => parseStored(text, file, proofSchema))
}

export async function jobOf(project: Project, kind: string): Promise<{ job: InferenceJob; basis: string }> {
  const [settings, examples] = [await proposedSettings(project), await examplesOf(project, kind)]
  const actors = await actorsOf(project, examples)
  const moves = new Set(examples.flatMap(({ traits }) => [...traits.moves, ...(traits.shared ?? [])]))
  const passing = passingMoves(settings).filter(({ change, table }) => moves.has(`${change} ${table}`))
  const job = {
    settings: { text: settings.text, file: settings.file },
    file: await project.checkPath(kind),
    examples: examples.map(({ id, dir, traits: { commits } }, at) => ({
      id,
      dir,
      commits,
      actor: actors[at],
    })),
    tests: examples.at(-1)?.traits.tests ?? {},
  }
  return { job, basis: digestOf([job.examples.map(({ id, actor }) => [id, actor ?? null]), passing]) }
}

/** Whether the kind has examples that no inference has taken in. */
export async function isBehind(project: Project, kind: string): Promise<boolean> {
  const { job, basis } = await jobOf(project, kind)
  if (job.examples.length === 0) return false
  const done = await project.read(basisFile(project, kind), (text, file) =>
    parseStored(text, file, basisSchema),
  )
  return done?.sha256 !== basis || !(await project.check(kind))
}

function basisFile(project: Project, kind: string): string {
  return join(kindDir(project, kind), 'basis.json')
}

/** Infers the kind's check from its examples, and proves it. */
export async function proposeKind(project: Project, kind: string, signal?: AbortSignal): Promise<void> {
  const { job, basis } = await jobOf(project, kind)
  if (job.examples.length === 0) return
  const current = await project.check(kind)
  const inferred = await inferOnThread({ ...job, approved: current?.approval && current.text }, signal)
  await exclusively(project, async () => {
    const own = await project.check(kind)
    const earlier = [own, await proposalOf(project, kind)].flatMap((check) => check?.questions ?? [])
    const given = earlier.filter(({ isAccepted }) => isAccepted).map(({ text }) => withoutCounts(text))
    const fresh = parseCheckFile(inferred.text, job.file)
    const accepted = fresh.questions
      .filter(({ text }) => given.includes(withoutCounts(text)))
      .map(({ name }) => name)
    const answered = accepted.length > 0 ? withKey(inferred.text, 'accepted', accepted) : inferred.text
    const text = stampedAsProved(answered, job.file, { examples: inferred.used.length, isEdited: false })
    await keepProof(project, fresh, inferred)
    await replaceFindings(project, (findings) => [...findings, ...inferred.findings])
    const isKept = own !== undefined && (own.approval !== undefined || own.isEdited)
    await writeAtomic(isKept ? proposalFile(project, kind) : job.file, text, isKept ? PRIVATE : undefined)
    if (!isKept) await rm(proposalFile(project, kind), { force: true })
    await writeJson(basisFile(project, kind), { schema: BASIS_SCHEMA, sha256: basis }, PRIVATE)
  })
}

/** An answer still holds when a further example changes only the counts in its question. */
function withoutCounts(question: string): string {
  return question.replace(/\d+ of \d+ recordings|recording \d+/g, '')
}

export function stampedAsProved(
  text: string,
  file: string,
  { examples, isEdited }: Pick<CheckFile, 'examples' | 'isEdited'>,
): string {
  const unapproved = withKey(text, 'approval', undefined)
  const { digest, notes } = parseCheckFile(unapproved, file)
  return withKey(unapproved, 'proof', { examples, ...(isEdited && { edited: true }), sha256: digest, notes })
}

export async function keepProof(
  project: Project,
  check: CheckFile,
  { proof, used, samples, refuted }: KeptProof,
): Promise<void> {
  const file = proofFile(project, check)
  await writeJson(file, { schema: PROOF_SCHEMA, proof, used, samples, refuted }, PRIVATE)
  const inUse = [check, await project.check(check.name), await proposalOf(project, check.name)]
  const kept = inUse.map((one) => one && proofFile(project, one))
  for (const name of await namesIn(join(file, '..')))
    if (!kept.includes(join(file, '..', name))) await rm(join(file, '..', name), { force: true })
}
