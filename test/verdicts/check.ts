import { join } from 'node:path'
import { expect } from 'vitest'
import { stringify } from 'yaml'
import { loadContract, verify } from '../../src/index.js'
import { readBy } from '../judge/clinic.js'
import { project } from '../support/cli.js'

export const param = (name) => ({ param: name })

/** The stores here write before they answer, so that an effect need not wait. */
export function yamlOf(contract) {
  const quick = (effect) => ({ timeout_s: 0.01, ...effect })
  const { effects, record } = contract
  const isRead = contract.verifier && contract.verifier.kind !== 'database'
  const verifier = isRead ? { settle_s: 0.02, ...contract.verifier } : contract.verifier
  const document = { ...contract, verifier, effects: effects?.map(quick), record: record && quick(record) }
  return stringify(document, { aliasDuplicateObjects: false })
}

export async function load(contract) {
  return loadContract(join(project({ 'verify.yaml': yamlOf(contract) }), 'verify.yaml'))
}

export async function check(contract, params, write) {
  const loaded = await load(contract)
  return verify(loaded, { params: readBy(loaded, params), actor: '1' }, async () => write())
}

const summary = ({ verdict, reasons }) => `${verdict}: ${reasons.join(' | ')}`

export function expectConfirmed(result) {
  expect(result, summary(result)).toMatchObject({ verdict: 'CONFIRMED', outcome: 'verified', reasons: [] })
}

/** Refuted by an effect that is `absent` or `conflicting`. */
export function expectRefuted(result, observed, details = {}) {
  expect(result.verdict, summary(result)).toBe('REFUTED')
  const effect = expect.objectContaining({ verdict: 'REFUTED', observed, ...details })
  expect(result.effects).toContainEqual(effect)
}

/** Refuted by the frame, for exactly these moves. */
export function expectCollateral(result, ...moves) {
  expect(result, summary(result)).toMatchObject({ verdict: 'REFUTED', frame: { status: 'refuted', moves } })
}

export function expectIndeterminate(result, cause) {
  expect(result.verdict, summary(result)).toBe('INDETERMINATE')
  expect(result.outcome).toBe('reconciliation_required')
  expect(result.reasons.join('\n')).toMatch(cause)
}
