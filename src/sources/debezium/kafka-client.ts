import type * as Library from '@platformatic/kafka'
import type { Admin, BaseOptions, Consumer, compressionsAlgorithms } from '@platformatic/kafka'
import { decompress } from 'fzstd'
import { InputError, UnreadableError } from '../../model/errors.js'
import { CONNECT_MS } from '../server/limits.js'
import { tlsFile } from '../server/tls-file.js'
import type { KafkaSettings } from './settings.js'

/** The consumer never joins its group, and commits no offset. */
export interface KafkaClient {
  readonly admin: Admin
  readonly consumer: Consumer
}

/** The client's library, and the options with which its classes reach one cluster. */
export interface Kafka {
  readonly library: typeof Library
  readonly options: BaseOptions
}

export async function loadKafka({ brokers, isTls, caFile, sasl }: KafkaSettings): Promise<Kafka> {
  const kafka = await import('@platformatic/kafka').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
    const hint = 'Install it beside readback: npm install @platformatic/kafka@1'
    throw new InputError('kafka-client', 'the Kafka client is not installed', hint)
  })
  completeCodecs(kafka.compressionsAlgorithms)
  const options = {
    clientId: 'readback',
    bootstrapBrokers: [...brokers],
    connectTimeout: CONNECT_MS,
    retries: 0,
    autocreateTopics: false,
    ...(isTls && { tls: { ca: tlsFile('kafka_ca', caFile) }, tlsServerName: true }),
    ...(sasl && { sasl }),
  }
  return { library: kafka, options }
}

/** Does not connect. While idle, its connections do not keep the process alive. */
export async function kafkaClient(settings: KafkaSettings): Promise<KafkaClient> {
  const { library, options } = await loadKafka(settings)
  const client = {
    admin: new library.Admin(options),
    consumer: new library.Consumer({ ...options, groupId: 'readback' }),
  }
  for (const one of [client.admin, client.consumer] as Admin[])
    one.on('client:broker:connect', ({ connection }) => connection.socket.unref())
  return client
}

const SNAPPY_STREAM = { magic: Buffer.from('\x82SNAPPY\0', 'latin1'), headerBytes: 16 }
let areCodecsComplete = false

/** The client reads neither the framed Snappy that Java's producers write, nor zstd on Node 20. */
function completeCodecs({ snappy, zstd }: typeof compressionsAlgorithms): void {
  if (areCodecsComplete) return
  areCodecsComplete = true
  type Data = Parameters<typeof snappy.decompressSync>[0]
  const bytesOf = (data: Data): Buffer => (Buffer.isBuffer(data) ? data : data.buffer)
  const unpack = snappy.decompressSync.bind(snappy)
  const unpackFrames = (data: Data): Buffer => {
    const [bytes, blocks] = [bytesOf(data), [] as Buffer[]]
    if (!bytes.subarray(0, SNAPPY_STREAM.magic.length).equals(SNAPPY_STREAM.magic)) return unpack(bytes)
    for (let at = SNAPPY_STREAM.headerBytes; at < bytes.length; at += 4 + bytes.readUInt32BE(at))
      blocks.push(Buffer.from(unpack(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at)))))
    return Buffer.concat(blocks)
  }
  Object.assign(snappy, { decompressSync: unpackFrames })
  if (!zstd.available)
    Object.assign(zstd, { decompressSync: (data: Data) => Buffer.from(decompress(bytesOf(data))) })
}

/** The client wraps a cause in several layers of errors. */
export function codesIn(error: unknown): string[] {
  if (!(error instanceof Error)) return []
  const { code, apiId, errors = [] } = error as { code?: string; apiId?: string; errors?: unknown[] }
  return [apiId ?? code ?? [], ...[error.cause, ...errors].map(codesIn)].flat()
}

/** It gives the innermost code, and none of the client's own text. */
export function kafkaFailure(error: unknown): UnreadableError {
  if (error instanceof UnreadableError && error.why.code !== 'no-answer') return error
  const codes = codesIn(error)
  const isRefused = codes.some((code) => /AUTH|SASL/.test(code))
  const what = isRefused ? 'Kafka refused the account' : 'Kafka could not be read'
  const detail = codes.at(-1) ?? (error instanceof UnreadableError ? 'no answer' : 'unknown cause')
  return new UnreadableError({ code: isRefused ? 'no-right' : 'outage', reason: `${what} (${detail})` })
}
