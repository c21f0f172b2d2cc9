import { randomBytes, randomUUID } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Contract } from '../contract/contract.js'
import { keepEarlier } from '../files/keep-earlier.js'
import { keepOutOfGit } from '../files/keep-out-of-git.js'
import { PRIVATE, writeAtomic, writeJson } from '../files/write-atomic.js'
import type { Write } from '../judge/judge.js'
import { digestOf } from '../model/digest.js'
import type { EffectJudgment, FrameStatus, Verdict } from '../model/judgment.js'
import { cell } from '../model/value.js'
import type { CheckSummary } from './check-summary.js'
import { commandJson, mayStillDeliver } from './command-end.js'
import { frameEvidence } from './frame-evidence.js'
import type { EffectEvidence, Evidence, Receipt } from './receipt-format.js'

export const EXECUTOR_KINDS = ['agent', 'script', 'human', 'flow_replay', 'unknown'] as const
export type ExecutorKind = (typeof EXECUTOR_KINDS)[number]

export interface Approver {
  readonly kind: string
  readonly id: string
  readonly policyRef?: string
}

/** What the caller says about a run. A receipt repeats it, and does not vouch for it. */
export interface Provenance {
  readonly executionId?: string
  readonly executorKind?: ExecutorKind
  readonly executorBuild?: string
  readonly authorizationRef?: string
  readonly approver?: Approver
  readonly remediates?: string
  readonly correlationId?: string
}

export interface ReceiptParts {
  readonly receipt: Receipt
  readonly evidence: Evidence
  /** The key to the receipt's hashes of params and ids. Whoever holds it can test guesses at them. */
  readonly salt: string
}

const RECEIPT_VERSION = 'openadapt.effect-receipt/v1'
const RECEIPT_FILE = 'effect-receipt.json'
const SALT_FILE = 'effect-receipt.salt'
export const SIGNED_FILE = 'receipts.dsse.jsonl'

export function issueReceipt(write: Write, summary: CheckSummary, provenance: Provenance = {}): ReceiptParts {
  const { contract } = write
  const salt = randomBytes(32).toString('hex')
  const evidence = evidenceOf(write, summary, provenance, (value) => digestOf({ salt, value }))
  const receipt: Receipt = {
    schema_version: RECEIPT_VERSION,
    receipt_id: randomUUID(),
    execution_id: provenance.executionId ?? randomUUID(),
    workflow_digest: contract.digest,
    workflow_version: 'verify-run',
    qualification_id: contract.qualificationId,
    environment_id: contract.environmentId,
    runner_id: 'readback',
    nonce: randomBytes(16).toString('hex'),
    oracle_tier: 2,
    outcome: summary.outcome,
    contracts: contract.effects.map(({ digest }) => digest),
    delivery_uncertain:
      (summary.verdict === 'INDETERMINATE' && !summary.writeSkipped) || mayStillDeliver(summary),
    evidence_digest: digestOf(evidence),
    issued_at: new Date().toISOString(),
    executor_kind: evidence.executor.kind,
    executor_ref_sha256: evidence.executor.ref_sha256,
    effect_verdict: summary.verdict,
    verification_tier: 'independent_readback',
    checked_how: 'system_of_record',
    checked: evidence.checked,
    remediates: provenance.remediates,
    correlation_id: provenance.correlationId,
  }
  return { receipt, evidence, salt }
}

/** Writes `effect-receipt.json` into `folder`, with its salt in a private file beside it. Returns its path. */
export async function writeReceipt(
  folder: string,
  { receipt, evidence, salt }: ReceiptParts,
): Promise<string> {
  const file = join(folder, RECEIPT_FILE)
  // An earlier receipt must never lie beside this salt.
  await setReceiptAside(folder)
  await keepOutOfGit(folder, [SALT_FILE])
  await writeAtomic(join(folder, SALT_FILE), `${salt}\n`, PRIVATE)
  await writeJson(file, { schema_version: RECEIPT_VERSION, receipt, evidence })
  return file
}

/** Renames the receipt in `folder`, unless it is of that execution. Another run's must not stand for one that is cut short. */
export async function setReceiptAside(folder: string, executionId?: string): Promise<void> {
  const text = await readFile(join(folder, RECEIPT_FILE), 'utf8').catch(() => '')
  if (executionId !== undefined && text.includes(`"execution_id": ${JSON.stringify(executionId)}`)) return
  await keepEarlier(folder, [RECEIPT_FILE, SALT_FILE, SIGNED_FILE])
}

function evidenceOf(
  { contract, params, actor }: Write,
  summary: CheckSummary,
  { executorKind = 'unknown', executorBuild, authorizationRef, approver }: Provenance,
  salted: (value: unknown) => string,
): Evidence {
  const { command } = summary
  const delta = deltaOf(summary.effects.map(({ verdict }) => verdict))
  const kinds = Object.values(contract.surfaces).map(({ kind }): string => kind)
  return {
    schema_version: 'openadapt.effect-evidence/v1',
    executor: {
      kind: executorKind,
      ref_sha256: actor === undefined ? null : salted(actor),
      build: executorBuild ?? null,
    },
    authorization: {
      ref: authorizationRef ?? null,
      approver: approver
        ? { kind: approver.kind, ref_sha256: salted(approver.id), policy_ref: approver.policyRef ?? null }
        : null,
    },
    salting: { scheme: 'per_receipt', salt_sha256: salted(null) },
    contract: { digest: contract.digest, params_sha256: salted(params), vacuous: summary.vacuous },
    readback: { effects: summary.effects.map((effect) => effectEvidence(contract, effect)) },
    frame: frameEvidence(contract, summary),
    source: { kind: 'instruction' },
    checked: { delta, frame: summary.frame.status, source: 'instruction' },
    verifier: {
      kinds: [...new Set(contract.database ? [...kinds, 'database'] : kinds)],
      method: summary.method.name,
    },
    effect_verdict: summary.verdict,
    reasons: summary.reasons,
    reason_codes: summary.causes.map(({ code }) => code),
    unchecked: summary.unchecked,
    write: {
      skipped: summary.writeSkipped === true,
      threw: summary.writeError !== undefined,
      command: command && commandJson(command),
    },
  }
}

function effectEvidence(contract: Contract, judged: EffectJudgment): EffectEvidence {
  const effect = contract.effects.find(({ name }) => name === judged.name)
  const onTable = effect !== undefined && 'table' in effect.place
  return {
    name: judged.name,
    effect_contract_hash: effect?.digest ?? null,
    kind: judged.kind,
    substrate: onTable ? 'database' : (cell(contract.surfaces, judged.place)?.kind ?? 'unknown'),
    place: judged.place,
    verdict: judged.verdict,
    observed_effect: judged.observed,
    observed_count: judged.observedCount,
    expected_count: judged.expectedCount,
  }
}

/** What the effects show together. */
export function deltaOf(verdicts: readonly Verdict[]): FrameStatus {
  if (verdicts.includes('INDETERMINATE')) return 'not_checked'
  return verdicts.includes('REFUTED') ? 'refuted' : 'held'
}
