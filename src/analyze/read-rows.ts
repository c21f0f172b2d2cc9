import { InputError } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'
import type { UnreadableLine } from './analysis-format.js'
import { logBytes } from './log-bytes.js'
import { LINE_LIMIT_MIB } from './long-line.js'
import { readLines } from './read-lines.js'
import { auditRoleOf, isReviewRow, type LogRow, type Role, roleOf } from './vocabulary.js'

const LOCATED = 20
/** A file that opens with so many lines of anything else is not read to its end, which may never come. */
const MAX_LINES_BEFORE_EVENT = 100_000
const ROW_OPENING = '{"timestamp":"'

export interface Unreadable {
  count: number
  readonly first: UnreadableLine[]
  /** The file has no line at all. */
  readonly isEmpty?: boolean
}

/** Called for each readable row that names a request. */
export type RowVisitor = (row: LogRow, requestId: string, role: Role | undefined) => void

/** Streams a log's rows. A file that has lines, but none of a review log, is refused. */
export async function readRows(
  file: string,
  what: 'review log' | 'audit log',
  visit: RowVisitor,
  signal?: AbortSignal,
): Promise<Unreadable> {
  const role = what === 'audit log' ? auditRoleOf : roleOf
  const unreadable: Unreadable = { count: 0, first: [] }
  let line = 0
  let filled = 0
  let recognized = false
  const refuse = (reason: string): void => {
    if (++unreadable.count <= LOCATED) unreadable.first.push({ file, line, reason })
  }
  await readLines(file, logBytes(file, what, signal), (raw, ended) => {
    const text = ++line === 1 ? raw?.replace(/^\uFEFF/, '') : raw
    if (text !== undefined && !text.startsWith('{') && text.trim() === '') return
    if (++filled > MAX_LINES_BEFORE_EVENT && !recognized)
      throw noLog(file, what, `first ${MAX_LINES_BEFORE_EVENT} lines`)
    if (text === undefined) return refuse(`more than ${LINE_LIMIT_MIB} MiB of JSON structure`)
    const row: unknown = orNothing(() => JSON.parse(text))
    if (row === undefined) {
      if (filled === 1 && text.includes('}\r{')) {
        throw new InputError('file-encoding', 'its lines end in CR alone', 'Save it with LF or CRLF.', {
          file,
        })
      }
      // The writer may have died in its very first line.
      recognized ||= filled === 1 && !ended && text.lastIndexOf(ROW_OPENING) === 0
      return refuse(ended ? 'not JSON' : 'not JSON (a torn last line)')
    }
    if (!isRow(row)) return refuse('not an object with an event')
    recognized ||= isReviewRow(row)
    const part = role(row)
    if (typeof row.requestId === 'string' && row.requestId !== '') visit(row, row.requestId, part)
    else if (part) refuse(`${row.event} has no requestId`)
  })
  if (filled === 0 || recognized) return { ...unreadable, isEmpty: filled === 0 }
  throw noLog(file, what, 'lines')
}

function noLog(file: string, what: string, lines: string): InputError {
  const hint =
    what === 'audit log'
      ? "Give the judge's logs/audit.jsonl."
      : "Give pi-permission-system's review log, or the output folder of readback shadow."
  const problem = `this is no ${what}: none of its ${lines} is a JSON object with a review event`
  return new InputError('not-a-review-log', problem, hint, { file })
}

function isRow(data: unknown): data is LogRow {
  return typeof (data as Partial<LogRow> | null)?.event === 'string'
}
