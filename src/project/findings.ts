// What teaching found out about the whole app. It lies under .readback/ until the next approval.
import { join } from 'node:path'
import { z } from 'zod'
import { parseStored } from '../files/stored-json.js'
import { PRIVATE, writeJson } from '../files/write-atomic.js'
import type { Project } from '../kinds/project.js'
import type { Settings } from '../kinds/settings.js'
import { distinct } from '../model/collections.js'
import { exclusively } from './private-files.js'

const FINDINGS_SCHEMA = 'readback.findings/v1'

const moveSchema = z.object({
  table: z.string(),
  change: z.enum(['added', 'changed', 'removed']),
  columns: z.array(z.string()),
})
export type Move = z.infer<typeof moveSchema>

const findingSchema = z.union([
  z.object({ bookkeeping: moveSchema, isAnswer: z.literal(true).optional() }),
  z.object({ background: moveSchema }),
  /** A check tests this move, so it is not merely the app's upkeep. */
  z.object({ saved: moveSchema }),
  z.object({ actorRow: z.looseObject({ table: z.string() }) }),
  z.object({ author: z.string() }),
  z.object({ notAuthor: z.string() }),
  z.object({
    queue: z.object({ table: z.string(), pending: z.record(z.string(), z.array(z.unknown())).optional() }),
  }),
  z.object({
    ignore: z.object({
      name: z.string(),
      write: z.string(),
      when: z.record(z.string(), z.unknown()).optional(),
      ignore: z.union([z.literal(true), z.literal('reads')]),
    }),
  }),
])
export type Finding = z.infer<typeof findingSchema>
/** One that changes readback.yaml. */
export type SharedRule = Exclude<Finding, { saved: Move }>

const fileSchema = z.object({
  schema: z.literal(FINDINGS_SCHEMA),
  findings: z.array(findingSchema),
  /** Those that went into readback.yaml, since and before a person last edited its rules. */
  approved: z.array(findingSchema).default([]),
  settled: z.array(findingSchema).default([]),
})
type Findings = z.infer<typeof fileSchema>

const NONE: Findings = { schema: FINDINGS_SCHEMA, findings: [], approved: [], settled: [] }

function findingsFile({ privateDir }: Project): string {
  return join(privateDir, 'findings.json')
}

export async function findingsOf(project: Project): Promise<Findings> {
  const stored = await project.read(findingsFile(project), (text, file) =>
    parseStored(text, file, fileSchema),
  )
  return stored ?? NONE
}

/** Call it while the project is held `exclusively`. */
export async function replaceFindings(
  project: Project,
  change: (findings: Finding[]) => Finding[],
): Promise<void> {
  const before = await findingsOf(project)
  const findings = distinct(change(before.findings))
  if (JSON.stringify(findings) === JSON.stringify(before.findings)) return
  await writeJson(findingsFile(project), { ...before, findings }, PRIVATE)
}

export function changeFindings(project: Project, change: (findings: Finding[]) => Finding[]): Promise<void> {
  return exclusively(project, () => replaceFindings(project, change))
}

/** Notes that the findings went into readback.yaml. `settings` are those from before. */
export async function noteApproval(project: Project, settings: Settings): Promise<void> {
  const before = await findingsOf(project)
  const guesses = standing(before, settings).filter((one) => !('notAuthor' in one || 'isAnswer' in one))
  const after: Findings = {
    schema: FINDINGS_SCHEMA,
    // What speaks against a rule must also hold against a kind that is taught later.
    findings: before.findings.filter((one) => 'notAuthor' in one || 'saved' in one),
    approved: distinct([...(isEdited(settings) ? [] : before.approved), ...guesses]),
    settled: distinct(settledOf(before, settings)),
  }
  await writeJson(findingsFile(project), after, PRIVATE)
}

/** The findings that are still to be proposed, in the order in which they apply. */
export function standing(stored: Findings, settings: Settings): SharedRule[] {
  const saved = stored.findings.flatMap((one) => ('saved' in one ? one.saved : []))
  const settled = new Set(settledOf(stored, settings).map((one) => JSON.stringify(one)))
  return stored.findings
    .flatMap((one) => ('saved' in one ? [] : [one]))
    .filter((one) => !settled.has(JSON.stringify(one)) && !saved.some((move) => disproves(move, one)))
    .sort((a, b) => Number('notAuthor' in a) - Number('notAuthor' in b))
}

/** A rule that a person has taken out of readback.yaml must not come back with the next example. */
function settledOf({ approved, settled }: Findings, settings: Settings): Finding[] {
  return isEdited(settings) ? [...settled, ...approved] : settled
}

function isEdited({ approval, sharedDigest }: Settings): boolean {
  return approval !== undefined && approval.sha256 !== sharedDigest
}

/** A stock that colleagues lower looks like a heartbeat, and a table of jobs may hold a kind's record. */
function disproves(saved: Move, finding: Finding): boolean {
  const isRecord = (table: string): boolean => saved.change === 'added' && saved.table === table
  const isSet = ({ table, columns }: Move): boolean =>
    saved.table === table && columns.some((column) => saved.columns.includes(column))
  if ('queue' in finding) return isRecord(finding.queue.table)
  if ('background' in finding) return isSet(finding.background)
  if (!('bookkeeping' in finding) || finding.isAnswer) return false
  return isRecord(finding.bookkeeping.table) || isSet(finding.bookkeeping)
}
