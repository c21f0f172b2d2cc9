import type { Contract } from '../contract/contract.js'
import type { Reason } from '../model/reason.js'
import type { Params, Value } from '../model/value.js'

/** Positions in `Observation.periods`, both included. */
export interface Span {
  readonly first: number
  readonly last: number
}

export interface Write {
  readonly contract: Contract
  readonly params: Params
  readonly actor?: string
  /** From the period in which it was sent to that of its last poll. By default, all of them. */
  readonly periods?: Span
  /** Causes outside the observation, such as a late baseline. Any of them makes it INDETERMINATE. */
  readonly doubts?: readonly Reason[]
  /** Values that the request sent besides `params`. Learning must not take them for the app's own. */
  readonly sent?: readonly Value[]
  /** Of a request: the params that it left out, whether or not `params` holds a default for them. */
  readonly unsent?: readonly string[]
  /** Of a request: the fields that are taken for credentials, and so are no params. */
  readonly credentials?: readonly string[]
  /** Of a request: the app's headers that are no param. */
  readonly headers?: Params
  /** Of a request: the trace id in its `traceparent`, with which an app may tag its SQL. */
  readonly traceId?: string | undefined
}

export function covers(span: Span, period: number): boolean {
  return span.first <= period && period <= span.last
}
