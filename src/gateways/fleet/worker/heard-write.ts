import type { CheckedRoute, Route } from '../../../contract/route.js'
import { deferred } from '../../../model/deferred.js'
import type { Reason } from '../../../model/reason.js'
import type { PendingWrite } from '../../../monitor/pending-write.js'
import { NO_BODY } from '../../../proxy/body-copy.js'
import type { Reply } from '../../../proxy/exchange.js'
import { type Attempt, ShadowWrite } from '../../shadow/shadow-write.js'
import type { Closed, Kind, Numbered, Opened } from '../messages.js'
import { DOUBTS } from './doubts.js'

/** A request that a gateway has told of, until it has its verdict. */
export class HeardWrite {
  readonly opened: Numbered<Opened>
  /** Its retries join it here. */
  readonly shown: ShadowWrite
  readonly retries: HeardWrite[] = []
  /** Where a successor must start to read, in the topics of writes and of verdicts, to hear of it again. */
  readonly resumeAt: readonly [bigint, bigint]
  /** Why it cannot be decided, whatever the judge finds. */
  readonly doubts = new Set<Reason>()
  /** Its place in the monitor, once there is one. */
  entry: PendingWrite | undefined
  /** Equal for a request and its retry. Unset until it has been read. */
  digest: string | undefined
  isClosed = false
  readonly #unplaced = deferred<Reason>()
  readonly #closed = deferred<Closed | undefined>()

  constructor(
    opened: Numbered<Opened>,
    resumeAt: readonly [bigint, bigint],
    entry: PendingWrite | undefined,
  ) {
    this.opened = opened
    this.resumeAt = resumeAt
    this.entry = entry
    const first = { ...opened.request, id: opened.id, arrivedAt: performance.now() }
    this.shown = new ShadowWrite(first, opened.at, entry ? [entry] : [])
  }

  /** Resolves when the app has answered, or to undefined when its gateway is lost. */
  get closed(): Promise<Closed | undefined> {
    return this.#closed.promise
  }

  /** Resolves if it turns out that the app may have seen it before its window opened. */
  get unplaced(): Promise<Reason> {
    return this.#unplaced.promise
  }

  close(closed: Closed | undefined): void {
    const { first, attempts } = this.shown
    const [own = { endedAt: performance.now(), error: 'its gateway fell silent' }, ...later] = (
      closed?.requests ?? []
    ).map(
      ({ seq, method, path, status, held_ms, proxy_ms, error, isRefusal }): Attempt => ({
        seq,
        method,
        path: seq === first.seq ? first.path : path,
        arrivedAt: first.arrivedAt,
        releasedAt: first.arrivedAt + held_ms,
        endedAt: first.arrivedAt + proxy_ms,
        status: status ?? undefined,
        reply: status === null ? undefined : replyOutline(status, isRefusal),
        error: error ?? undefined,
      }),
    )
    Object.assign(first, own)
    attempts.push(...later)
    this.isClosed = true
    if (!closed || closed.wasUnheld) {
      // This cause explains any that the worker has found by itself.
      const doubt = closed ? DOUBTS.unheld : DOUBTS.lostGateway
      this.doubts.clear()
      this.doubts.add(doubt)
      this.#unplaced.resolve(doubt)
    }
    this.#closed.resolve(closed)
  }
}

export function replyOutline(status: number, isRefusal: boolean): Reply {
  return { status, headers: {}, body: NO_BODY, isRefusal }
}

export function routeFor(routes: readonly Route[], { name, digest }: Kind): Route | undefined {
  return routes.find(
    (one) => one.name === name && ('contract' in one ? one.contract.digest : undefined) === digest,
  )
}

export function checkedRouteFor(routes: readonly Route[], kind: Kind | undefined): CheckedRoute | undefined {
  const route = kind && routeFor(routes, kind)
  return route && 'contract' in route ? route : undefined
}
