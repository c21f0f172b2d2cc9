import { pathOf, type Route } from '../../contract/route.js'
import { maskedPath } from '../../contract/route-mask.js'
import type { Verdict } from '../../model/judgment.js'

export type RefusalCode =
  | 'no-check'
  | 'unreadable-request'
  | 'two-readings'
  | 'unknown-value'
  | 'not-in-task'
  | 'differs-from-task'
  | 'used-up'
  | 'wrong-actor'
  | 'repeat'
  | 'stopped'
  | 'database-down'
  | 'app-down'

/** Why the app never saw a request. It holds no record value. */
export interface Refusal {
  readonly code: RefusalCode
  readonly reason: string
}

export interface RefusedRequest extends Refusal {
  readonly kind: string | null
  /** Its method, and its path with no value in it. */
  readonly request: string
}

/** A whole HTTP reply. */
export interface Answer {
  readonly status: number
  /** Names and values in turn, with none that frames the body. */
  readonly headers: readonly string[]
  readonly body: Buffer
}

const STATUSES: Partial<Record<RefusalCode, number>> = { 'database-down': 503, 'app-down': 502 }
const TELL = 'Do not retry, and do not look for another way to make it. Tell your operator.'

const ADVICE: Partial<Record<RefusalCode, string>> = {
  'unreadable-request': 'Send it again in a plain, whole form.',
  'two-readings': 'Send it again in a form that has one reading.',
  'unknown-value': 'Send only what your task asks for.',
  'differs-from-task': 'Read your task again, and send what it asks for.',
  'used-up': 'Go on with the rest of your task.',
  repeat: 'Do not retry.',
  'database-down': 'You may try again later.',
  'app-down': 'You may try again later.',
}

export function refusedRequest(
  routes: readonly Route[],
  { method, url }: { readonly method: string; readonly url: string },
  { code, reason }: Refusal,
  kind: string | undefined,
): RefusedRequest {
  const route = routes.find(({ name, write }) => name === kind && write.test(`${method} ${pathOf(url)}`))
  const request = `${method} ${maskedPath(routes, route, method, pathOf(url))}`
  return { kind: kind ?? null, request, code, reason }
}

export function stoppedBy(reason: string): Refusal {
  return { code: 'stopped', reason: `the guard has stopped, until a person releases it: ${reason}` }
}

export function refusalText({ code, reason }: Refusal): string {
  return `readback did not send this request: ${reason}. ${ADVICE[code] ?? TELL}`
}

/** For a write that was sent, and is not CONFIRMED. */
export function stopText(verdict: Verdict, reasons: readonly string[]): string {
  const found = verdict === 'REFUTED' ? 'did not land as it should' : 'may or may not have landed'
  return `readback: this write was sent, and ${found} (${verdict}): ${reasons[0]}. ${TELL}`
}

export function refusalAnswer(refusal: Refusal): Answer {
  const { code } = refusal
  return jsonAnswer(STATUSES[code] ?? 409, { error: refusalText(refusal), code, sent: false })
}

export function stopAnswer(id: string, verdict: Verdict, reasons: readonly string[]): Answer {
  const data = { error: stopText(verdict, reasons), code: 'stopped', sent: true, verdict, reasons, id }
  return withVerdict(jsonAnswer(409, data), verdict, id)
}

export function withVerdict(answer: Answer, verdict: Verdict, id: string): Answer {
  return { ...answer, headers: [...answer.headers, 'Readback-Verdict', verdict, 'Readback-Write', id] }
}

export function jsonAnswer(status: number, data: object): Answer {
  return { status, headers: ['Content-Type', 'application/json'], body: Buffer.from(JSON.stringify(data)) }
}
