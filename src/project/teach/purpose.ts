// Tells a save from the other requests that are no GET.
import { wordsOf } from '../../infer/rules/names.js'
import { allFields, isSecret, looksLikeId } from '../../infer/scaffold/sent-values.js'
import type { Period } from '../../model/observation.js'
import { acrossName, type SentRequest } from '../../model/request.js'
import { cell } from '../../model/value.js'
import type { Reply } from '../../proxy/exchange.js'
import { isRefusal } from '../../proxy/refusal.js'
import { isSignInOrOut } from '../../recording/browser/sign-in.js'
import { callOf, fieldName, graphqlOf, isWord } from '../calls.js'
import { type Finding, letsPass, type Move } from '../shared-rules.js'
import type { Traits } from '../traits.js'
import { isStamp } from './upkeep.js'

export type Purpose = 'save' | 'sign-in' | 'read' | 'refused' | 'nothing'

const READS =
  /^(get|list|search|query|find|read|fetch|load|lookup|count|preview|render|markdown|markup|validate|suggest|autocomplete|filter|heartbeat|ping|poll|beacon|onchange)$/
const WRITES =
  /^(add|new|create|save|store|write|update|edit|set|delete|remove|send|submit|post|put|mark|pay|charge|notify|mail|email|upload|run|start|cancel|publish|import)$/
const SIGNS_IN = /(^| )((log|sign) ?(in|on|out|off)|authenticate)$/
const ERRORS = {
  reply: {
    errors: { present: true },
    error: { present: true },
    ok: { equals: 'false' },
    success: { equals: 'false' },
  },
}

/** A request, with what can be told of it before it is sent. */
export class Call {
  readonly request: SentRequest
  /** `METHOD /path`, with `*` for each id, and the call's name. It holds no record value that looks like one. */
  readonly label: string
  /** Equal for requests that are likely to do the same. */
  readonly shape: string
  readonly isGraphqlQuery: boolean
  readonly #fields: Readonly<Record<string, string>>
  readonly #segments: readonly string[]
  readonly #words: readonly string[]

  constructor(request: SentRequest) {
    this.request = request
    const { operationName: _, ...fields } = callOf(request)
    this.#fields = fields
    this.#segments = request.path.split('/').map((text) => (looksLikeId(text) ? '*' : text))
    const name = Object.values(fields).join(' ') || this.#segments.findLast((text) => text.length > 1)
    this.#words = wordsOf((name ?? '').replace(/\.(php|aspx?|json)$/, ''))
    this.label = [request.method, this.#segments.join('/'), ...Object.values(fields)].join(' ')
    this.shape = JSON.stringify([
      this.label,
      [...new Set(allFields(request).map((field) => acrossName(field.name)))].sort(),
    ])
    this.isGraphqlQuery = graphqlOf(fields) === 'query'
  }

  /** By its name alone, which says how long to wait for rows and not whether it moved any. */
  get soundsLikeRead(): boolean {
    return this.#mayRead && this.#words.some((word) => READS.test(word))
  }

  get soundsLikeSignIn(): boolean {
    const hasPassword = allFields(this.request).some(({ name }) => /pass|pwd/i.test(name))
    return SIGNS_IN.test(this.#words.join(' ')) || isSignInOrOut(this.request.path, hasPassword)
  }

  get #mayRead(): boolean {
    const isMutation = graphqlOf(this.#fields)?.startsWith('mutation')
    return this.request.method === 'POST' && !isMutation && !this.#words.some((word) => WRITES.test(word))
  }

  /** `quietTimes` is how often such a request has moved nothing, and never anything. */
  purpose(period: Period, reply: Reply | undefined, passing: readonly Move[], quietTimes: number): Purpose {
    const moved = period.changes.filter((change) => !letsPass(passing, change) && !isStamp(change, period))
    const isOfAccounts = moved.every(({ table }) =>
      /user|account|sess|token|auth|log|attempt|audit|hist/i.test(table),
    )
    if (this.soundsLikeSignIn && isOfAccounts) return 'sign-in'
    if (!reply || reply.status >= 400) return 'refused'
    if (moved.length > 0 || period.gaps.length > 0) return 'save'
    if (isRefusal(ERRORS, reply)) return 'refused'
    // A form that is shown again has been refused, and one that redirects has been saved.
    const isData = reply.status === 200 && !/html/.test(reply.headers['content-type'] ?? '')
    return this.soundsLikeRead || (this.#mayRead && isData && quietTimes > 0) ? 'read' : 'nothing'
  }

  /** Where only its answer says that it reads, any word that it sends may be what names the call. */
  get #readTests(): Readonly<Record<string, string>> {
    if (this.soundsLikeRead || this.isGraphqlQuery) return this.#fields
    const words = allFields(this.request).flatMap((field) =>
      isWord(field.value) && !isSecret(field.name, field.value) ? [[fieldName(field), field.value]] : [],
    )
    return { ...Object.fromEntries(words), ...this.#fields }
  }

  /** Whether that example went to the same path, with the same call. No route may then ignore this one. */
  isLike({ method, segments, call }: Traits): boolean {
    const path = segments.map(({ text, is }) => (is === 'id' ? '*' : text)).join('/')
    const isCall = Object.entries(this.#fields).every(([field, value]) => cell(call, field) === value)
    return method === this.request.method && `/${path}` === this.#segments.join('/') && isCall
  }

  /** The route under which such a request gets no verdict. */
  ignored(purpose: 'sign-in' | 'read'): Finding {
    const path = this.#segments.map((text) =>
      text === '*' ? '[^/]+' : text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
    )
    const tests = purpose === 'read' ? this.#readTests : this.#fields
    const when = Object.keys(tests).length > 0 ? { when: tests } : {}
    const write = `${this.request.method} ${path.join('/')}`
    return { ignore: { name: this.label, write, ...when, ignore: purpose === 'read' ? 'reads' : true } }
  }
}
