// Puts a kind's examples to a check that was not inferred from just these: an edited one, or the one in force.
import type { Contract } from '../contract/contract.js'
import { accountedParams } from '../contract/inputs.js'
import type { Reading } from '../infer/scaffold/best-reading.js'
import { recordedParams } from '../infer/scaffold/prove-recorded.js'
import { runFaults } from '../prove/faults/run-faults.js'

/** The reading, with the params that only this check names. */
export function readAs(contract: Contract, reading: Reading): Reading {
  const known = accountedParams(contract)
  const own = [...reading.kind.params, ...reading.kind.fixed].filter(({ name }) => known.includes(name))
  return {
    ...reading,
    names: { ...Object.fromEntries(own.map(({ name }) => [name, name])), ...reading.names },
  }
}

/** The places of the examples that the check refutes. */
export function refutedBy(contract: Contract, reading: Reading): number[] {
  const { proposal, kind, names, demonstrations } = readAs(contract, reading)
  return proposal.evidence(contract).flatMap((evidence, at) => {
    const { actor } = demonstrations[at]!.recording.meta
    const write = { contract, ...recordedParams(contract, kind, names, at), actor }
    const { clean } = runFaults({ ...evidence, write, demonstration: true }, { sweep: false })
    return clean.verdict === 'REFUTED' ? at : []
  })
}
