import { isDistinctive, plain } from '../../infer/rules/indexed-save.js'
import { findSave } from '../../infer/scaffold/find-save.js'
import type { Project } from '../../kinds/project.js'
import { InputError, messageOf } from '../../model/errors.js'
import type { Period, RowChange } from '../../model/observation.js'
import { settlesWithin } from '../../model/settles-within.js'
import { isNumber } from '../../model/value.js'
import { decodedBody } from '../../proxy/decoded-body.js'
import type { Exchange } from '../../proxy/exchange.js'
import { readRequest } from '../../proxy/read-request.js'
import { captureDatabase } from '../../recording/capture-database.js'
import { redactedRecording } from '../../recording/finish-recording.js'
import { capturedExchange } from '../../recording/recorded-exchange.js'
import { valuesSent } from '../../recording/request-of.js'
import type { ActorFinder, Sender } from '../actors/actor-finder.js'
import { authorsIn } from '../actors/session-actors.js'
import { allExamples, dropExample, type Example, keepExample, LIMITS } from '../examples.js'
import { changeFindings, type Finding } from '../findings.js'
import { commitsOf } from '../own-changes.js'
import { exclusively } from '../private-files.js'
import { passingMoves, proposedSettings } from '../shared-rules.js'
import { Pace } from './pace.js'
import type { Poller } from './poller.js'
import { Call, type Purpose } from './purpose.js'
import { LONGEST_HOLD_MS, type Turn, Turns } from './turns.js'
import { heartbeatsIn, isStamp, queuesIn } from './upkeep.js'
import { type WatchedWrite, watchWrite } from './watch-write.js'

export interface TeacherEvents {
  example(example: Example): void | Promise<void>
  /** A request gave no example. */
  passed(label: string, why: Exclude<Purpose, 'save'> | 'enough'): void
  problem(text: string): void
  /** The examples or the shared rules have changed in another way. */
  changed(): void
}

export interface TeacherOptions {
  readonly project: Project
  readonly upstream: string
  readonly poller: Poller
  readonly actors: ActorFinder
  readonly settleS: number
  readonly events: TeacherEvents
}

interface Write extends Exchange {
  readonly call: Promise<Call | undefined>
}

const IDLE_POLL_MS = 500
/** A large upload is not read to its end until it may go on. */
const BODY_WAIT_MS = 200
/** A request that waits for news must not keep the others from their turn. */
const LONGEST_ANSWER_MS = 10_000
const MAX_IDLE_POLLS = 30
const MAX_STRETCHES = 10
const MAX_TOUCHES = 200

/** Records the writes one at a time, each with its late rows, and keeps the saves among them as examples. */
export class Teacher {
  readonly #options: TeacherOptions
  readonly #turns = new Turns<Write>()
  readonly #pace: Pace
  /** The shapes of the requests that need no turn, and how many examples each other shape has given. */
  readonly #free = new Set<string>()
  readonly #kept = new Map<string, number>()
  /** The polls in which no write was in flight, with a list for each stretch between two writes. */
  #stretches: Period[][] = [[]]
  #touches: { since: number; rows: RowChange[] } = { since: Date.now(), rows: [] }
  #latest: { call: Call; example: Example; answeredAt: number } | undefined
  #isClosing = false
  readonly #done: Promise<void>

  constructor(options: TeacherOptions) {
    this.#options = options
    this.#pace = new Pace(options.settleS)
    this.#done = this.#work()
  }

  /** The write is held until the returned promise settles. */
  async admit(exchange: Exchange): Promise<void> {
    const write = { ...exchange, call: callOf(exchange) }
    const call = (await settlesWithin(write.call, BODY_WAIT_MS)) ? await write.call : undefined
    if (call && this.#free.has(call.shape)) return
    if (call?.isGraphqlQuery) {
      this.#free.add(call.shape)
      this.#options.events.passed(call.label, 'read')
      return void this.#found([call.ignored('read')]).catch((error: unknown) => this.#fail(error))
    }
    const problem = `a write waited ${LONGEST_HOLD_MS / 1000} s for its turn, and passed unrecorded. Teach with fewer clients at once.`
    await this.#turns.join(write, () => this.#options.events.problem(problem))
  }

  /** Finishes the writes that have arrived. */
  close(): Promise<void> {
    this.#isClosing = true
    this.#turns.wake()
    return this.#done
  }

  async #work(): Promise<void> {
    for (;;) {
      const turn = this.#turns.next()
      if (turn)
        await this.#record(turn)
          .catch((error: unknown) => this.#fail(error))
          .finally(turn.release)
      else if (this.#isClosing) return
      else if (
        !(await settlesWithin(this.#turns.arrival, Math.max(IDLE_POLL_MS, 10 * this.#options.poller.costMs)))
      )
        await this.#pollIdle().catch((error: unknown) => this.#fail(error))
    }
  }

  #fail(error: unknown): void {
    this.#options.events.problem(
      error instanceof InputError ? `${error.message}. ${error.hint}` : messageOf(error),
    )
  }

  /** A poll while no write is open. */
  async #pollIdle(): Promise<Period> {
    const period = await this.#options.poller.next()
    if (period.changes.length === 0) return period
    this.#stretches.push([...this.#stretches.pop()!.slice(-MAX_IDLE_POLLS), period])
    this.#touches.rows = [...this.#touches.rows, ...period.changes].slice(-MAX_TOUCHES)
    await this.#found(heartbeatsIn(this.#stretches))
    await this.#dropIfCutShort(period)
    return period
  }

  /** An example that lacks a row of its write would give a check that stops every such write. */
  async #dropIfCutShort({ changes, closedAt }: Period): Promise<void> {
    if (!this.#latest) return
    const { call, example, answeredAt } = this.#latest
    const texts = valuesSent(call.request)
      .filter(isDistinctive)
      .map(plain)
      .filter((text) => text.length >= 8)
    const holds = ({ change, after = {} }: RowChange): boolean =>
      change === 'added' &&
      Object.values(after).some((value) => texts.some((text) => plain(value).includes(text)))
    const lateS = (closedAt - answeredAt) / 1000
    if (lateS > LONGEST_HOLD_MS / 1000 || !changes.some(holds)) return
    this.#latest = undefined
    this.#pace.note(call, true, { lateS, lateTables: changes.filter(holds).map(({ table }) => table) })
    const { project, events } = this.#options
    await exclusively(project, () => dropExample(project, example))
    events.problem(
      `a row of ${example.kind} came ${Math.ceil(lateS)} s after the answer, so that example is dropped. The next one is watched for longer.`,
    )
    events.changed()
  }

  async #record({ write, release }: Turn<Write>): Promise<void> {
    const { project, poller, actors, events, settleS } = this.#options
    const baseline = await this.#pollIdle()
    const sender = await actors.tell(write.headers, poller.watch)
    const startedAt = performance.now()
    release()
    const settings = await proposedSettings(project)
    if (!(await this.#isAnswered(write))) return
    const [{ reply }, call, answeredAt] = [await write.ended, await write.call, Date.now()]
    const watched = await watchWrite(poller, {
      seconds: (first, lateTables) => {
        const isQuiet = first.changes.every((change) => isStamp(change, first))
        const isOver =
          !call ||
          call.soundsLikeSignIn ||
          (isQuiet && (call.soundsLikeRead || (reply?.status ?? 500) >= 400))
        const isPressed = this.#turns.waitedMs !== undefined || this.#isClosing
        return isOver ? 0 : Math.max(this.#pace.waitS(call, lateTables), isPressed ? 0 : settleS)
      },
      passing: passingMoves(settings),
      queues: settings.root
        .get('bookkeeping')
        .get('queues')
        .items.map((queue) => queue.get('table').text ?? ''),
    })
    const leadUp = { since: this.#touches.since, rows: [...this.#touches.rows, ...watched.touches] }
    this.#touches = { since: answeredAt, rows: [...watched.touches] }
    const late = watched.polls.slice(1).filter(({ changes }) => changes.length > 0)
    this.#stretches = [...this.#stretches.filter(({ length }) => length > 0).slice(-MAX_STRETCHES), late]
    this.#latest = undefined
    if (!call) return events.problem(`the body of a ${write.method} could not be read, so it is no example`)
    const gap = [...baseline.gaps, ...watched.period.gaps].find(({ table }) => table === '*')
    if (gap && watched.polls.concat(baseline).some(({ tables }) => tables.length === 0))
      return events.problem(
        `${call.label} is no example, since the database could not be read: ${gap.reason}`,
      )
    if (this.#turns.wasDisturbed(startedAt - 1000 * settleS))
      return events.problem(`${call.label} is no example, since another write was under way`)

    await this.#found([...heartbeatsIn(this.#stretches), ...queuesIn(watched.polls, call.request)])
    const passing = passingMoves(await proposedSettings(project))
    const purpose = call.purpose(watched.period, reply, passing, this.#pace.quietTimes(call))
    if (purpose !== 'refused') this.#pace.note(call, purpose === 'save', watched)
    if (purpose !== 'save') {
      const isIgnored =
        (purpose === 'read' || purpose === 'sign-in') &&
        !(await allExamples(project)).some(({ traits }) => call.isLike(traits))
      if (isIgnored && call.soundsLikeRead && this.#pace.quietTimes(call) > 1) this.#free.add(call.shape)
      if (isIgnored) await this.#found([call.ignored(purpose)])
      return events.passed(call.label, purpose)
    }
    await changeFindings(project, (all) =>
      all.filter((one) => !('ignore' in one && one.ignore.name === call.label)),
    )
    const shape = JSON.stringify([
      call.shape,
      sender,
      [...new Set(watched.period.changes.map(({ table, change }) => table + change))].sort(),
    ])
    this.#kept.set(shape, (this.#kept.get(shape) ?? 0) + 1)
    if (this.#kept.get(shape)! > LIMITS.examplesOfAKind) return events.passed(call.label, 'enough')
    const example = await this.#keep(write, watched, sender, leadUp).catch((error: unknown) => {
      if (!(error instanceof InputError && error.code === 'no-write' && call.soundsLikeSignIn)) throw error
      const hint = 'Its writes stay INDETERMINATE. If it only signs in, add it to "ignore" in readback.yaml.'
      throw new InputError('no-write', `${call.label} is named as a sign-in, but saves a record`, hint)
    })
    this.#latest = { call, example, answeredAt }
    await events.example(example)
  }

  async #isAnswered(write: Write): Promise<boolean> {
    while (!(await settlesWithin(write.ended, IDLE_POLL_MS))) {
      if ((this.#turns.waitedMs ?? 0) < LONGEST_ANSWER_MS) continue
      const call = await write.call
      // What waits for news is taken for a read. Anything else may yet move rows.
      if (call?.soundsLikeRead) this.#free.add(call.shape)
      else this.#turns.noteUnwatched(write)
      this.#options.events.problem(
        `${call?.label ?? 'a write'} got no answer for so long that it is no example`,
      )
      return false
    }
    return true
  }

  async #keep(
    write: Write,
    { period, lateS, lateTables }: WatchedWrite,
    { actor, credentials }: Sender,
    touches: { since: number; rows: RowChange[] },
  ): Promise<Example> {
    const { project, poller, upstream } = this.#options
    const { connection } = await project.settings()
    // A key that is text may be a session's secret.
    const edits = touches.rows.filter(
      ({ change, key }) => change === 'changed' && Object.values(key).every(isNumber),
    )
    const leadUp = {
      since: touches.since,
      rows: edits.map(({ table, key, columns }) => ({ table, key, columns })),
    }
    const moved = { watch: poller.watch, url: connection.url, period, lateS, lateTables }
    const recording = await redactedRecording(
      { actor },
      {
        startedAt: write.arrivedAt,
        appUrl: upstream,
        exchanges: [await capturedExchange(write, write.arrivedAt, new URL(upstream).origin)],
        window: {
          capture: async (about) => ({ ...(await captureDatabase({ ...about, ...moved })), leadUp }),
        },
        noWriteHint: 'Send the write again.',
      },
    )
    const { request } = (await findSave({ ...recording, dir: 'the request' })).save!
    const authors = actor === undefined ? authorsIn(period, valuesSent(request)) : {}
    return keepExample(project, { recording, request, credentials, authors, commits: commitsOf(period) })
  }

  async #found(findings: readonly Finding[]): Promise<void> {
    if (findings.length === 0) return
    await changeFindings(this.#options.project, (all) => [...all, ...findings])
    this.#options.events.changed()
  }
}

async function callOf({ method, url, headers, body }: Exchange): Promise<Call | undefined> {
  const bytes = decodedBody(await body, headers)
  const reading =
    bytes && readRequest({ method, url, contentType: headers['content-type'], headers, body: bytes })
  return reading?.then((request) => new Call(request)).catch(() => undefined)
}
