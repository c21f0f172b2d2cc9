import { join } from 'node:path'
import { pathOf } from '../../contract/route.js'
import { undecided } from '../../judge/undecided.js'
import type { Write } from '../../judge/write.js'
import { messageOf } from '../../model/errors.js'
import { because, listed } from '../../model/reason.js'
import type { Monitor } from '../../monitor/monitor.js'
import { problemOf } from '../../monitor/problem-of.js'
import type { Conclusion, PendingWrite } from '../../monitor/pending-write.js'
import { issueReceipt, writeReceipt } from '../../monitor/receipt.js'
import { summaryOf } from '../../monitor/result.js'
import { doubted } from '../../judge/doubted.js'
import { without } from '../../proxy/raw-headers.js'
import { whyNothing } from '../shadow/conclusion.js'
import { type Attempt, type Intent, isUnanswered, ShadowWrite } from '../shadow/shadow-write.js'
import type { BetweenWrites } from './between-writes.js'
import type { Delivery } from './deliver.js'
import type { GuardParts, HeldRequest } from './held-request.js'
import { marksOf, movedNothing, recordOf } from './own-rows.js'
import { type Answer, jsonAnswer, type Refusal, stopAnswer, withVerdict } from './refusal.js'
import type { RecordReference } from './task.js'
import type { GuardEvent, Landing, SentWrite } from './task-state.js'

/** A write that may be sent, with its window open. */
export interface Admitted {
  readonly monitor: Monitor
  readonly pending: PendingWrite
  readonly intent: Intent
  readonly write: Write
  readonly actor: string
  readonly entry: number | undefined
  readonly digest: string
  readonly hasSecrets: boolean
}

const LONGEST_KEPT_REPLY = 1024 * 1024
/** With these the app asks for the same request at another address, often only with a slash added. */
const SEND_AGAIN = [307, 308]
const UNSURE_REFUSAL = because(
  'overlap',
  'the app refused it, but rows moved meanwhile, and nothing shows whose they are: if it is another writer, declare that one under frame.others',
)

/** Sends admitted writes, and follows each to its verdict. */
export class Sender {
  isHolding = false
  readonly #parts: GuardParts
  readonly #references: readonly RecordReference[]
  readonly #settling = new Set<Promise<unknown>>()
  /** By each write's actor and digest: when it was last answered, and how if the app refused it. */
  readonly #answered = new Map<string, { readonly at: number; readonly refusal?: Answer }>()

  constructor(parts: GuardParts) {
    this.#parts = parts
    this.#references = (parts.task?.entries ?? [])
      .flatMap(({ pins }) => Object.values(pins).flatMap(({ items }) => items))
      .filter((item) => 'entry' in item)
  }

  /** Resolves when every write that was sent has its final verdict. */
  async settled(): Promise<void> {
    await Promise.all(this.#settling)
  }

  /** The write that was still in flight when its twin arrived at that time, if any was. */
  twinOf(key: string, arrivedAt: number): { readonly refusal?: Answer } | undefined {
    const first = this.#answered.get(key)
    return first && arrivedAt < first.at ? first : undefined
  }

  /** If the journal cannot take the event, the guard stops: it would forget it at a restart. */
  record(event: GuardEvent): void {
    try {
      this.#parts.state.record(event)
    } catch (error) {
      const reason = `the journal could not be written: ${messageOf(error)}`
      this.#parts.state.stop ??= { reason }
      this.#parts.run.failed(reason)
    }
  }

  /** Resolves as soon as the write's own rows are CONFIRMED, and otherwise with its final verdict. */
  async send(request: HeldRequest, admitted: Admitted, between?: BetweenWrites): Promise<Answer | Refusal> {
    const { state, run } = this.#parts
    const { monitor, pending, intent, write, actor, entry, digest, hasSecrets } = admitted
    const { seq, method, url, arrivedAt } = request.exchange
    const attempt: Attempt = {
      seq,
      method,
      path: pathOf(url),
      arrivedAt: request.arrivedAt,
      exchange: request.exchange,
    }
    const shown = Object.assign(new ShadowWrite(attempt, arrivedAt, [pending]), { intent })
    const id = run.idOf(shown)
    this.record({ is: 'sending', id, kind: intent.route!.name, entry, actor, digest, hasSecrets })
    if (!state.writes.has(id)) {
      monitor.withdraw(pending)
      return { code: 'stopped', reason: state.stop!.reason }
    }
    this.isHolding = true
    try {
      pending.describe(write)
      attempt.releasedAt = performance.now()
      const delivery = await request.deliver()
      if ('error' in delivery && !delivery.wasReached) {
        monitor.withdraw(pending)
        this.record({ is: 'withdrawn', id })
        return { code: 'app-down', reason: delivery.error }
      }
      between?.covers(pending)
      const { reply, error } = { reply: undefined, error: undefined, ...delivery }
      Object.assign(attempt, { endedAt: performance.now(), status: reply?.status, reply, error })
      run.arrived(shown)
      run.opened(shown)
      const answer = await this.#judge(id, shown, admitted, delivery, between)
      this.#answered.set(`${actor} ${digest}`, {
        at: performance.now(),
        ...(!state.writes.has(id) && { refusal: answer }),
      })
      return answer
    } finally {
      this.isHolding = false
    }
  }

  async #judge(
    id: string,
    shown: ShadowWrite,
    admitted: Admitted,
    delivery: Delivery,
    between?: BetweenWrites,
  ): Promise<Answer> {
    const { pending, write } = admitted
    const { first } = pending
    const final = pending.final.catch(
      (error: unknown): Conclusion => ({
        judgment: undecided(write.contract, because('checker-failed', problemOf(error))),
        overlapped: false,
      }),
    )
    pending.answered()
    const early = await Promise.race([first, final])
    const seen = early.judgment.verdict === 'CONFIRMED' ? early : await final
    const answer =
      'answer' in delivery
        ? delivery.answer
        : jsonAnswer(200, { readback: `${delivery.error}, but the write has landed` })
    const hasLanded = seen.judgment.verdict === 'CONFIRMED'
    if (hasLanded) this.#landed(id, admitted, seen, answer)
    const isTurnedDown =
      !hasLanded &&
      'reply' in delivery &&
      (!shown.isAcknowledged || SEND_AGAIN.includes(answer.status)) &&
      !isUnanswered(answer) &&
      movedNothing(write, seen)
    // The judge does not weigh a transaction that is nobody's once the record is missing.
    const isUnsure = isTurnedDown && (seen.transactions?.unowned.length ?? 0) > 0
    const isRefused = isTurnedDown && !isUnsure
    const settling = final.then((found) => {
      const judgment = isUnsure ? doubted(found.judgment, UNSURE_REFUSAL) : found.judgment
      return this.#conclude(id, shown, write, { ...found, judgment }, isRefused, between)
    })
    this.#settling.add(settling)
    void settling.then(() => this.#settling.delete(settling))
    if (hasLanded) return withVerdict(answer, 'CONFIRMED', id)
    await settling
    return isRefused ? answer : answerTo(this.#parts.state.writes.get(id)!)!
  }

  #landed(id: string, { write, entry }: Admitted, seen: Conclusion, answer: Answer): void {
    const { state } = this.#parts
    const { sets, unsets } = marksOf(write, seen)
    const undone = new Set(unsets)
    const overwrites = [...state.writes.values()].filter(({ landing }) =>
      landing?.marks.some((mark) => undone.has(mark)),
    )
    const references = this.#references.filter((one) => one.entry === entry)
    this.record({
      is: 'landed',
      id,
      marks: sets,
      overwrites: overwrites.map((one) => one.id),
      record: references.length > 0 ? recordOf(write, seen, references) : undefined,
      reply: keptReply(answer),
    })
  }

  async #conclude(
    id: string,
    shown: ShadowWrite,
    write: Write,
    found: Conclusion,
    isRefused: boolean,
    between?: BetweenWrites,
  ): Promise<void> {
    const { state, run, out } = this.#parts
    const leftNothing = isRefused || (isUnanswered(shown.first) && movedNothing(write, found))
    const judgment = leftNothing ? doubted(found.judgment, whyNothing(shown.attempts)) : found.judgment
    const { verdict, causes, unchecked } = judgment
    const parts = issueReceipt(write, summaryOf({ ...found, judgment }), {
      executorKind: 'agent',
      executionId: id,
      correlationId: state.taskId,
    })
    const { receipt, evidence } = parts
    between?.inspect(found)
    this.record(
      isRefused
        ? { is: 'withdrawn', id }
        : { is: 'judged', id, verdict, causes, unchecked, receipt: { receipt, evidence } },
    )
    run.concluded(shown, {
      ...found,
      judgment,
      verdict: verdict === 'INDETERMINATE' ? 'UNCERTAIN' : verdict,
      ...listed(causes),
    })
    if (!isRefused)
      await writeReceipt(join(out, 'writes', id), parts).catch((cause: unknown) =>
        run.failed(`a receipt could not be kept: ${messageOf(cause)}`),
      )
  }
}

/** What the journal keeps of an answer. A cookie is a credential, which no file may hold. */
export function keptReply({ status, headers, body }: Answer): Landing['reply'] {
  if (body.length > LONGEST_KEPT_REPLY) return undefined
  return { status, headers: without(headers, 'set-cookie'), body: body.toString('base64') }
}

/** What the agent is told of a write that was sent. Undefined if its reply was too long to keep. */
export function answerTo({ id, landing, ending }: SentWrite): Answer | undefined {
  const isStop = ending && ending.verdict !== 'CONFIRMED' && !(landing && ending.isCutShort)
  if (isStop)
    return stopAnswer(
      id,
      ending.verdict,
      ending.causes.map(({ text }) => text),
    )
  const reply = landing?.reply
  return reply && withVerdict({ ...reply, body: Buffer.from(reply.body, 'base64') }, 'CONFIRMED', id)
}
