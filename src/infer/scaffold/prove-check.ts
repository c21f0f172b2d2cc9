import type { Contract } from '../../contract/contract.js'
import { readParams } from '../../contract/inputs.js'
import { parseContract } from '../../contract/parse-contract.js'
import { cell } from '../../model/value.js'
import { PROOF_SCHEMA, type Proof } from '../../prove/proof.js'
import { type Demonstration, targetOf } from './find-save.js'
import { frozenValues } from './frozen-values.js'
import type { ReadOptions } from './propose.js'
import { type Material, proveRecorded, recordedParams, summed } from './prove-recorded.js'

export interface ProofOptions extends Pick<ReadOptions, 'prove'> {
  /** Declares that the check's reads show all that the save could touch. */
  readonly completeRead?: boolean
  readonly signal?: AbortSignal
  /** Told, in a few words, of each step as it starts. */
  readonly onProgress?: (doing: string) => void
}

/** Loads a check that is not approved yet, and that may have open questions. */
export function parseUnapproved(text: string, file: string): Contract {
  return parseContract(text, { file, env: process.env, allowUnapproved: true, allowOpenQuestions: true })
}

/** Tries to break a check. `known` are the misses that were found before it could be tried. */
export async function proveCheck(
  contract: Contract | undefined,
  material: Material,
  known: readonly string[],
  { completeRead, prove, signal, onProgress }: ProofOptions,
): Promise<Proof> {
  const { demonstrations, kind, proposal, names } = material
  const declared = completeRead === true && !contract?.database
  const recorded = contract
    ? await proveRecorded(contract, material, declared, onProgress, signal)
    : summed([])
  const frozen = contract && frozenValues(contract, kind, demonstrations)
  const [demonstration] = demonstrations
  const live =
    contract && prove && demonstration
      ? await (await import('./prove-live.js')).proveLive(prove, {
          contract,
          demonstration,
          params: recordedParams(contract, kind, proposal.params, 0).params,
          signal,
          onProgress,
        })
      : null
  const misses = distinct(
    demonstrations.flatMap(bodyMisses),
    known,
    proposal.readProblems,
    proposal.uncovered.map((target) => `no read covers what ${target} writes`),
    recorded.misses,
    frozen?.misses ?? [],
    live?.misses ?? [],
  )
  const read = contract ? readParams(contract) : []
  const isWhole = contract?.database !== undefined && proposal.readProblems.length === 0
  return {
    schema: PROOF_SCHEMA,
    status: misses.length > 0 ? 'draft' : 'working',
    approved: false,
    recordings: demonstrations.length,
    params: distinct(Object.values(names)).filter((name) => read.includes(name)),
    reads: proposal.reads,
    not_read_back: kind.params
      .filter(({ name, after }) => after === undefined && !read.includes(cell(names, name) ?? name))
      .map(({ name }) => name),
    uncovered_write_targets: distinct(proposal.uncovered),
    read_problems: distinct(proposal.readProblems),
    closed_world: isWhole ? 'database' : declared ? 'declared' : null,
    faults: recorded.faults,
    sweep: recorded.sweep,
    misses,
    unchecked: distinct(proposal.unchecked, recorded.unchecked),
    notes: distinct(
      declared
        ? ['--complete-read declares that the reads show all that the save could touch; nothing tested that']
        : [],
      demonstrations.flatMap(({ recording }) => recording.warnings),
      proposal.notes,
      recorded.notes,
      frozen?.notes ?? [],
    ),
    advice: proposal.advice,
    live,
    identity: null,
  }
}

function distinct(...lists: readonly (readonly string[])[]): string[] {
  return [...new Set(lists.flat())]
}

function bodyMisses({ recording, save }: Demonstration): string[] {
  if (!save?.exchange.body_omitted && !save?.exchange.request_truncated) return []
  const whole = save.exchange.request_truncated ? ' whole' : ''
  return [
    `the body of ${targetOf(save, recording)} was not recorded${whole}, so that the values it sent are unknown`,
  ]
}
