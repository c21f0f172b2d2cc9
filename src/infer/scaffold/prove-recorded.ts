import type { Contract } from '../../contract/contract.js'
import { readParams } from '../../contract/inputs.js'
import {
  type FaultReport,
  passesClean,
  runFaultsUntil,
  type SweepResult,
} from '../../prove/faults/run-faults.js'
import type { Write } from '../../judge/write.js'
import { cell } from '../../model/value.js'
import type { Proof, ProofFault } from '../../prove/proof.js'
import type { Demonstration } from './find-save.js'
import type { UnprovedCheck } from './proposal.js'
import type { WriteKind } from './write-kind.js'

export type RecordedProof = Pick<Proof, 'faults' | 'sweep' | 'misses' | 'unchecked' | 'notes'>

/** The recordings of one kind, and what was made of them. */
export interface Material {
  readonly demonstrations: readonly Demonstration[]
  readonly kind: WriteKind
  readonly proposal: UnprovedCheck
  /** From each param's name in the kind to its name in the check. */
  readonly names: Readonly<Record<string, string>>
}

/** What one recording sent, as the generated route would give it to the check. */
export function recordedParams(
  contract: Contract,
  kind: WriteKind,
  names: Readonly<Record<string, string>>,
  at: number,
): Pick<Write, 'params' | 'unsent' | 'credentials'> {
  const defaulted = new Set(readParams(contract))
  const all = [...kind.params, ...kind.fixed].flatMap(({ name: own, values, unsentIn }) => {
    const name = cell(names, own)
    return name === undefined ? [] : [{ name, value: values[at] ?? null, isSent: !unsentIn?.includes(at) }]
  })
  const given = all.filter(({ name, isSent }) => isSent || defaulted.has(name))
  return {
    params: Object.fromEntries(given.map(({ name, value }) => [name, value])),
    credentials: kind.credentials,
    unsent: all.filter(({ isSent }) => !isSent).map(({ name }) => name),
  }
}

/** Each recorded save as the judge is given it: what was observed, and the write. */
function recordedSaves(contract: Contract, { proposal, kind, demonstrations, names }: Material) {
  return proposal.evidence(contract).map((evidence, at) => {
    const actor = demonstrations[at]?.recording.meta.actor
    return { ...evidence, write: { contract, ...recordedParams(contract, kind, names, at), actor } }
  })
}

/** Puts each recorded save, and every fault of it, to the judge. */
export async function proveRecorded(
  contract: Contract,
  material: Material,
  completeRead: boolean,
  onProgress?: (doing: string) => void,
  signal?: AbortSignal,
): Promise<RecordedProof> {
  const reports: FaultReport[] = []
  for (const [at, save] of recordedSaves(contract, material).entries()) {
    onProgress?.(`Trying faults on recording ${at + 1} of ${material.demonstrations.length}`)
    const earlier = reports.flatMap(({ sweep }) => sweep)
    reports.push(await runFaultsUntil(signal, { ...save, completeRead, demonstration: true }, { earlier }))
  }
  return summed(reports)
}

export function passesRecorded(contract: Contract, material: Material): boolean {
  return recordedSaves(contract, material).every(passesClean)
}

export function summed(reports: readonly FaultReport[]): RecordedProof {
  const all = reports.flatMap(({ faults }, at) =>
    faults.map(
      ({ fault, detail, correctSave, checkPassed, reasons, result }): ProofFault => ({
        fault,
        detail: correctSave && reports.length > 1 ? `the save of recording ${at + 1}` : detail,
        correct_save: correctSave,
        check_passed: checkPassed,
        reasons,
        result,
      }),
    ),
  )
  const order = [...new Set(all.map(({ fault }) => fault))]
  const faults = once(all).sort((a, b) => order.indexOf(a.fault) - order.indexOf(b.fault))
  const swept = reports.flatMap(({ sweep }) => sweep)
  const count = (result: SweepResult['result']): number => swept.filter((one) => one.result === result).length
  const findings = once(swept.filter(({ result }) => result !== 'caught'))
  const untested = order.filter((name) =>
    all.every(({ fault, result }) => fault !== name || result === 'untestable'),
  )
  const because = (reasons: readonly string[]): string =>
    reasons.length > 0 ? `: ${reasons.slice(0, 3).join('; ')}` : ''
  const sweptAs = (result: SweepResult['result']): SweepResult[] =>
    findings.filter((one) => one.result === result)
  return {
    faults,
    sweep: {
      tried: swept.length,
      caught: count('caught'),
      stopped: count('stopped'),
      unchecked: count('unchecked'),
      untestable: count('untestable'),
      missed: count('MISSED'),
      findings,
    },
    misses: [
      ...faults.flatMap(({ fault, detail, reasons, result, check_passed: passed }) => {
        if (result === 'false stop') return `${detail} does not pass${because(reasons)}`
        return result === 'MISSED'
          ? `${fault}: ${detail}${passed ? ', and the check passes' : ''}${because(reasons)}`
          : []
      }),
      ...sweptAs('MISSED').map(({ detail }) => `${detail}, and the check passes`),
    ],
    // The judge lists the loose columns that a check names.
    unchecked: [
      ...(reports[0]?.clean.unchecked ?? []),
      ...sweptAs('unchecked')
        .filter(({ fault, looseness }) => fault !== 'column' || looseness === 'unnamed')
        .map(({ detail, reasons }) => `it would pass if ${detail} (${reasons.join('; ')})`),
    ],
    notes:
      untested.length > 0 && swept.length > 0
        ? [`the recordings allow no test of ${untested.join(', ')}`]
        : [],
  }
}

function once<T extends { fault: string; detail: string; result: string }>(results: readonly T[]): T[] {
  const keyOf = ({ fault, detail, result }: T): string => `${fault} ${detail} ${result}`
  const firsts = new Map<string, T>()
  for (const result of results) if (!firsts.has(keyOf(result))) firsts.set(keyOf(result), result)
  return [...firsts.values()]
}
