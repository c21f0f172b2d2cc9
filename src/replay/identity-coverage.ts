import { join } from 'node:path'
import { writeKeeping } from '../files/keep-earlier.js'
import { keepOutOfGit } from '../files/keep-out-of-git.js'
import { PRIVATE } from '../files/write-atomic.js'
import type { RecordedEvent, Recording } from '../recording/recording.js'
import { decoded } from '../contract/route-params.js'
import { type Bundle, declaredParams, type Step, stepIdOf } from './bundle.js'
import { isApplicable, isArmed, paramsIn, RECORD_ROLES } from './identity.js'

/** Evidence with which a step could check that it is on the right record. `value` is text of a record. */
export interface IdentityProposal {
  readonly step_id: string
  readonly anchor_field: 'structured_identity'
  readonly value: string
  readonly basis: 'structured_identity' | 'accessible_name'
  readonly contains_params: readonly string[]
}

/** It holds no text of any record. */
export interface IdentitySummary {
  readonly surface: string
  readonly applicable: number
  readonly armed_before: number
  readonly armed_after: number
  readonly proposed: readonly Pick<IdentityProposal, 'step_id' | 'basis' | 'contains_params'>[]
  /** Evidence that the recording has and the replayer cannot test. */
  readonly seen_not_checkable: readonly { readonly step_id: string; readonly basis: string }[]
  readonly still_unarmed: readonly string[]
  readonly approved: false
}

/** How many steps check that they are on the right record, and what in the recording would arm the others. */
export function identityCoverage(
  bundle: Bundle,
  recording: Pick<Recording, 'events'>,
): { summary: IdentitySummary; proposals: IdentityProposal[] } {
  const params = declaredParams(bundle)
  const applicable = bundle.steps.filter(isApplicable)
  const unarmed = applicable.filter((step) => !isArmed(step))
  const proposals: IdentityProposal[] = []
  const seen: { step_id: string; basis: string }[] = []
  for (const step of unarmed) {
    const event = recording.events.find((_, line) => stepIdOf(line) === step.id)
    if (!event || !isSameAction(step, event)) continue
    const evidence = evidenceOf(event)
    const canBeFound =
      bundle.surface === 'web' && (step.anchor?.structural?.selector || step.anchor?.click_point)
    if (evidence && canBeFound) {
      const contains_params = paramsIn(evidence.value, params)
      proposals.push({ step_id: step.id, anchor_field: 'structured_identity', ...evidence, contains_params })
      continue
    }
    const around = { title: event.title_before ?? '', url: decoded(event.url_before ?? '') }
    if (evidence) seen.push({ step_id: step.id, basis: evidence.basis })
    for (const [basis, text] of Object.entries(around))
      if (paramsIn(text, params).length > 0) seen.push({ step_id: step.id, basis })
  }
  const armed = applicable.length - unarmed.length
  const summary: IdentitySummary = {
    surface: bundle.surface,
    applicable: applicable.length,
    armed_before: armed,
    armed_after: armed + proposals.length,
    proposed: proposals.map(({ step_id, basis, contains_params }) => ({ step_id, basis, contains_params })),
    seen_not_checkable: seen,
    still_unarmed: unarmed
      .map(({ id }) => id)
      .filter((id) => !proposals.some(({ step_id }) => step_id === id)),
    approved: false,
  }
  return { summary, proposals }
}

const PROPOSAL_FILE = 'identity.proposed.json'

/** Writes `identity.proposed.json` if there is anything to propose, and gives its path. */
export async function writeIdentityProposal(
  dir: string,
  proposals: readonly IdentityProposal[],
): Promise<string | undefined> {
  if (proposals.length === 0) return undefined
  const file = join(dir, PROPOSAL_FILE)
  const data = { schema: 'openadapt.identity-proposal/v1', approved: false, proposals }
  await keepOutOfGit(dir, [PROPOSAL_FILE])
  await writeKeeping(file, `${JSON.stringify(data, null, 2)}\n`, PRIVATE)
  return file
}

/** A bundle that was edited, or made from another recording, must not be armed with another element's text. */
function isSameAction({ action, anchor }: Step, { kind, structural }: RecordedEvent): boolean {
  const [ours, theirs] = [anchor?.structural?.selector, structural?.selector]
  return action === kind && (!ours || !theirs || ours === theirs)
}

function evidenceOf({
  structured_identity: text,
  structural,
}: RecordedEvent): Pick<IdentityProposal, 'value' | 'basis'> | undefined {
  if (text?.trim()) return { value: text, basis: 'structured_identity' }
  const { role = '', name } = structural ?? {}
  return RECORD_ROLES.includes(role) && name?.trim() ? { value: name, basis: 'accessible_name' } : undefined
}
