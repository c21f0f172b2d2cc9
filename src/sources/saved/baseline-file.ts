import { createHash } from 'node:crypto'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { openStream } from '../../files/open-stream.js'
import { unreadableFile } from '../../files/read-text.js'
import { PRIVATE, writeAtomic } from '../../files/write-atomic.js'
import { InputError } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'
import type { ScannedSnapshot, StoredTable } from '../scan/scanned-snapshot.js'

/*
 * A baseline is one JSON document, laid out to be streamed. Its first line holds the header and opens
 * `state.entries`. Each later line is one entry: an object that says what follows, or an array that is a
 * row. The last line closes the document with a checksum of all the others.
 */

export const SCHEMA_VERSION = 'openadapt.effect-baseline/v1'
const LAYOUT = 'readback.baseline-state/v1'
const OPENING = `,"state":{"layout":"${LAYOUT}","entries":[`
export const CAPTURE_AGAIN = 'Capture a new baseline with --capture-baseline before the write.'

export interface Header {
  readonly schema_version: string
  readonly execution_id: string
  readonly baseline_read_at: string
  readonly verifier_identity: string
  readonly salt: string
}

export type BaselineEntry =
  | { readonly kind: 'binding'; readonly binding: string }
  /** Followed by its rows, each in an array of one. */
  | { readonly kind: 'surface'; readonly name: string; readonly gap?: string }
  /** `writers` are the transactions that were open already. */
  | {
      readonly kind: 'database'
      /** The snapshot, under the key that stored baselines have. */
      readonly image: Omit<ScannedSnapshot, 'stored'>
      readonly writers?: readonly string[]
    }
  | ({ readonly kind: 'table'; readonly name: string } & Pick<StoredTable, 'form' | 'rows' | 'digest'>)
  /** Followed by its rows. */
  | { readonly kind: 'chunk'; readonly digest: string }

export function keyed(salt: string, text: string): string {
  return `sha256:${createHash('sha256').update(salt).update(text).digest('hex')}`
}

/** `batches` yields the entries as JSON texts. */
export function writeBaselineFile(
  file: string,
  header: Header,
  batches: AsyncIterable<readonly string[]>,
): Promise<void> {
  async function* pieces(): AsyncGenerator<string> {
    const checksum = createHash('sha256')
    let text = `${JSON.stringify(header).slice(0, -1)}${OPENING}\n`
    for await (const lines of batches) {
      for (const line of lines) text += `${line},\n`
      if (text.length < 1 << 16) continue
      checksum.update(text)
      yield text
      text = ''
    }
    yield `${text}${closing(checksum.update(text).digest('hex'))}\n`
  }
  return writeAtomic(file, pieces(), PRIVATE)
}

function closing(checksum: string): string {
  return `{"kind":"end","sha256":"${checksum}"}]}}`
}

/** Yields the header, then each entry's JSON text. Only a stream that ends without an error is whole. */
export async function* readBaselineFile(file: string): AsyncGenerator<Header | readonly string[]> {
  const checksum = createHash('sha256')
  let [opened, closed] = [false, false]
  for await (const lines of lineBatches(file)) {
    const entries: string[] = []
    for (const line of lines) {
      if (closed) throw damaged(file)
      if (!opened) yield parseHeader(line, file)
      else if (line.endsWith(',')) entries.push(line.slice(0, -1))
      else if (line === closing(checksum.copy().digest('hex'))) closed = true
      else throw damaged(file)
      checksum.update(`${line}\n`)
      opened = true
    }
    yield entries
  }
  if (!closed) throw damaged(file)
}

/** Reads the first line only. Undefined for a file that is no baseline. */
export async function executionIdOf(file: string): Promise<string | undefined> {
  const parts = readBaselineFile(file)
  const first = await parts.next().catch(() => undefined)
  await parts.return(undefined)
  return first && !first.done && 'salt' in first.value ? first.value.execution_id : undefined
}

async function* lineBatches(file: string): AsyncGenerator<string[]> {
  let rest = ''
  let decoder: InstanceType<typeof TextDecoder> | undefined
  try {
    for await (const bytes of openStream(file) as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8')
      // JSON holds no raw CR, so that any is from a copy made on Windows.
      const text = decoder.decode(bytes, { stream: true }).replaceAll('\r', '')
      const [first = '', ...lines] = text.split('\n')
      rest += first
      if (lines.length === 0) continue
      const whole = [rest, ...lines]
      rest = whole.pop() ?? ''
      yield whole
    }
  } catch (error) {
    throw unreadableFile(file, 'baseline', error)
  }
  if (rest !== '') yield [rest]
}

function parseHeader(line: string, file: string): Header {
  const versions = [/"schema_version":\s*"([\w./-]{1,80})"/, /"layout":"([\w./-]{1,80})"/]
  const unknown = versions
    .map((pattern) => pattern.exec(line)?.[1])
    .find((version) => version !== undefined && version !== SCHEMA_VERSION && version !== LAYOUT)
  if (unknown !== undefined) {
    throw new InputError(
      'baseline-version',
      `the baseline has the unknown version ${unknown}`,
      CAPTURE_AGAIN,
      { file },
    )
  }
  const header = orNothing(() => JSON.parse(`${line.slice(0, -OPENING.length)}}`) as Header)
  if (!line.endsWith(OPENING) || !header) throw damaged(file)
  return header
}

export function damaged(file: string): InputError {
  const problem = 'the baseline is damaged, cut short or edited, or readback did not write it'
  return new InputError('baseline-damaged', problem, CAPTURE_AGAIN, { file })
}
