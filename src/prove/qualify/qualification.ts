import type { FaultResult, SweepResult } from '../faults/run-faults.js'
import type { Outcome, Verdict } from '../../model/judgment.js'

export const QUALIFICATION_SCHEMA = 'readback.qualification/1'

export interface TriedFault {
  readonly fault: FaultResult['fault'] | SweepResult['fault']
  readonly detail: string
  /** Only `caught` counts for the check, and `MISSED` against it. */
  readonly result: SweepResult['result']
  readonly reasons: readonly string[]
}

export interface Trial {
  readonly trial: number
  readonly passed: boolean
  /** Null if the save was never made. */
  readonly verdict: Verdict | null
  readonly outcome: Outcome | null
  /** Why the reset, the replayer or the command did not get to its end. */
  readonly halted: string | null
  readonly reasons: readonly string[]
  readonly seconds: number
  readonly faults: readonly TriedFault[]
}

/** `result.json`. It holds names and counts, and no record value. */
export interface Qualification {
  readonly schema: typeof QUALIFICATION_SCHEMA
  readonly status: 'pass' | 'fail'
  readonly created_at: string
  readonly campaign_id: string | null
  readonly app: { readonly name: string; readonly version: string } | null
  readonly contract_digest: string
  readonly environment_id: string
  readonly writer: 'dom' | 'requests' | 'command'
  readonly fresh_params: readonly string[]
  readonly counts: Readonly<Record<'trials' | 'confirmed' | 'caught' | 'missed' | 'not_tested', number>>
  /** Why it failed. */
  readonly failures: readonly string[]
  /** What the contract would not notice. */
  readonly unchecked: readonly string[]
  readonly notes: readonly string[]
  readonly trials: readonly Trial[]
}

export function failuresOf({ trial, verdict, halted, reasons, faults }: Omit<Trial, 'passed'>): string[] {
  const isConfirmed = verdict === 'CONFIRMED'
  return [
    ...(halted === null ? [] : [`trial ${trial} stopped: ${halted}`]),
    ...(verdict === null || isConfirmed ? [] : [`trial ${trial} is ${verdict}: ${reasons.join('; ')}`]),
    ...faults
      .filter(({ result }) => result === 'MISSED')
      .map(({ fault, detail }) => `MISSED ${fault}: ${detail}`),
    ...(isConfirmed && count(faults, 'caught') === 0 ? [`in trial ${trial}, the check caught no fault`] : []),
  ]
}

export function count(faults: readonly TriedFault[], wanted: TriedFault['result']): number {
  return faults.filter(({ result }) => result === wanted).length
}

export function countsOf(planned: number, trials: readonly Trial[]): Qualification['counts'] {
  const faults = trials.flatMap((trial) => trial.faults)
  const [caught, missed] = [count(faults, 'caught'), count(faults, 'MISSED')]
  const confirmed = trials.filter(({ verdict }) => verdict === 'CONFIRMED').length
  return { trials: planned, confirmed, caught, missed, not_tested: faults.length - caught - missed }
}
