import { constants } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { InputError, messageOf } from '../model/errors.js'
import { logAt } from './find-log.js'
import { Join } from './join.js'
import { isGzip } from './log-bytes.js'
import { type RowVisitor, readRows } from './read-rows.js'
import { type LogRow, NATIVE_DECISION, OWN_LINK } from './vocabulary.js'

/** All that a reviewer is told. The verdict is left out, as it would lead them. */
export interface UnreviewedWrite {
  readonly requestId: string
  readonly time: string | null
  readonly kind: string | null
  readonly actor: string | null
  readonly method: string | null
  readonly path: string | null
}

export interface Review {
  /** Oldest first: the writes that have a result and no decision. An earlier decision would be quarantined. */
  readonly pending: readonly UnreviewedWrite[]
  /** Appends the person's answer, and returns once it is on disk. */
  decide(write: UnreviewedWrite, resolution: 'approved' | 'denied'): Promise<void>
}

/** Opens the output folder of `shadow`, which may still be running. */
export async function openReview(folder: string, signal?: AbortSignal): Promise<Review> {
  const file = logAt(folder)
  const join = new Join()
  const writes = new Map<number, UnreviewedWrite>()
  const visit: RowVisitor = (row, requestId, role) => {
    join.add(row, requestId, role)
    if (role !== 'enrollment' || row.link !== OWN_LINK) return
    const index = join.ids.number(requestId)
    if (!writes.has(index)) writes.set(index, describe(row, requestId))
  }
  await readRows(file, 'review log', visit, signal)
  if (join.judges.pi && !join.judges.own) {
    const hint = "pi records people's decisions itself. Run readback analyze-shadow on it."
    throw new InputError('not-a-shadow-log', 'readback shadow did not write this log', hint, { file })
  }
  const pending = [...writes]
    .filter(([index]) => join.outcome(index) === 'missingDecision')
    .map(([, write]) => write)
  // Nobody should check a record only to learn that their answer cannot be kept.
  if (pending.length > 0) await withLog(file, (log) => refuseEncoded(log, file))
  return {
    pending,
    decide: ({ requestId }, resolution) =>
      withLog(file, (log) =>
        append(log, {
          timestamp: new Date().toISOString(),
          extension: OWN_LINK,
          stream: 'review',
          event: NATIVE_DECISION,
          schemaVersion: 1,
          requestId,
          resolution,
        }),
      ),
  }
}

function describe({ timestamp, kind, actor, method, path }: LogRow, requestId: string): UnreviewedWrite {
  const text = (value: unknown): string | null => (typeof value === 'string' ? value : null)
  return {
    requestId,
    time: text(timestamp),
    kind: text(kind),
    actor: text(actor),
    method: text(method),
    path: text(path),
  }
}

async function withLog(file: string, use: (log: FileHandle) => Promise<void>): Promise<void> {
  try {
    const log = await open(file, constants.O_RDWR | constants.O_APPEND)
    await use(log).finally(() => log.close())
  } catch (error) {
    if (error instanceof InputError) throw error
    const hint = 'Make it writable, or free some space, and review again. Earlier answers are kept.'
    throw new InputError('file-unwritable', `cannot append to it: ${messageOf(error)}`, hint, { file })
  }
}

async function refuseEncoded(log: FileHandle, file: string): Promise<void> {
  const { buffer: head } = await log.read(Buffer.alloc(2), 0, 2, 0)
  if (!isGzip(head) && !getBOMEncoding(head)?.startsWith('utf-16')) return
  const problem = `cannot append to a log that is ${isGzip(head) ? 'gzipped' : 'UTF-16'}`
  throw new InputError('file-encoding', problem, 'Save it as plain UTF-8 first.', { file })
}

async function append(log: FileHandle, row: LogRow): Promise<void> {
  const { size } = await log.stat()
  const { buffer: last } = await log.read(Buffer.from('\n'), 0, 1, Math.max(0, size - 1))
  // A torn last line must not swallow the answer.
  await log.appendFile(`${last.toString() === '\n' ? '' : '\n'}${JSON.stringify(row)}\n`)
  await log.datasync()
}
