import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import { accountedParams, requiredParams } from '../../contract/inputs.js'
import { InputError, messageOf } from '../../model/errors.js'
import { cell } from '../../model/value.js'
import { resultText } from '../../monitor/result-text.js'
import { printable } from '../../render/terminal.js'
import type { Listed } from './load-catalogue.js'
import type { CheckAnswer } from './open-checks.js'

type Data = Record<string, unknown>

const REPEATED = 'This verdict was given before. It says nothing of any write made since then.\n'

/** Names only: a contract's literals and addresses are the operator's. */
export function contractData(name: string, contract: Listed): Data {
  const effects = contract.effects.map(({ name: effect, kind, place }) => ({ name: effect, kind, ...place }))
  const required = requiredParams(contract)
  const names = [...new Set([...required, ...accountedParams(contract)])]
  const params = names.map((param) => ({
    name: param,
    required: required.includes(param),
    ...typeData(cell(contract.sends, param)),
  }))
  return {
    name,
    ...(contract.about && { description: contract.about }),
    digest: contract.digest,
    params,
    effects,
  }
}

/** In the words of JSON Schema, which an agent knows from its tools. */
function typeData(type: string | undefined): Data {
  if (type === undefined) return {}
  return type.endsWith('[]') ? { type: 'array', items: { type: type.slice(0, -2) } } : { type }
}

/** Picked key by key, since a result also holds the receipt's salt. */
export function verdictData(id: string, { result, repeated }: CheckAnswer): Data {
  const { verdict, outcome, reasons, unchecked, vacuous, receipt } = result
  const summary = (repeated ? REPEATED : '') + resultText(result)
  return {
    check_id: id,
    verdict,
    outcome,
    reasons,
    unchecked,
    vacuous,
    receipt_id: receipt.receipt_id,
    repeated,
    summary,
  }
}

/** The message of an unforeseen error may quote a record, so only the operator gets it. */
export async function reply(
  answer: () => Data | Promise<Data>,
  onProblem: (problem: string) => void,
): Promise<CallToolResult> {
  try {
    return resultOf(await answer())
  } catch (error) {
    if (error instanceof InputError) return refusal(error)
    onProblem(`internal error: ${messageOf(error)}`)
    const hint = "There is no verdict. The cause is in the server's log."
    return refusal({ code: 'internal-error', message: 'internal error', hint })
  }
}

function refusal({ code, message, hint }: Pick<InputError, 'code' | 'message' | 'hint'>): CallToolResult {
  return { ...resultOf({ error: { code, message, hint } }), isError: true }
}

function resultOf(data: Data): CallToolResult {
  const text = printable(JSON.stringify(data))
  return { content: [{ type: 'text', text }], structuredContent: data }
}
