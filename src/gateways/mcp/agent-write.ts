import { accountedParams, requiredParams, usesActor } from '../../contract/inputs.js'
import { suggest } from '../../contract/nearest-name.js'
import type { Write } from '../../judge/judge.js'
import { InputError } from '../../model/errors.js'
import { toParams } from '../../model/json.js'
import type { Catalogue } from './load-catalogue.js'

export interface AgentWriteRequest {
  readonly contract: string
  readonly params?: Readonly<Record<string, unknown>>
  readonly actor?: string | number
}

const MAX_DEPTH = 64

/** The write that an agent announces. Its refusals speak of the tool's arguments, not of flags. */
export function agentWrite(
  catalogue: Catalogue,
  { contract: name, params = {}, actor }: AgentWriteRequest,
): Write {
  const contract = catalogue.get(name)
  if (!contract) {
    const hint = catalogue.size > 0 ? suggest(name, [...catalogue.keys()]) : 'The operator has named none.'
    throw new InputError('unknown-contract', 'there is no approved contract of that name', hint)
  }
  const missing = requiredParams(contract).filter((param) => !Object.hasOwn(params, param))
  if (missing.length > 0)
    throw new InputError(
      'param-missing',
      `these params are missing: ${missing.join(', ')}`,
      'Add them to "params".',
    )
  const known = accountedParams(contract)
  const unread = Object.keys(params).filter((param) => !known.includes(param))
  if (unread.length > 0) {
    const hint =
      'Check their names against list_contracts. If the write must send them, do not make it: it could not be checked.'
    throw new InputError(
      'param-unread',
      `the contract would not check these params: ${unread.join(', ')}`,
      hint,
    )
  }
  if (actor === undefined && usesActor(contract)) {
    const hint = 'Give "actor": the id of the writing user, as the database stores it.'
    throw new InputError('actor-missing', 'the contract checks who makes the write', hint)
  }
  requireExact(params, 0)
  return { contract, params: toParams(params), actor: actor?.toString() }
}

/** The protocol's JSON has already rounded a long number, perhaps to another record's id. */
function requireExact(data: unknown, depth: number): void {
  if (depth > MAX_DEPTH)
    throw new InputError('param-too-deep', `a param nests more than ${MAX_DEPTH} deep`, 'Send it as text.')
  if (typeof data === 'number' && Math.abs(data) > Number.MAX_SAFE_INTEGER)
    throw new InputError('param-inexact', 'a number is too large to arrive exactly', 'Send it as text.')
  if (typeof data !== 'object' || data === null) return
  for (const member of Object.values(data)) requireExact(member, depth + 1)
}
