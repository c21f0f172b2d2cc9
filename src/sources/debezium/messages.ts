import { isJsonObject, parseExactJson, toValue } from '../../model/json.js'
import { cell, textOf } from '../../model/value.js'

/** A row as Kafka Connect's JSON converter writes it, with each number exact. */
export type FeedRow = Readonly<Record<string, unknown>>

/** A change to one row, or a message of the app's in PostgreSQL's log. */
export interface FeedEvent {
  /** The connector's `topic.prefix`. */
  readonly connector: string
  /** `c`, `u` and `d` write a row, `r` is a row of a snapshot, `t` truncates, and `m` is a message. */
  readonly op: string
  /** PostgreSQL's schema, or MySQL's database. */
  readonly schema: string
  readonly table: string
  readonly before: FeedRow | undefined
  readonly after: FeedRow | undefined
  /** Absent unless the connector provides transaction metadata. `order` counts from 1. */
  readonly transaction: { readonly id: string; readonly order: number } | undefined
  /** Where it starts in the binlog. */
  readonly position: { readonly file: string; readonly offset: number } | undefined
  /** The statement or the message, which may hold a trace id. */
  readonly text: string
}

export interface TransactionEnd {
  readonly id: string
  readonly count: number
}

/** Undefined for a message that is no change event. Throws for one that is not JSON. */
export function parseEvent(value: Buffer): FeedEvent | undefined {
  const payload = payloadOf(value)
  const [source, transaction] = [part(payload, 'source'), part(payload, 'transaction')]
  if (!source || !text(payload, 'op')) return undefined
  const file = text(source, 'file')
  return {
    connector: text(source, 'name'),
    op: text(payload, 'op'),
    schema: text(source, 'schema') || text(source, 'db'),
    table: text(source, 'table'),
    before: part(payload, 'before'),
    after: part(payload, 'after'),
    transaction: transaction && {
      id: text(transaction, 'id'),
      order: Number(text(transaction, 'total_order')),
    },
    position: file ? { file, offset: Number(text(source, 'pos')) } : undefined,
    text:
      text(source, 'query') || Buffer.from(text(part(payload, 'message'), 'content'), 'base64').toString(),
  }
}

/** Undefined for any other message of the transaction topic. Throws for one that is not JSON. */
export function parseEnd(value: Buffer): TransactionEnd | undefined {
  const payload = payloadOf(value)
  if (text(payload, 'status') !== 'END') return undefined
  return { id: text(payload, 'id'), count: Number(text(payload, 'event_count')) }
}

/** With `schemas.enable`, the converter wraps each message. */
function payloadOf(value: Buffer): FeedRow | undefined {
  const data = parseExactJson(value.toString())
  if (!isJsonObject(data)) return undefined
  return Object.hasOwn(data, 'schema') && Object.hasOwn(data, 'payload') ? part(data, 'payload') : data
}

function part(data: FeedRow | undefined, name: string): FeedRow | undefined {
  const found = cell(data, name)
  return isJsonObject(found) ? found : undefined
}

function text(data: FeedRow | undefined, name: string): string {
  const value = toValue(cell(data, name))
  return value === null ? '' : textOf(value)
}
