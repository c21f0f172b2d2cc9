import { FAULT_CLASSES, runFaults } from '../faults/run-faults.js'
import type { Write } from '../../judge/judge.js'
import type { Observation } from '../../model/observation.js'
import type { Params } from '../../model/value.js'
import { replayBundle } from '../../replay/replay-bundle.js'
import { commandFailure } from '../../monitor/command-end.js'
import type { Result, RunOptions } from '../../monitor/result.js'
import { verifyCommand } from '../../gateways/command/verify-command.js'
import { lostTextFaults } from './lost-text.js'
import type { QualifyPlan, QualifyOptions } from './plan.js'
import type { TriedFault } from './qualification.js'

interface Saved {
  readonly result: Result
  readonly halted?: string | undefined
  readonly params: Params
}

/** Makes the save once, judges it, and applies the faults to what was observed. */
export async function runTrial(
  plan: QualifyPlan,
  params: Params,
  options: QualifyOptions,
): Promise<Saved & { faults: TriedFault[] }> {
  const { contract, replay } = plan
  const { actor, timeoutS, signal, onProgress } = options
  let observation: Observation | undefined
  const run = { signal, onObservation: (seen: Observation): void => void (observation = seen) }
  if (replay) onProgress?.('Replaying the save')
  const saved = replay
    ? await replayBundle(replay.bundle, { ...replay, contract, params, actor, timeoutS, ...run })
    : await saveByCommand({ contract, params, actor }, options, run)
  onProgress?.('Trying faults')
  // After a failed read or a wrong save, every fault would be stopped, by that and not by the check.
  const clean = saved.result.verdict === 'CONFIRMED' ? observation : undefined
  return { ...saved, faults: clean ? faultsOf({ contract, params: saved.params, actor }, clean) : untried() }
}

async function saveByCommand(
  write: Write,
  { command = [], timeoutS, onProgress }: QualifyOptions,
  options: RunOptions,
): Promise<Saved> {
  const result = await verifyCommand(write, command, {
    ...options,
    timeoutS,
    onProgress,
    stdoutToStderr: true,
  })
  return { params: write.params, result, halted: commandFailure(result.command) }
}

function faultsOf(write: Write, observation: Observation): TriedFault[] {
  // Whoever approved the contract chose its reads. What lies outside them is reported as unchecked.
  const { faults, sweep } = runFaults({ write, observation, completeRead: true })
  return [...faults, ...lostTextFaults(write, observation), ...sweep].flatMap(
    ({ fault, detail, result, reasons }) =>
      result === 'clean pass' || result === 'false stop' ? [] : [{ fault, detail, result, reasons }],
  )
}

function untried(): TriedFault[] {
  return FAULT_CLASSES.map((fault) => ({
    fault,
    detail: 'the run itself was not CONFIRMED',
    result: 'untestable',
    reasons: [],
  }))
}
