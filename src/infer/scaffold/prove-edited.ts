import { parseDocument } from 'yaml'
import { accountedParams } from '../../contract/inputs.js'
import { writeKeeping } from '../../files/keep-earlier.js'
import { readText } from '../../files/read-text.js'
import { PRIVATE } from '../../files/write-atomic.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { Proof } from '../../prove/proof.js'
import { withoutVariables } from './scaffold-yaml.js'
import { asQuestions } from './draft.js'
import { type ProofOptions, parseUnapproved, proveCheck } from './prove-check.js'
import type { Material } from './prove-recorded.js'

/**
 * Proves a check as a person has edited it. A miss that the file does not list yet is added to its open questions, so
 * that it does not load. Returns the proof, and the files that were written.
 */
export async function proveEdited(
  file: string,
  material: Material,
  options: ProofOptions,
): Promise<{ proof: Proof; files: string[] }> {
  const text = await readText(file, 'contract')
  const contract = parseUnapproved(text, file)
  const { kind, names } = material
  // A person may have given a rule to any value that the saves sent, and one that they left out must show.
  const known = accountedParams(contract)
  const own = [...kind.params, ...kind.fixed].flatMap(({ name }) =>
    known.includes(name) ? [[name, name]] : [],
  )
  const proof = await proveCheck(
    contract,
    { ...material, names: { ...Object.fromEntries(own), ...names } },
    [],
    options,
  )

  const document = parseDocument(text)
  const entries: unknown = document.toJS()?.open_questions
  const listed = isJsonObject(entries) ? entries : {}
  const isAccepted = (name: string): boolean => contract.accounts.accepted.some((one) => one.name === name)
  const isListed = (miss: string): boolean => Object.values(listed).includes(withoutVariables(miss))
  const added = asQuestions(
    proof.misses.filter((miss) => !isListed(miss)),
    Object.keys(listed),
  )
  const unsettled = Object.keys(listed).filter((name) => !isAccepted(name))
  const misses = [
    ...added.map(({ text: miss }) => miss),
    ...unsettled.map((name) => `${name} is still an open question: ${String(cell(listed, name))}`),
  ]
  const result: Proof = { ...proof, misses, status: misses.length > 0 ? 'draft' : 'working' }
  if (added.length === 0) return { proof: result, files: [] }
  if (!isJsonObject(entries)) document.delete('open_questions')
  for (const { name, text: miss } of added) document.setIn(['open_questions', name], withoutVariables(miss))
  const kept = await writeKeeping(file, document.toString({ lineWidth: 0 }), PRIVATE)
  return { proof: result, files: [file, ...(kept ? [kept] : [])] }
}
