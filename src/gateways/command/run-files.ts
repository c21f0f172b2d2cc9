import { z } from 'zod'
import { jsonOrNothing, parseJsonText } from '../../files/json-text.js'
import { readText } from '../../files/read-text.js'
import { InputError } from '../../model/errors.js'
import { isJsonObject, toValue } from '../../model/json.js'
import { isNumber } from '../../model/value.js'
import { type Approver, EXECUTOR_KINDS } from '../../monitor/receipt.js'

const text = z.string().min(1)
const optionalText = text.nullish().transform((value) => value ?? undefined)
/** `executor_id` is the actor. */
const runRecord = z.object({
  executor_kind: z.enum(EXECUTOR_KINDS),
  executor_id: optionalText,
  executor_build: optionalText,
})
const approver = z.object({ kind: text, id: text, policy_ref: optionalText })

export function loadRunRecord(file: string): Promise<z.output<typeof runRecord>> {
  const example = '{"executor_kind": "agent", "executor_id": "7"}'
  return loadObject(file, 'run record', runRecord, example)
}

export async function loadApprover(file: string): Promise<Approver> {
  const example = '{"kind": "human", "id": "12", "policy_ref": "refunds-v2"}'
  const { kind, id, policy_ref: policyRef } = await loadObject(file, 'approver file', approver, example)
  return { kind, id, policyRef }
}

async function loadObject<T>(file: string, what: string, schema: z.ZodType<T>, example: string): Promise<T> {
  const refuse = (problem: string): InputError =>
    new InputError(`bad-${what.replace(' ', '-')}`, `the ${what} ${problem}`, `Write it like ${example}.`, {
      file,
    })
  const source = await readText(file, what)
  parseJsonText(source, { file }, ({ problem }) => refuse(problem))
  const data = jsonOrNothing(source)
  if (!isJsonObject(data)) throw refuse('is not a JSON object')
  // Ids are often written as numbers.
  const entries = Object.entries(data).map(([key, given]) => {
    const value = toValue(given)
    return [key, isNumber(value) ? value.num : given]
  })
  const parsed = schema.safeParse(Object.fromEntries(entries))
  if (parsed.success) return parsed.data
  const [issue] = parsed.error.issues
  const key = String(issue?.path[0])
  throw refuse(Object.hasOwn(data, key) ? `has a bad ${key} (${issue?.message})` : `lacks ${key}`)
}
