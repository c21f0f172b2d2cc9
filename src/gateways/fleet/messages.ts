import type { BoundRequest } from '../../contract/route-params.js'
import { orNothing } from '../../model/or-nothing.js'
import type { Reason } from '../../model/reason.js'
import type { AskedWrite } from '../guard/read-write.js'
import type { Refusal } from '../guard/refusal.js'
import type { Task } from '../guard/task.js'
import type { GuardEvent, Stop } from '../guard/task-state.js'
import type { Origin } from '../shadow/intent.js'
import type { ShadowItem, ShadowRequest } from '../shadow/shadow-report.js'
import type { Sealed } from './seal.js'

export const SCHEMAS = {
  writes: 'readback.fleet-write/v1',
  verdicts: 'readback.fleet-verdict/v1',
  orders: 'readback.fleet-order/v1',
  tasks: 'readback.fleet-task/v1',
} as const

/** Kafka's default limit for a batch is 1 MiB. */
export const MAX_BYTES = 900_000

/** A route, by its name and the digest of its contract. */
export interface Kind {
  readonly name: string
  readonly digest?: string | undefined
}

export interface Values {
  readonly path: string
  readonly binding?: BoundRequest
  /** One for each request of the write. */
  readonly origins: readonly Origin[]
}

/** What a gateway has made of a request. */
export interface Reading {
  readonly kind?: Kind
  /** It gets no verdict, but may move rows. */
  readonly isIgnored?: true
  readonly problem?: Reason
  readonly values?: Sealed<Values>
}

/** It is in the topic before the app sees the request, unless `Closed.wasUnheld` says otherwise. */
export interface Opened {
  readonly is: 'opened'
  readonly id: string
  /** Epoch milliseconds, only for the report. */
  readonly at: number
  readonly request: Pick<ShadowRequest, 'seq' | 'method' | 'path'>
  /** Who owes the verdict: this topic's monitor, a guard's session, or none here. */
  readonly judge: 'monitor' | 'guard' | 'none'
  /** Absent where the request is not whole yet. `Closed` then has it. */
  readonly reading?: Reading | undefined
}

export interface Closed {
  readonly is: 'closed'
  readonly id: string
  readonly requests: readonly (ShadowRequest & { readonly isRefusal: boolean })[]
  /** It went to the app before Kafka had taken its `Opened`. */
  readonly wasUnheld: boolean
  /** The app never saw it. */
  readonly wasUnsent?: true
  readonly reading?: Reading | undefined
}

/** A gateway makes each beat only once Kafka has taken the one before. */
export interface Beat {
  readonly is: 'beat'
  /** Since the beat before, a write went to the app unheld. */
  readonly hasMissed: boolean
  readonly isLast?: true
}

/** An answer of the app's never leaves its gateway. A header stands for it, and names its write. */
export interface AnswerOutline {
  readonly status: number
  readonly headers: readonly string[]
  readonly body: string
}

export const KEPT_HEADER = 'Readback-Kept'

/** From a guard to its session on a worker. */
export type Call =
  | { readonly is: 'recall'; readonly event: GuardEvent }
  | { readonly is: 'start'; readonly task: Task | undefined; readonly kinds: readonly Kind[] }
  | {
      readonly is: 'ask'
      readonly id: string
      readonly seq: number
      readonly at: number
      readonly method: string
      readonly path: string
      readonly origin: Origin
      readonly kind: Kind
      /** Absent for a route that is ignored. */
      readonly asked?: Omit<AskedWrite, 'route'> | undefined
    }
  | {
      readonly is: 'delivered'
      readonly id: string
      readonly outcome:
        | { readonly status: number; readonly isRefusal: boolean }
        | { readonly error: string; readonly wasReached: boolean }
    }
  | { readonly is: 'end' }

/** From a session to its guard. */
export type Order =
  | { readonly is: 'ready' }
  | { readonly is: 'beat'; readonly isReadable: boolean }
  | { readonly is: 'record'; readonly event: GuardEvent }
  | { readonly is: 'send'; readonly id: string }
  | { readonly is: 'refused'; readonly refusal: Refusal; readonly request: string }
  | { readonly is: 'answer'; readonly id: string; readonly answer: AnswerOutline }
  | { readonly is: 'ended'; readonly stop: Stop | undefined }

export type GatewayNews =
  | Opened
  | Closed
  | Beat
  /** A guard asks for a new session, and gives up any that it had. */
  | { readonly is: 'join'; readonly proof: Sealed<string> }
  | { readonly is: 'call'; readonly session: string; readonly call: Sealed<Call> }

export type WorkerNews = { readonly to: string; readonly session: string } & (
  | { readonly is: 'joined'; readonly proof: string }
  /** The session is over, or never began. A `problem` will not pass by itself. */
  | { readonly is: 'dropped'; readonly problem?: string | undefined }
  | { readonly is: 'order'; readonly order: Sealed<Order> }
)

/** Each sender counts its messages, so that one which Kafka took twice is known. */
export type Numbered<News> = News & { readonly from: string; readonly n: number }

/** It holds no record value. Its key is the item's id. */
export interface Verdict {
  /** The ids of the requests that it is for: the write, and its retries through any gateway. */
  readonly requests: readonly string[]
  readonly item: ShadowItem
  readonly unchecked: readonly string[]
}

/** Undefined for a message that is not of this schema, such as one from a later release. */
export function parseMessage<T>(schema: string, value: Buffer): T | undefined {
  const data = orNothing(() => JSON.parse(value.toString()) as (T & { schema?: unknown }) | null)
  return data?.schema === schema ? data : undefined
}
