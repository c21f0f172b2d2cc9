import {
  type CheckedRoute,
  fits,
  type FollowUp,
  mayFollow,
  pathOf,
  type Route,
} from '../../contract/route.js'
import { idSent, joinRequests, prefixOf } from '../../contract/route-follow-ups.js'
import { fieldNames } from '../../contract/route-params.js'
import { deferred } from '../../model/deferred.js'
import { because, type Reason } from '../../model/reason.js'
import type { SentRequest } from '../../model/request.js'
import { settlesWithin } from '../../model/settles-within.js'
import { decodedFor } from '../../proxy/decode/decode-request.js'
import type { Exchange } from '../../proxy/exchange.js'
import { isRefusal, textsInReply } from '../../proxy/refusal.js'
import type { Attempt } from './shadow-write.js'

/** The sender may have a reply, and act on it, a moment before this thread is told of it. */
const REPLY_LAG_MS = 100

/** One request of a save. */
export interface Part {
  readonly request: SentRequest
  readonly exchange: Exchange
}

/** A save of several requests, from its first to its last. */
export class OpenSave {
  readonly route: CheckedRoute
  /** In the route's order, with a hole for each that has not come. */
  readonly parts: (Part | undefined)[]
  /** Those of its later requests. */
  readonly attempts: Attempt[] = []
  readonly #followUps: readonly FollowUp[]
  readonly #endings: (Awaited<Exchange['ended']> | undefined)[] = []
  #changed = deferred<void>()

  constructor(route: CheckedRoute, first: Part) {
    this.route = route
    this.#followUps = route.followedBy ?? []
    this.parts = [first, ...this.#followUps.map(() => undefined)]
    this.#add(0, first)
  }

  /** Resolves when every request so far has ended. */
  get answered(): Promise<unknown> {
    return Promise.all(this.parts.map((part) => part?.exchange.ended))
  }

  /** Takes the request if it is one that this save lacks, and names the record that this save made. */
  take({ request, exchange }: Part): boolean {
    const names = fieldNames(this.route)
    return this.#followUps.some((followUp, index) => {
      if (this.parts[index + 1] || !followUp.write.test(`${request.method} ${request.path}`)) return false
      const decoded = decodedFor(request, namesOf(followUp, prefixOf(index), names.body))
      const id = idSent(followUp, decoded)
      if (id === undefined || !fits(followUp, decoded) || !this.#idsFor(followUp).includes(id)) return false
      this.#add(index + 1, { request: decoded, exchange })
      return true
    })
  }

  /** The save as one request, once each part has been answered, or why it will never be whole. */
  async whole(): Promise<SentRequest | Reason> {
    for (;;) {
      const changed = this.#changed.promise
      if (this.parts.some((part, at) => part && !this.#endings[at])) {
        await changed
        continue
      }
      const lacking = this.parts.indexOf(undefined)
      const followUp = this.#followUps[lacking - 1]
      if (!followUp) {
        const [first, ...later] = this.parts.map((part) => part!.request)
        return joinRequests(first!, this.#followUps, later)
      }
      const { of } = followUp.id
      if (this.#idsFor(followUp).length === 0) return this.#whyNoId(of)
      if (await settlesWithin(changed, 1000 * followUp.withinS)) continue
      const problem = `request ${lacking + 1} of the save did not come within ${followUp.withinS} s with the id from reply ${of}`
      return because('param-missing', problem, `request ${lacking + 1}`)
    }
  }

  #add(at: number, part: Part): void {
    const tell = (): void => {
      this.#changed.resolve()
      this.#changed = deferred()
    }
    this.parts[at] = part
    tell()
    void part.exchange.ended.then((ending) => {
      this.#endings[at] = ending
      tell()
    })
  }

  #idsFor({ id }: FollowUp): string[] {
    const reply = this.#endings[id.of - 1]?.reply
    return reply ? textsInReply(reply, id.reply) : []
  }

  #whyNoId(of: number): Reason {
    const reply = this.#endings[of - 1]?.reply
    const { refused } = this.route
    return !reply || reply.status >= 400 || (refused && isRefusal(refused, reply))
      ? because('app-refused', `the app refused request ${of} of the save, or never answered it`)
      : because('param-missing', `reply ${of} lacks the id that the rest of the save needs`, `reply ${of}`)
  }
}

/** The saves that await further requests. */
export class OpenSaves {
  readonly #open = new Set<OpenSave>()
  readonly #routes: readonly Route[]

  constructor(routes: readonly Route[]) {
    this.#routes = routes
  }

  mayTake(method: string, url: string): boolean {
    return mayFollow(this.#routes, method, pathOf(url))
  }

  open(route: CheckedRoute, first: Part): { save: OpenSave; whole: Promise<SentRequest | Reason> } {
    const save = new OpenSave(route, first)
    this.#open.add(save)
    return { save, whole: save.whole().finally(() => this.#open.delete(save)) }
  }

  /** The save that takes this request as one of its later ones, if any does. */
  async join(part: Part): Promise<OpenSave | undefined> {
    const find = (): OpenSave | undefined => [...this.#open].find((save) => save.take(part))
    const found = find()
    if (found || this.#open.size === 0) return found
    await settlesWithin(Promise.all([...this.#open].map(({ answered }) => answered)), REPLY_LAG_MS)
    return find()
  }
}

/** The fields that the route uses in one follow-up, by their names in it. */
function namesOf(
  { when, id }: FollowUp,
  prefix: string,
  joined: readonly string[],
): Record<'body' | 'query', string[]> {
  const own = joined.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length))
  const names = {
    body: [...Object.keys(when), ...own.filter((name) => !/^(query|path|header):/.test(name))],
    query: own.flatMap((name) => /^query:(.*)/s.exec(name)?.slice(1) ?? []),
  }
  if (id.from !== 'path') names[id.from].push(id.name)
  return names
}
