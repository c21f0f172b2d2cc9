import { parseJsonText } from '../../files/json-text.js'
import { readText } from '../../files/read-text.js'
import { mapValues } from '../../model/collections.js'
import { InputError } from '../../model/errors.js'
import { isJsonObject, sortedJson } from '../../model/json.js'
import { CONNECT_MS } from '../server/limits.js'

/** A connector's settings. They hold its passwords: never print one that is not known to be harmless. */
export type Connector = Readonly<Record<string, string>>

const HINT = "Give a file with the connector's JSON, or its URL, such as http://HOST:8083/connectors/NAME."

/** Reads the settings, bare or under `config`, from a file or from Kafka Connect's REST API. */
export async function loadConnector(place: string): Promise<Connector> {
  const isUrl = /^https?:/i.test(place)
  const text = isUrl ? await download(place) : await readText(place, "connector's file")
  const data = parseJsonText(
    text,
    { file: isUrl ? "Kafka Connect's answer" : place },
    ({ problem, hint }, at) =>
      new InputError('connector', `the connector's JSON ${problem}`, hint ?? HINT, at),
  )
  const config = isJsonObject(data) && isJsonObject(data.config) ? data.config : data
  if (!isJsonObject(config) || typeof config['connector.class'] !== 'string')
    throw new InputError('connector', 'the JSON names no connector.class', HINT)
  return mapValues(config, (value) => (typeof value === 'string' ? value.trim() : sortedJson(value)))
}

async function download(place: string): Promise<string> {
  const url = URL.parse(place)
  if (!url) throw new InputError('connector', "the connector's URL is malformed", HINT)
  const refusal = (why: string): InputError =>
    new InputError('connector', `Kafka Connect at ${url.host} ${why}`, HINT)
  const login = Buffer.from(unescape(`${url.username}:${url.password}`), 'latin1').toString('base64')
  const headers: Record<string, string> = url.username ? { authorization: `Basic ${login}` } : {}
  url.username = url.password = ''
  const reply = await fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(CONNECT_MS) })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => undefined)
  if (reply?.status === 200) return reply.text
  throw refusal(reply ? `answered with the status ${reply.status}` : 'could not be reached')
}
