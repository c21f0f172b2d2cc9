import { type Answer, refusalAnswer } from '../../guard/refusal.js'
import { keptReply } from '../../guard/sender.js'
import type { GuardEvent, TaskState } from '../../guard/task-state.js'
import { type AnswerOutline, KEPT_HEADER } from '../messages.js'

const TOO_LONG = refusalAnswer({ code: 'repeat', reason: 'it repeats a write that has landed' })

/** The app's answers, which hold cookies and may be large. They stay in the gateway, and the worker gets an outline. */
export class KeptAnswers {
  readonly #state: TaskState
  readonly #answers = new Map<string, Answer>()

  constructor(state: TaskState) {
    this.#state = state
  }

  keep(id: string, answer: Answer): void {
    this.#answers.set(id, answer)
  }

  /** Call it when no request is waiting, so that none can be owed another's answer but from the journal. */
  clear(): void {
    this.#answers.clear()
  }

  /** The answer that a worker means for the request `id`. */
  fill(id: string, { status, headers, body }: AnswerOutline): Answer {
    const [name, source = '', ...added] = headers
    if (name !== KEPT_HEADER) return { status, headers, body: Buffer.from(body) }
    // A repeat of a write that has landed gets the journal's copy, which has no cookies.
    const landing = source === id ? undefined : this.#state.writes.get(source)?.landing
    const kept = landing
      ? landing.reply && { ...landing.reply, body: Buffer.from(landing.reply.body, 'base64') }
      : this.#answers.get(source)
    return kept ? { ...kept, headers: [...kept.headers, ...added] } : TOO_LONG
  }

  /** A worker's event, as the journal keeps it. */
  filled(event: GuardEvent): GuardEvent {
    if (event.is !== 'landed' || event.reply?.headers[0] !== KEPT_HEADER) return event
    const answer = this.#answers.get(event.id)
    return { ...event, reply: answer && keptReply(answer) }
  }
}

/** An event of the journal, as far as a worker needs it. */
export function outlined(event: GuardEvent): GuardEvent {
  if (event.is === 'judged') return { ...event, receipt: undefined }
  if (event.is !== 'landed' || !event.reply) return event
  return { ...event, reply: { status: event.reply.status, headers: [KEPT_HEADER, event.id], body: '' } }
}
