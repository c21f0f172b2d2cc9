// Scaffolding again replaces a check. What a person decided about the earlier one stays, where it still applies.
import { parse } from 'yaml'
import { readText } from '../../files/read-text.js'
import { isJsonObject, sortedJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { spliceLearned } from '../learn/splice-learned.js'
import { parseUnapproved } from './prove-check.js'
import { checkText, type ProposedCheck } from './scaffold-check.js'
import { withoutVariables } from './scaffold-yaml.js'

type Keys = Record<string, unknown>

const MARK = /^ +needs_operator_confirmation:.*\n/gm
const keysOf = (data: unknown): Keys => (isJsonObject(data) ? data : {})
const dataOf = (text: string): Keys => keysOf(orNothing(() => parse(text, { logLevel: 'silent' })))
const isSame = (a: unknown, b: unknown): boolean =>
  a !== undefined && b !== undefined && sortedJson(a) === sortedJson(b)

/** The text of the check that is to stand in `file`, and notes on what became of the decisions in the one that is there. */
export async function withDecisions(
  file: string,
  check: ProposedCheck,
  schemaComment: string,
): Promise<{ text: string; notes: string[] }> {
  const earlierText = await readText(file, 'contract').catch(() => '')
  const earlier = dataOf(earlierText)
  const [was, is] = [keysOf([earlier.effects].flat()[0]), check.effects[0]?.keys ?? {}]
  const isSameKind =
    isSame(earlier.verifier, check.verifier) && was.kind === is.kind && was.table === is.table
  if (!isSameKind) return { text: checkText(check, schemaComment), notes: [] }

  // A question's name may be a number, so it is known by its words.
  const answered = [earlier.accepted].flat().map((name) => keysOf(earlier.open_questions)[String(name)])
  const accepted = check.questions
    .filter(({ text }) => answered.includes(withoutVariables(text)))
    .map(({ name }) => name)
  const frame = keysOf(earlier.frame)
  const offers = Object.entries(check.optIn)
  const taken = offers.filter(([key, offer]) => isSame(keysOf(frame.database)[key], withoutVariables(offer)))
  let text = checkText(
    {
      ...check,
      accepted,
      frame: { ...check.frame, ...Object.fromEntries(taken) },
      optIn: Object.fromEntries(offers.filter((offer) => !taken.includes(offer))),
    },
    schemaComment,
  )
  const kept = [
    ...accepted.map((name) => `the accepted question ${name}`),
    ...taken.map(([key]) => `frame.database.${key}`),
  ]
  const notes: string[] = []
  for (const key of ['learned', 'others'] as const) {
    if (!isJsonObject(frame[key])) continue
    const amended = spliceLearned(text, frame[key], key)
    if (orNothing(() => parseUnapproved(amended, file))) {
      text = amended
      kept.push(`frame.${key}`)
    } else
      notes.push(
        `frame.${key} of the earlier check does not fit the new rules, and is left out: run "readback learn" again`,
      )
  }
  // An approval is of the rules as they stood, so it lasts only if none has changed.
  if (accepted.length === check.questions.length && isSame(earlier, dataOf(text.replace(MARK, ''))))
    return { text: earlierText, notes: ['the approved check is the same as the new one, and stays as it is'] }
  return {
    text,
    notes: [...(kept.length > 0 ? [`it keeps from the earlier check: ${kept.join(', ')}`] : []), ...notes],
  }
}
