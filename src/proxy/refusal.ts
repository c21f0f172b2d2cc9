import type { FieldTest, Refusal } from '../contract/route.js'
import { isJsonObject, parseExactJson, toValue } from '../model/json.js'
import { orNothing } from '../model/or-nothing.js'
import { cell, textOf } from '../model/value.js'
import { decodedBody } from './decoded-body.js'
import type { Reply } from './exchange.js'

/** A refusal is short, so a longer reply need not be read. */
export const LONGEST_REFUSAL_BYTES = 64 * 1024

/** Whether a reply with a status of success shows one of the signs by which this app refuses a write. */
export function isRefusal({ status, reply: tests }: Refusal, reply: Reply): boolean {
  if (reply.status === status || reply.isRefusal) return true
  const text = decodedBody(reply.body, reply.headers, LONGEST_REFUSAL_BYTES)?.toString()
  return showsRefusal(tests, text ?? '')
}

export function showsRefusal(tests: Refusal['reply'], text: string): boolean {
  const data = orNothing(() => parseExactJson(text))
  return answersIn(data).some((answer) =>
    Object.entries(tests).some(([path, test]) => passes(membersAt(answer, path), test)),
  )
}

/** A JSON reply that is an object, or the answer to each operation of a GraphQL batch. */
export function answersIn(data: unknown): Record<string, unknown>[] {
  if (!Array.isArray(data)) return isJsonObject(data) ? [data] : []
  return data.every((item) => isJsonObject(item) && ('data' in item || 'errors' in item)) ? data : []
}

/** The texts and numbers at a dotted path of a JSON reply. */
export function textsInReply({ body, headers }: Reply, path: string): string[] {
  const data = orNothing(() => parseExactJson(decodedBody(body, headers)?.toString() ?? ''))
  return membersAt(data, path).flatMap((member) => {
    const value = toValue(member ?? null)
    return value === null ? [] : textOf(value)
  })
}

/** `*` stands for any key, as GraphQL's aliases vary. */
function membersAt(data: unknown, path: string): unknown[] {
  return path
    .split('.')
    .reduce<unknown[]>(
      (found, key) =>
        found.filter(isJsonObject).flatMap((one) => (key === '*' ? Object.values(one) : [cell(one, key)])),
      [data],
    )
}

function passes(members: readonly unknown[], test: FieldTest): boolean {
  const texts = members
    .filter((member) => member !== undefined)
    .map(toValue)
    .map((value) => (value === null ? null : textOf(value)))
  if ('equals' in test) return texts.includes(test.equals)
  // An app with no errors to report may still send the key.
  return texts.some((text) => ![null, '', 'false', '[]', '{}'].includes(text)) === test.present
}
