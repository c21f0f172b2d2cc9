import type { Contract } from '../../contract/contract.js'
import type { Subject } from '../../prove/faults/run-faults.js'
import type { ProofRead } from '../../prove/proof.js'
import type { DatabaseDraft } from './draft.js'

/** A check before its proof, from whatever read. */
export interface UnprovedCheck extends DatabaseDraft {
  /** As it is to stand in the file, where `${NAME}` is a variable. */
  readonly verifier: Readonly<Record<string, unknown>>
  readonly reads: readonly ProofRead[]
  /** The save's other requests that no read covers. */
  readonly uncovered: readonly string[]
  readonly readProblems: readonly string[]
  readonly notes: readonly string[]
  /** What each recording shows of its save, to the check as it was loaded. */
  evidence(contract: Contract): Pick<Subject, 'observation' | 'image'>[]
}

/** A proposal with no effects, and why. */
export function noProposal(verifier: UnprovedCheck['verifier'], misses: readonly string[]): UnprovedCheck {
  return {
    verifier,
    effects: [],
    related: [],
    frame: {},
    params: {},
    unchecked: [],
    misses,
    optIn: {},
    advice: [],
    reads: [],
    uncovered: [],
    readProblems: [],
    notes: [],
    evidence: () => [],
  }
}
