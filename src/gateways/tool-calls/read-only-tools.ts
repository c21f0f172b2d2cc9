import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { isJsonObject, sortedJson } from '../../model/json.js'
import { settlesWithin } from '../../model/settles-within.js'
import { readResponse } from './read-message.js'

/** Sends a `tools/list` of the gateway's own, and gives the response, which the client never sees. */
export type List = (id: string, request: string) => Promise<string | undefined>

const LIST_MS = 5000
const MAX_PAGES = 100

const pageSchema = z.object({
  tools: z.array(
    z.object({ name: z.string(), annotations: z.object({ readOnlyHint: z.unknown().optional() }).nullish() }),
  ),
  nextCursor: z.unknown().optional(),
})

/** What the server has said of its tools' `readOnlyHint`. */
export class ReadOnlyTools {
  readonly #hints = new Map<string, boolean>()

  /** Undefined for a tool that no list has named yet. */
  hintOf(tool: string): boolean | undefined {
    return this.#hints.get(tool)
  }

  /** Takes a response to `tools/list`, and gives the cursor of its next page. */
  learn(response: string | undefined): unknown {
    const page = pageSchema.safeParse(readResponse(response ?? '')?.outcome.result).data
    for (const { name, annotations } of page?.tools ?? [])
      this.#hints.set(name, annotations?.readOnlyHint === true)
    return page?.nextCursor
  }

  /** For a client that has kept an earlier list, or needs none. `meta` is its call's, and may name the protocol's version. */
  async lookUp(tool: string, meta: unknown, list: List): Promise<void> {
    const _meta = isJsonObject(meta) ? { ...meta, progressToken: undefined } : undefined
    const pages = async (): Promise<void> => {
      let cursor: unknown
      for (let page = 0; page < MAX_PAGES; page++) {
        const id = `readback-${randomUUID()}`
        const request = { jsonrpc: '2.0', id, method: 'tools/list', params: { _meta, cursor } }
        cursor = this.learn(await list(sortedJson(id), sortedJson(request)))
        if (!cursor || this.#hints.has(tool)) return
      }
    }
    // A server that does not answer must not hold up every call.
    if (!(await settlesWithin(pages(), LIST_MS)) && !this.#hints.has(tool)) this.#hints.set(tool, false)
  }
}
