import { createHash } from 'node:crypto'
import { stat } from 'node:fs/promises'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { openStream } from '../../files/open-stream.js'
import { unreadableFile } from '../../files/read-text.js'
import { PRIVATE, removeOutput, writeAtomic } from '../../files/write-atomic.js'
import { InputError } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'
import type { ScannedSnapshot } from '../scan/scanned-snapshot.js'
import type { StoredTable } from '../scan/stored-table.js'
import type { Bookmark } from '../source.js'

/*
 * A baseline is one JSON document, laid out to be streamed. Its first line holds the header and opens
 * `state.entries`. Each later line is one entry: an object that says what follows, an array that is a
 * row, or a string that is a pack of rows. The last line closes the document with a checksum of all the others.
 */

export const SCHEMA_VERSION = 'openadapt.effect-baseline/v1'
const LAYOUT = 'readback.baseline-state/v3'
/** The first had no packs, and the second no bookmark. */
const LAYOUTS = ['readback.baseline-state/v1', 'readback.baseline-state/v2', LAYOUT]
const PIECE_BYTES = 1 << 20
const [LF, CR, QUOTE, COMMA] = [0x0a, 0x0d, 0x22, 0x2c]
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
  /** Followed by its rows, each in an array of one. Without `whole`, a FHIR resource has only its `field_paths`. */
  | { readonly kind: 'surface'; readonly name: string; readonly gap?: string; readonly whole?: true }
  /** `writers` are the transactions that were open already. */
  | {
      readonly kind: 'database'
      /** The snapshot, under the key that stored baselines have. */
      readonly image: Omit<ScannedSnapshot, 'stored'>
      readonly writers?: readonly string[]
      readonly bookmark?: Bookmark | undefined
    }
  | ({ readonly kind: 'table'; readonly name: string } & Pick<
      StoredTable,
      'form' | 'rows' | 'digest' | 'cells'
    >)
  /** Followed by its rows. */
  | { readonly kind: 'chunk'; readonly digest: string }

export function keyed(salt: string, text: string): string {
  return `sha256:${createHash('sha256').update(salt).update(text).digest('hex')}`
}

export function packLine(digest: string, pack: Buffer): string {
  return `"${digest} ${pack.toString('base64')}"`
}

export function packIn(line: string): [digest: string, pack: Buffer] {
  const space = line.indexOf(' ')
  return [line.slice(1, space), Buffer.from(line.slice(space + 1, -1), 'base64')]
}

function opening(layout: string): string {
  return `,"state":{"layout":"${layout}","entries":[`
}

/** `batches` yields the entries as JSON texts. */
export function writeBaselineFile(
  file: string,
  header: Header,
  batches: AsyncIterable<readonly string[]>,
): Promise<void> {
  async function* pieces(): AsyncGenerator<string | Buffer> {
    const checksum = createHash('sha256')
    const summed = (bytes: Buffer): Buffer => (checksum.update(bytes), bytes)
    // Each piece is written before the next is made, so one buffer serves for all.
    const buffer = Buffer.allocUnsafe(PIECE_BYTES)
    let used = 0
    yield summed(Buffer.from(`${JSON.stringify(header).slice(0, -1)}${opening(LAYOUT)}\n`))
    for await (const lines of batches) {
      for (const line of lines) {
        const most = 3 * line.length + 2
        if (used + most > PIECE_BYTES) {
          yield summed(buffer.subarray(0, used))
          used = 0
        }
        if (most > PIECE_BYTES) yield summed(Buffer.from(`${line},\n`))
        else {
          used += buffer.write(line, used, line.startsWith('"') ? 'latin1' : 'utf8')
          used += buffer.write(',\n', used)
        }
      }
    }
    yield summed(buffer.subarray(0, used))
    yield `${closing(checksum.digest('hex'))}\n`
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
    for (const bytes of lines) {
      if (closed) throw damaged(file)
      if (!opened) yield parseHeader(bytes.toString(), file)
      // Base64 is quicker to read as single bytes.
      else if (bytes.at(-1) === COMMA)
        entries.push(bytes.toString(bytes[0] === QUOTE ? 'latin1' : 'utf8', 0, bytes.length - 1))
      else if (bytes.toString() === closing(checksum.copy().digest('hex'))) closed = true
      else throw damaged(file)
      checksum.update(bytes).update('\n')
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

/** Removes an earlier baseline, or an empty file such as `mktemp` makes. Any other was named by mistake. */
export async function removeBaseline(file: string): Promise<void> {
  const stats = await stat(file).catch(() => undefined)
  if (stats?.isFile() && stats.size > 0 && (await executionIdOf(file)) === undefined) {
    const hint = 'Give --capture-baseline another name, or remove the file if it is of no use.'
    throw new InputError('file-exists', 'it exists already, and is no baseline', hint, { file })
  }
  await removeOutput(file)
}

/** The lines in UTF-8, whatever the file was saved as. */
async function* lineBatches(file: string): AsyncGenerator<Buffer[]> {
  let rest: Buffer[] = []
  let decoder: InstanceType<typeof TextDecoder> | null | undefined
  try {
    for await (const read of openStream(file) as AsyncIterable<Buffer>) {
      if (decoder === undefined) {
        const encoding = getBOMEncoding(read)
        decoder = encoding ? new TextDecoder(encoding) : null
      }
      let bytes = decoder ? Buffer.from(decoder.decode(read, { stream: true })) : read
      // JSON holds no raw CR, so that any is from a copy made on Windows.
      if (bytes.includes(CR)) bytes = Buffer.from(bytes.toString('latin1').replaceAll('\r', ''), 'latin1')
      const lines: Buffer[] = []
      let start = 0
      for (let end = bytes.indexOf(LF); end >= 0; end = bytes.indexOf(LF, start)) {
        const last = bytes.subarray(start, end)
        lines.push(rest.length > 0 ? Buffer.concat([...rest, last]) : last)
        rest = []
        start = end + 1
      }
      if (start < bytes.length) rest.push(bytes.subarray(start))
      if (lines.length > 0) yield lines
    }
  } catch (error) {
    throw unreadableFile(file, 'baseline', error)
  }
  if (rest.length > 0) yield [Buffer.concat(rest)]
}

function parseHeader(line: string, file: string): Header {
  const versions = [/"schema_version":\s*"([\w./-]{1,80})"/, /"layout":"([\w./-]{1,80})"/]
  const unknown = versions
    .map((pattern) => pattern.exec(line)?.[1])
    .find((version) => version !== undefined && version !== SCHEMA_VERSION && !LAYOUTS.includes(version))
  if (unknown !== undefined) {
    throw new InputError(
      'baseline-version',
      `the baseline has the unknown version ${unknown}`,
      CAPTURE_AGAIN,
      { file },
    )
  }
  const end = LAYOUTS.map(opening).find((one) => line.endsWith(one))
  const header = end && orNothing(() => JSON.parse(`${line.slice(0, -end.length)}}`) as Header)
  if (!header) throw damaged(file)
  return header
}

export function damaged(file: string): InputError {
  const problem = 'the baseline is damaged, cut short or edited, or readback did not write it'
  return new InputError('baseline-damaged', problem, CAPTURE_AGAIN, { file })
}
