import { isValueName, looksRandom } from '../model/secret-names.js'
import { issuedTokens } from './issued-tokens.js'
import type { RecordedExchange } from './recording.js'
import { Redactor } from '../masking/redact-text.js'
import { decoded } from '../contract/route-params.js'
import { SECRET, type Secrets } from '../masking/secrets.js'

type Field = readonly [name: string, value: string]

/** Replaces credentials by name and by value. One that any exchange shows is replaced in them all. */
export function redactExchanges(
  exchanges: readonly RecordedExchange[],
  secrets: Secrets,
): RecordedExchange[] {
  // In a reply, `password` may be the key of a label or an error, whose text must not be masked elsewhere.
  const got = learner(secrets, (value) => looksRandom(value) && secrets.add(value))
  const sent = learner(secrets, (value) => {
    secrets.add(value)
    secrets.sent.add(value)
  })
  for (const exchange of exchanges) {
    for (const token of issuedTokens(redactExchange(exchange, sent, got), exchange.response_text))
      secrets.add(token)
  }
  const redactor = redactorOf(secrets)
  return exchanges.map((exchange) => redactExchange(exchange, redactor, redactor))
}

/** Any text, such as a page's URL or a param, without the credentials in it. */
export function redactText(text: string, secrets: Secrets): string {
  return redactorOf(secrets).field([], text)
}

function redactorOf(secrets: Secrets): Redactor {
  return new Redactor({
    hide: (value) => secrets.hide(value),
    known: (value) => secrets.markOf(value),
    replaceIn: (text) => secrets.replaceIn(text),
    isOpen: (value) => secrets.held.has(value),
  })
}

/** Collects the credentials that it finds by name. */
function learner({ held }: Secrets, learn: (value: string) => unknown): Redactor {
  const hide = (value: string): string => {
    learn(value)
    return SECRET
  }
  return new Redactor({
    hide,
    known: () => undefined,
    replaceIn: (text) => text,
    isOpen: (value) => held.has(value),
  })
}

export function redactExchange(exchange: RecordedExchange, sent: Redactor, got: Redactor): RecordedExchange {
  const { url, form, body, location, response_text, frame_url, request_headers: headers } = exchange
  // A field called `value` is named by the path, or by another field: `name=smtp_password`.
  const labels = [decoded(/[^/]*(?=\/?$)/.exec(url.split('?', 1)[0]?.slice(-100) ?? '')?.[0] ?? '')]
  const field = ([name, value]: Field, at: number, all: readonly Field[]): Field => {
    const beside = [all[at - 1], all[at + 1]].flatMap((other) =>
      other && /name|key/i.test(other[0]) ? other[1] : [],
    )
    return [name, sent.field([name, ...(isValueName(name) ? [...labels, ...beside] : [])], value)]
  }
  return {
    ...exchange,
    url: sent.text(url),
    ...(typeof frame_url === 'string' && { frame_url: sent.text(frame_url) }),
    ...(headers && { request_headers: Object.fromEntries(Object.entries(headers).map(field)) }),
    ...(form && { form: form.map(field) }),
    ...(body !== undefined && { body: sent.text(body) }),
    ...(location !== undefined && { location: got.text(location) }),
    ...(response_text !== undefined && { response_text: got.text(response_text) }),
  }
}
