import { randomBytes } from 'node:crypto'
import { InputError } from '../model/errors.js'
import { itemsOf, type Params, textOf } from '../model/value.js'
import { isWriteMethod } from '../proxy/methods.js'
import type { DatabaseWindow } from './database-window.js'
import { type CapturedExchange, holdSentKeys, recordedExchanges } from './recorded-exchange.js'
import type { RecordedEvent, RecordedExchange, Recording, RecordingMeta } from './recording.js'
import { redactText } from './redact.js'
import { requestOf, valuesSent } from './request-of.js'
import { saveRecording } from './save-recording.js'
import { isCredential } from '../model/secret-names.js'
import { SECRET, Secrets } from '../masking/secrets.js'
import { settleByReplies } from './sent-keys.js'

/** What every recorder takes. */
export interface RecordOptions {
  /** The recording's folder. */
  readonly out: string
  readonly actor?: string | undefined
  /** The values that will differ from run to run, by name. */
  readonly params?: Params
}

/** The options of the recorders that run while the save is made: the proxy and the browser. */
export interface LiveRecordOptions extends RecordOptions {
  /** A database URL, or the path of a database file. */
  readonly db?: string | undefined
  /** For how many seconds to keep polling the database after the last write was answered. By default 3. */
  readonly settleS?: number | undefined
}

/** What a recorder saw, with its credentials still in it. */
export interface RawRecording extends Pick<RecordingMeta, 'appUrl' | 'viewport'> {
  /** Epoch milliseconds. */
  readonly startedAt: number
  readonly exchanges: readonly CapturedExchange[]
  readonly events?: readonly RecordedEvent[]
  readonly window?: Pick<DatabaseWindow, 'capture'> | undefined
  /** Credentials that the recorder knows of, such as what was typed into a password field. */
  readonly secrets?: Secrets
  readonly secretParams?: readonly string[]
  readonly warnings?: readonly string[]
  /** The way forward if there was no write. */
  readonly noWriteHint: string
}

/** Redacts a capture, adds what the database did, and saves it. One with no write is refused. */
export async function finishRecording(options: RecordOptions, capture: RawRecording): Promise<Recording> {
  const recording = await redactedRecording(options, capture)
  await saveRecording(options.out, recording)
  return { dir: options.out, ...recording }
}

/** `finishRecording`, for a caller that does not know yet where it belongs. */
export async function redactedRecording(
  options: Omit<RecordOptions, 'out'>,
  capture: RawRecording,
): Promise<Omit<Recording, 'dir'>> {
  const { actor } = options
  const { secrets = new Secrets(), appUrl, viewport } = capture
  const { params, secretParams } = splitParams(options.params ?? {}, secrets)
  holdSentKeys(capture.exchanges, secrets)
  let exchanges = recordedExchanges(capture.exchanges, secrets)
  const writes = exchanges.filter(({ method }) => isWriteMethod(method))
  if (writes.length === 0) {
    const seen = exchanges.length === 0 ? 'no request at all' : 'no POST, PUT, PATCH or DELETE'
    throw new InputError('no-write', `there is no write to record: ${seen} was seen`, capture.noWriteHint)
  }
  const requests = await Promise.all(writes.map(requestOf))
  const sent = [...requests.flatMap(valuesSent), ...Object.values(params).flatMap(itemsOf)]
  const { revision } = secrets
  const database = await capture.window?.capture({ sent, actor, secrets })
  if (!database) settleByReplies(exchanges, Object.values(params).flatMap(itemsOf), secrets)
  // The rows may show credentials that the traffic holds under another name.
  if (secrets.revision !== revision) exchanges = recordedExchanges(capture.exchanges, secrets)
  const masked = Object.keys(params).filter((name) =>
    itemsOf(params[name]!).some((value) => typeof value === 'string' && redactText(value, secrets) !== value),
  )
  const meta = {
    id: randomBytes(16).toString('hex'),
    createdAt: new Date(capture.startedAt).toISOString(),
    ...(appUrl !== undefined && { appUrl: redactText(appUrl, secrets) }),
    ...(viewport && { viewport }),
    ...(actor !== undefined && { actor }),
    params: Object.fromEntries(Object.entries(params).filter(([name]) => !masked.includes(name))),
    secretParams: [...new Set([...secretParams, ...masked, ...(capture.secretParams ?? [])])],
  }
  const events = (capture.events ?? []).map((event) => redactEvent(event, secrets))
  const recording = { meta, events, exchanges, ...(database && { database }) }
  return { ...recording, warnings: [...(capture.warnings ?? []), ...writes.flatMap(bodyWarning)] }
}

/** A param that is a credential keeps only its name. */
function splitParams(given: Params, secrets: Secrets): Pick<RecordingMeta, 'params' | 'secretParams'> {
  const secretParams: string[] = []
  for (const [name, param] of Object.entries(given)) {
    const texts = itemsOf(param).flatMap((value) => (value === null ? [] : [textOf(value)]))
    if (!texts.some((text) => isCredential(name, text))) continue
    secretParams.push(name)
    for (const text of texts) secrets.add(text, SECRET)
  }
  const open = Object.entries(given).filter(([name]) => !secretParams.includes(name))
  return { params: Object.fromEntries(open), secretParams }
}

function redactEvent(event: RecordedEvent, secrets: Secrets): RecordedEvent {
  const redact = (key: string, value: unknown): unknown =>
    typeof value === 'string' && !['kind', 'param', 'role'].includes(key) ? redactText(value, secrets) : value
  return JSON.parse(JSON.stringify(event, redact)) as RecordedEvent
}

function bodyWarning({ seq, method, body_omitted, request_truncated }: RecordedExchange): string[] {
  if (!body_omitted && !request_truncated) return []
  const fate = request_truncated ? 'was too long to record whole' : 'was not recorded'
  return [`the body of request ${seq} (${method}) ${fate}, so a check cannot be matched on its values`]
}
