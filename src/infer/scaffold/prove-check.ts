import type { Contract } from '../../contract/contract.js'
import { readParams } from '../../contract/inputs.js'
import { cell } from '../../model/value.js'
import { PROOF_SCHEMA, type Proof } from '../../prove/proof.js'
import { type Demonstration, targetOf } from './find-save.js'
import { frozenValues } from './frozen-values.js'
import type { UnprovedCheck } from './proposal.js'
import type { ReadOptions } from './propose.js'
import { proveRecorded, recordedParams, summed } from './prove-recorded.js'
import type { WriteKind } from './write-kind.js'

export interface ProofOptions extends Pick<ReadOptions, 'prove'> {
  /** Declares that the check's reads show all that the save could touch. */
  readonly completeRead?: boolean
  readonly signal?: AbortSignal
  /** Told, in a few words, of each step as it starts. */
  readonly onProgress?: (doing: string) => void
}

/** The recordings of one kind, and what was made of them. */
export interface Material {
  readonly demonstrations: readonly Demonstration[]
  readonly kind: WriteKind
  readonly proposal: UnprovedCheck
  /** From each param's name in the kind to its name in the check. */
  readonly names: Readonly<Record<string, string>>
}

/** Tries to break a check. `known` are the misses that were found before it could be tried. */
export async function proveCheck(
  contract: Contract | undefined,
  { demonstrations, kind, proposal, names }: Material,
  known: readonly string[],
  { completeRead, prove, signal, onProgress }: ProofOptions,
): Promise<Proof> {
  const declared = completeRead === true && !contract?.database
  const recorded = contract
    ? proveRecorded(contract, proposal, kind, demonstrations, { names, completeRead: declared, onProgress })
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
