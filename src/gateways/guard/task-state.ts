import { randomUUID } from 'node:crypto'
import { InputError } from '../../model/errors.js'
import type { Verdict } from '../../model/judgment.js'
import { because, type Reason } from '../../model/reason.js'
import type { Row } from '../../model/value.js'
import type { ReceiptParts } from '../../monitor/receipt.js'
import { Journal } from './journal.js'
import type { Progress } from './match-task.js'
import type { RefusedRequest } from './refusal.js'
import type { Task } from './task.js'

/** A verdict with its causes, on a write or on the time between two. */
export interface Finding {
  readonly verdict: Verdict
  readonly causes: readonly Reason[]
}

interface Sending {
  readonly id: string
  readonly kind: string
  /** Its position in the task, if there is one. */
  readonly entry?: number | undefined
  readonly actor: string
  /** Equal for a write and its retry. */
  readonly digest: string
  /** Its body held a password or a token, of which not even a digest is kept. */
  readonly hasSecrets: boolean
}

/** What is known once a write's own rows are CONFIRMED. */
export interface Landing {
  /** The reply that the agent got, with its body in base64. Absent if it was too long to keep. */
  readonly reply?: { readonly status: number; readonly headers: readonly string[]; readonly body: string }
  readonly record?: Row | undefined
  /** Digests of the cells and rows that it set. */
  readonly marks: readonly string[]
}

interface Ending extends Finding {
  readonly unchecked: readonly string[]
  readonly receipt?: Omit<ReceiptParts, 'salt'>
  /** The guard was killed before the final verdict. */
  readonly isCutShort?: true
}

/** A write that may have reached the app. */
export interface SentWrite extends Sending {
  landing?: Landing
  ending?: Ending
  /** A later write has changed what this one set. */
  isOverwritten?: boolean
}

export interface Stop {
  readonly reason: string
  readonly writeId?: string
}

export type GuardEvent =
  | { readonly is: 'started'; readonly taskId: string; readonly digest: string | null }
  | ({ readonly is: 'sending' } & Sending)
  /** The app was not reached, or refused it and moved nothing. */
  | { readonly is: 'withdrawn'; readonly id: string }
  | ({ readonly is: 'landed'; readonly id: string; readonly overwrites: readonly string[] } & Landing)
  | ({ readonly is: 'judged'; readonly id: string } & Ending)
  | ({ readonly is: 'found' } & Finding)
  | ({ readonly is: 'refused' } & RefusedRequest)
  | { readonly is: 'released'; readonly by: string; readonly at: string }
  | { readonly is: 'ended' }

type Keeper = Pick<Journal<GuardEvent>, 'read' | 'append' | 'close'>

/** An agent that loops must not fill the disk. */
const MAX_LISTED = 1000

const UNWATCHED = because(
  'no-baseline',
  'the guard was restarted, and did not see what moved meanwhile. To run the task anew, give another --out',
)
const CUT_SHORT = because(
  'no-baseline',
  'the guard ended before it had judged this write, which may have been sent',
)

/** All that the guard knows of its task. It is only ever changed by an event that the journal holds. */
export class TaskState implements Progress {
  taskId = ''
  readonly writes = new Map<string, SentWrite>()
  readonly refused: RefusedRequest[] = []
  /** What moved outside the writes' windows, or could not be seen there. */
  readonly findings: Finding[] = []
  readonly releases: { readonly by: string; readonly at: string }[] = []
  stop: Stop | undefined
  readonly #journal: Keeper
  readonly #timesSent = new Map<number | undefined, number>()

  private constructor(journal: Keeper) {
    this.#journal = journal
  }

  /** Goes on with the task that `folder` holds. One that has ended with no stop makes way for another. */
  static async open(folder: string, task: Task | undefined): Promise<TaskState> {
    const journal = await Journal.open<GuardEvent>(folder)
    const events = journal.read()
    const earlier = new TaskState(journal)
    for (const event of events) earlier.#apply(event)
    const [first] = events
    const isSame = first?.is === 'started' && first.digest === (task?.digest ?? null)
    const isOver = events.at(-1)?.is === 'ended' && !earlier.stop
    if (!first || (isOver && !(isSame && task && earlier.writes.size > 0))) {
      journal.clear()
      return new TaskState(journal)
    }
    if (isSame) return earlier
    journal.close()
    const hint = 'Go on with that task, or give this one another --out.'
    throw new InputError('other-task', 'it holds another task, which was stopped or cut short', hint, {
      file: folder,
    })
  }

  /** A worker's copy of a guard's state. Each further event goes to `append`, and so to that guard's journal. */
  static mirror(append: (event: GuardEvent) => void): TaskState {
    return new TaskState({ read: () => [], append, close() {} })
  }

  /** Takes in an event that the journal holds already. */
  recall(event: GuardEvent): void {
    this.#apply(event)
  }

  get events(): GuardEvent[] {
    return this.#journal.read()
  }

  /** Call it once the guard listens, so that a run which cannot start counts for nothing. */
  start(task: Task | undefined): void {
    if (this.taskId === '')
      return this.record({ is: 'started', taskId: randomUUID(), digest: task?.digest ?? null })
    this.interrupt(CUT_SHORT, UNWATCHED)
  }

  /** Nothing was watching for a while. The first reason goes to each write that has no verdict, and the second to the task. */
  interrupt(ofWrites: Reason, ofTask: Reason): void {
    const unseen: Finding = { verdict: 'INDETERMINATE', causes: [ofWrites] }
    for (const { id, ending } of this.writes.values())
      if (!ending) this.record({ is: 'judged', id, ...unseen, unchecked: [], isCutShort: true })
    this.record({ is: 'found', verdict: 'INDETERMINATE', causes: [ofTask] })
  }

  record(event: GuardEvent): void {
    if (event.is === 'refused' && this.refused.length >= MAX_LISTED) return
    // A stop must hold even if the disk is full.
    if (event.is !== 'sending') this.#apply(event)
    this.#journal.append(event, event.is === 'sending')
    if (event.is === 'sending') this.#apply(event)
  }

  timesSent(entry: number): number {
    return this.#timesSent.get(entry) ?? 0
  }

  recordsOf(entry: number): Row[] {
    const own = [...this.writes.values()].filter((write) => write.entry === entry)
    return own.map(({ landing }) => landing?.record).filter((row) => row !== undefined)
  }

  close(): void {
    this.#journal.close()
  }

  #count({ entry }: Sending, step: number): void {
    this.#timesSent.set(entry, (this.#timesSent.get(entry) ?? 0) + step)
  }

  #apply(event: GuardEvent): void {
    switch (event.is) {
      case 'started':
        this.taskId = event.taskId
        return
      case 'sending':
        this.#count(event, 1)
        return void this.writes.set(event.id, { ...event })
      case 'withdrawn':
        this.#count(this.writes.get(event.id)!, -1)
        return void this.writes.delete(event.id)
      case 'landed':
        this.writes.get(event.id)!.landing = event
        for (const id of event.overwrites) this.writes.get(id)!.isOverwritten = true
        return
      case 'judged': {
        const write = Object.assign(this.writes.get(event.id)!, { ending: event })
        // Its own rows were seen before the kill, so the agent may go on. The task is in doubt all the same.
        const wasSeen = write.landing && event.isCutShort
        if (event.verdict !== 'CONFIRMED' && !wasSeen)
          this.stop ??= {
            reason: `a write of the kind "${write.kind}" is ${event.verdict}: ${event.causes[0]?.text}`,
            writeId: event.id,
          }
        return
      }
      case 'found': {
        const text = event.causes[0]!.text
        if (event.verdict === 'REFUTED') this.stop ??= { reason: text }
        const isNew = this.findings.every(
          (one) => one.verdict !== event.verdict || one.causes[0]!.text !== text,
        )
        if (isNew) this.findings.push(event)
        return
      }
      case 'refused':
        return void this.refused.push(event)
      case 'released':
        this.stop = undefined
        return void this.releases.push({ by: event.by, at: event.at })
      case 'ended':
        return
    }
  }
}
