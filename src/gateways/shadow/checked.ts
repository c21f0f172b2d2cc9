import type { Contract } from '../../contract/contract.js'
import type { Judgment } from '../../model/judgment.js'
import type { ShadowItem, ShadowVerdict } from './shadow-report.js'

/** The final verdict on one write, with its retries. */
export interface Checked {
  /** Unique across runs. It is the `requestId` of events.jsonl. */
  readonly id: string
  /** The route's name. For a write that fits no route, its method and masked path. */
  readonly name: string
  /** Absent where no route fitted. */
  readonly contract?: Contract
  readonly verdict: ShadowVerdict
  readonly reasons: readonly string[]
  /** Absent where the write could not be put to the judge: no route, a missing param, no actor. */
  readonly judgment?: Judgment
  /** How many requests it was made of. */
  readonly writes: number
  readonly actor?: string
  /** When its first request arrived, in ISO 8601. */
  readonly at: string
  /** Another write was open at some time when this one was. */
  readonly overlapped: boolean
  /** The check as report.json lists it. */
  readonly item: ShadowItem
}
