// Tells a save from the other requests that are no GET.
import { wordsOf } from '../../infer/rules/names.js'
import { allFields, isSecret, looksLikeId } from '../../infer/scaffold/sent-values.js'
import type { Period, RowChange } from '../../model/observation.js'
import { acrossName, type SentRequest } from '../../model/request.js'
import { isRandomKey } from '../../model/secret-keys.js'
import { isCsrfToken } from '../../model/sign-in-fields.js'
import { cell } from '../../model/value.js'
import type { Reply } from '../../proxy/exchange.js'
import { isRefusal } from '../../proxy/refusal.js'
import { isSignInOrOut } from '../../recording/browser/sign-in.js'
import { callOf, fieldName, graphqlOf, isWord } from '../calls.js'
import type { Finding } from '../findings.js'
import { ownChanges, storesSent } from '../own-changes.js'
import type { PassingMove } from '../shared-rules.js'
import type { Traits } from '../traits.js'
import { isStamp } from './upkeep.js'

export type Purpose = 'save' | 'sign-in' | 'read' | 'refused' | 'nothing'

const READS =
  /^(get|list|search|query|find|read|fetch|load|lookup|count|preview|render|markdown|markup|validate|suggest|autocomplete|filter|heartbeat|ping|poll|beacon|onchange)$/
const WRITES =
  /^(add|new|create|save|store|write|update|edit|set|delete|remove|send|submit|post|put|mark|pay|charge|notify|mail|email|upload|run|start|cancel|publish|import)$/
const CHOICES =
  /^(action|op|operation|cmd|command|method|model|type|kind|mode|verb|fn|func|function|act|event|call|task|do|intent|step|view|format|sort|order|by|dir|direction|lang|language|locale|status|state|scope|resource|entity)$/
const SIGNS_IN = /(^| )((log|sign) ?(in|on|out|off)|authenticate)$/
const ERRORS = {
  reply: {
    errors: { present: true },
    error: { present: true },
    ok: { equals: 'false' },
    success: { equals: 'false' },
  },
}

/** An id, an address or a key in a path. It must not get into readback.yaml, which is committed. */
function isValue(segment: string): boolean {
  return looksLikeId(segment) || /.@/.test(segment) || isRandomKey(segment)
}

/** Any other word may be a person's name or a secret, so no route may hold it. Nor is a route without it safe. */
function mayNameCall(field: string, word: string): boolean {
  const isChoice = CHOICES.test(wordsOf(field).at(-1) ?? '') || wordsOf(word).some((one) => READS.test(one))
  return isChoice && !isRandomKey(word)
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
    this.#segments = request.path.split('/').map((text) => (isValue(text) ? '*' : text))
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
  purpose(
    period: Period,
    reply: Reply | undefined,
    passing: readonly PassingMove[],
    quietTimes: number,
  ): Purpose {
    const moved = ownChanges(period, this.request, passing).filter((change) => !isStamp(change, period))
    const isOfAccounts = moved.every(({ table }) =>
      /user|account|sess|token|auth|log|attempt|audit|hist/i.test(table),
    )
    if (this.soundsLikeSignIn && isOfAccounts && !this.#savesRecord(period, moved)) return 'sign-in'
    if (!reply || reply.status >= 400) return 'refused'
    if (moved.length > 0 || period.gaps.length > 0) return 'save'
    if (isRefusal(ERRORS, reply)) return 'refused'
    // A form that is shown again has been refused, and one that redirects has been saved.
    const isData = reply.status === 200 && !/html/.test(reply.headers['content-type'] ?? '')
    const isTold = Object.entries(this.#readTests).every(([field, word]) => mayNameCall(field, word))
    return this.soundsLikeRead || (this.#mayRead && isData && isTold && quietTimes > 0) ? 'read' : 'nothing'
  }

  /** A visitor is signed in too, and an account signed off. Those store or name a record, with no secret and no session. */
  #savesRecord({ changes }: Period, moved: readonly RowChange[]): boolean {
    const fields = allFields(this.request)
    if (fields.some(({ name, value }) => isSecret(name, value) && !isCsrfToken(name, value))) return false
    if (changes.some(({ table, change }) => change !== 'changed' && /sess|token/i.test(table))) return false
    return moved.some((change) => this.#segments.includes('*') || storesSent(change, this.request))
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
    const path = segments.map(({ text, is }) => (is === 'id' || isValue(text) ? '*' : text)).join('/')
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
