import type { IncomingHttpHeaders } from 'node:http'
import { candidateRoutes, type Route } from '../../contract/route.js'
import { deferred } from '../../model/deferred.js'
import { isJsonObject, parseExactJson, sortedJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import type { CallReply, LoopBack } from './loop-back.js'
import { type ClientMessage, readResponse } from './read-message.js'
import { type List, ReadOnlyTools } from './read-only-tools.js'

/** One message's way to the server and back, on either transport. */
export interface Passage {
  /** Tells one client's ids from another's. */
  readonly session: string
  /** Those that may say who is calling. */
  readonly headers: IncomingHttpHeaders
  /** That of the client's address, with its `?`. It may say where a write goes. */
  readonly query: string
  readonly list: List
  /** Sends the message on as it came, and whatever answers it back. */
  pass(): void
  /** Sends the request on as it came, and holds its response back. Undefined if none comes. */
  ask(id: string): Promise<string | undefined>
  /** Gives the client what `ask` held back, or else this message in its place. */
  answer(message?: string): void
}

export interface ToolGatewayOptions {
  readonly loopBack: LoopBack
  readonly proxyUrl: string
  readonly routes: readonly Route[]
  /** No message passes that might be a write which the proxy has not seen. */
  readonly isGuard: boolean
}

type Call = ClientMessage & { is: 'call' }

/** Sends each tool call through the proxy, and all other messages past it. */
export class ToolGateway {
  readonly #options: ToolGatewayOptions
  readonly #readOnly = new ReadOnlyTools()
  /** How to give up each call that is open, by session and id. */
  readonly #open = new Map<string, () => void>()
  readonly #calls = new Set<Promise<void>>()

  constructor(options: ToolGatewayOptions) {
    this.#options = options
  }

  /** Resolves when every call so far has been answered. */
  async drained(): Promise<void> {
    await Promise.all(this.#calls)
  }

  take(message: ClientMessage, passage: Passage): void {
    const { isGuard } = this.#options
    if (message.is === 'unclear' && isGuard) {
      const error = { code: -32_600, message: `readback did not send this message: ${message.why}` }
      return passage.answer(response('null', { error }))
    }
    if (message.is === 'unclear') return this.#track(this.#passUnread(passage))
    if (message.is === 'list') return void this.#list(message.id, passage)
    if (message.is === 'call') return this.#track(this.#route(message, passage))
    const giveUp = message.is === 'cancel' ? this.#open.get(`${passage.session} ${message.id}`) : undefined
    // A guarded write is seen through to its end, since the client's retry is owed its result.
    if (giveUp && isGuard) return passage.answer()
    giveUp?.()
    passage.pass()
  }

  #track(work: Promise<void>): void {
    this.#calls.add(work)
    void work.then(() => this.#calls.delete(work))
  }

  /** It may hold a call, so the proxy is told of a write that no route fits. */
  async #passUnread(passage: Passage): Promise<void> {
    const { loopBack, proxyUrl } = this.#options
    let isPassed = false
    await loopBack.send(`${proxyUrl}/unread-message`, passage.headers, '{}', async () => {
      isPassed = true
      passage.pass()
      return { status: 202, body: '{}' }
    })
    if (!isPassed) passage.pass()
  }

  async #list(id: string, passage: Passage): Promise<void> {
    this.#readOnly.learn(await passage.ask(id))
    passage.answer()
  }

  /** The server's own word counts, unless a check is about that tool. What such a tool moves all the same is a stray row. */
  async #route(call: Call, passage: Passage): Promise<void> {
    const { tool, meta } = call
    const routes = candidateRoutes(this.#options.routes, 'POST', pathOf(tool))
    if (routes.length === 0 && this.#readOnly.hintOf(tool) === undefined)
      await this.#readOnly.lookUp(tool, meta, (id, request) => passage.list(id, request))
    if (this.#readOnly.hintOf(tool) && routes.every((route) => 'ignore' in route)) passage.pass()
    else await this.#call(call, passage)
  }

  async #call({ id, tool, args }: Call, passage: Passage): Promise<void> {
    const { loopBack, proxyUrl, isGuard } = this.#options
    const [key, cancelled] = [`${passage.session} ${id}`, deferred<undefined>()]
    this.#open.set(key, () => cancelled.resolve(undefined))
    let own: CallReply | undefined
    const reply = await loopBack.send(
      proxyUrl + pathOf(tool) + passage.query,
      passage.headers,
      sortedJson(args),
      async () => {
        own = replyOf(await Promise.race([passage.ask(id), cancelled.promise]))
        return own
      },
    )
    this.#open.delete(key)
    if (own && (!isGuard || (own.body === reply?.body && own.status !== NO_ANSWER))) return passage.answer()
    passage.answer(response(id, outcomeOf(reply)))
  }
}

const NO_ANSWER = 504

function pathOf(tool: string): string {
  return `/tools/${encodeURIComponent(tool.replace(/\p{Cs}/gu, '\uFFFD'))}`
}

/** The server's response as an app's reply. A call that fails, or asks the user for more, counts as refused. */
function replyOf(text: string | undefined): CallReply {
  const { outcome } = readResponse(text ?? '') ?? {}
  if (!outcome) return { status: NO_ANSWER, body: '{}' }
  const { result } = outcome
  const isDone = isJsonObject(result) && result.isError !== true && result.resultType !== 'input_required'
  return { status: isDone ? 200 : 422, body: sortedJson(outcome) }
}

/** What the guard answered: an earlier call's outcome, or words of its own. */
function outcomeOf(reply: CallReply | undefined): object {
  const data = orNothing(() => parseExactJson(reply?.body ?? ''))
  const { result, error } = isJsonObject(data) ? data : ({} as Record<string, unknown>)
  if (isJsonObject(result) || isJsonObject(error)) return { result, error }
  const [text, isError] =
    reply?.verdict === 'CONFIRMED'
      ? ['readback: the server gave no answer, but the write has landed. Do not call it again.', false]
      : [
          typeof error === 'string'
            ? error
            : 'readback: the call got no answer, and may have landed. Do not retry. Tell your operator.',
          true,
        ]
  // Newer versions of the protocol require `resultType`, and older clients pass over it.
  return { result: { content: [{ type: 'text', text }], isError, resultType: 'complete' } }
}

function response(id: string, outcome: object): string {
  return `{"jsonrpc":"2.0","id":${id},${sortedJson(outcome).slice(1)}`
}
