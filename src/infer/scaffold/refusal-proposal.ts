import { parseExactJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { answersIn, showsRefusal } from '../../proxy/refusal.js'
import type { Demonstration } from './find-save.js'
import type { WriteKind } from './write-kind.js'

/**
 * The route's `refused`: how a reply with a status of success would differ from those of the recorded saves if the app
 * turned the write down. Undefined where they show no such sign.
 */
export function proposeRefusal(
  demonstrations: readonly Demonstration[],
  { when }: WriteKind,
): object | undefined {
  const exchanges = demonstrations.flatMap(({ save }) => save?.exchange ?? [])
  // A form that is accepted redirects, and one that is not is shown again.
  if (exchanges.every(({ status }) => status !== null && status >= 300)) return { status: 200 }
  const texts = exchanges.map(({ response_text: text }) => text ?? '')
  const answers = texts.map((text) => answersIn(orNothing(() => parseExactJson(text))))
  if (answers.some(({ length }) => length === 0)) return undefined
  const replies = answers.flat()
  const isGraphql = Object.keys(when).some((field) => field.endsWith('.operation'))
  // A mutation may return its errors as data, in fields that the request selects.
  const selected = exchanges.flatMap(
    ({ body = '' }) => (isGraphql && body.match(/\b(errors?|errorCode|[a-z]+Errors)\b/g)) || [],
  )
  const errors = [
    ...(isGraphql ? ['errors'] : []),
    ...selected.map((name) => `data.*.${name}`),
    ...['errors', 'error'].filter((key) => replies.every((reply) => key in reply)),
    ...(replies.every((reply) => 'result' in reply && 'id' in reply) ? ['error'] : []),
  ].filter((path) => !texts.some((text) => showsRefusal({ [path]: { present: true } }, text)))
  const flags = Object.keys(replies[0] ?? {}).filter(
    (key) => /^(ok|success|succeeded)$/i.test(key) && replies.every((reply) => reply[key] === true),
  )
  const tests = [...errors.map((path) => [path, { present: true }]), ...flags.map((key) => [key, false])]
  return tests.length > 0 ? { reply: Object.fromEntries(tests) } : undefined
}
