import type { IgnoredRoute } from '../../contract/route.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import type { Exchange } from '../../proxy/exchange.js'
import type { Watched } from '../shadow/open-monitors.js'
import type { Run } from '../shadow/run.js'
import type { Delivery } from './deliver.js'
import type { AskedWrite } from './read-write.js'
import type { Refusal } from './refusal.js'
import type { Task } from './task.js'
import type { TaskState } from './task-state.js'
import type { RawParts } from './two-readings.js'

/** A request that has arrived whole, and the one way to send it on. */
export interface HeldRequest {
  readonly exchange: Exchange
  readonly raw: RawParts
  /** By `performance.now()`. */
  readonly arrivedAt: number
  /** Set where a gateway of a fleet has read it already. */
  readonly asked?: AskedWrite | IgnoredRoute
  deliver(): Promise<Delivery>
}

/** What the parts of a running guard share. */
export interface GuardParts {
  readonly config: ShadowConfig
  readonly task: Task | undefined
  readonly state: TaskState
  readonly watched: readonly Watched[]
  readonly run: Pick<Run, 'idOf' | 'arrived' | 'opened' | 'concluded' | 'failed'>
  readonly out: string
  readonly onRefused?: ((refusal: Refusal, request: string) => void) | undefined
}
