import { yieldToEventLoop } from './yield-to-event-loop.js'
import type { Spill } from './spill.js'

export interface UnpairedRow {
  /** Equal for two snapshots of one row. For a row with no usable key, it is its content. */
  readonly identity: string
  /** Equal when the row did not move. */
  readonly content: string
  readonly line: string
}

/** The lines of a row that moved. One is absent if it was added or removed. */
export interface Pair {
  readonly before?: string
  readonly after?: string
}

const SETUP = `
  CREATE TABLE IF NOT EXISTS pairs (
    identity TEXT, content TEXT, net INTEGER, line TEXT, PRIMARY KEY (identity, content)) WITHOUT ROWID;
  DELETE FROM pairs`
// Rows with equal content can have different lines, so the line is taken from the side that has more such rows.
const COUNT = `
  INSERT INTO pairs VALUES (?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET net = net + excluded.net, line = iif(net = 0, excluded.line, line)`
const SURPLUS = 'SELECT identity, net, line FROM pairs WHERE net <> 0 ORDER BY identity, content'

const HELD_CHARS = 2 * 1024 * 1024

type Lines = AsyncGenerator<readonly string[]>

/**
 * Most rows of a chunk that differs did not move. This drops those among the first lines of `after` from both sides,
 * unparsed. The side `before` must be read first.
 */
export async function withoutEqualLines(before: Lines, after: Lines): Promise<[before: Lines, after: Lines]> {
  const held = new Map<string, number>()
  for (let chars = 0; chars < HELD_CHARS; ) {
    const batch = await after.next()
    if (batch.done) break
    for (const line of batch.value) {
      held.set(line, (held.get(line) ?? 0) + 1)
      chars += line.length + 32
    }
  }
  const cancels = (line: string): boolean => {
    const count = held.get(line) ?? 0
    if (count > 0) held.set(line, count - 1)
    return count > 0
  }
  async function* gone(): Lines {
    for await (const lines of before) yield lines.filter((line) => !cancels(line))
  }
  async function* come(): Lines {
    for (const [line, count] of held) if (count > 0) yield Array<string>(count).fill(line)
    yield* after
  }
  return [gone(), come()]
}

/** Cancels equal rows one for one and pairs the rest by identity, on disk. Input order does not matter. */
export async function* pairRows(
  spill: Spill,
  before: AsyncIterable<readonly UnpairedRow[]>,
  after: AsyncIterable<readonly UnpairedRow[]>,
): AsyncGenerator<Pair> {
  spill.db.exec(SETUP)
  await count(spill, before, -1)
  await count(spill, after, 1)
  let waiting: { identity: string; net: number; line: string } | undefined
  for (const found of spill.statement(SURPLUS).iterate()) {
    const row = found as NonNullable<typeof waiting>
    for (let left = Math.abs(row.net); left > 0; left--) {
      if (waiting?.identity === row.identity && waiting.net * row.net < 0) {
        // Spreading two sides into one would leave garbage in the old heap for each pair.
        yield row.net > 0
          ? { before: waiting.line, after: row.line }
          : { before: row.line, after: waiting.line }
        waiting = undefined
      } else {
        if (waiting) yield sideOf(waiting)
        waiting = row
      }
      await yieldToEventLoop()
    }
  }
  if (waiting) yield sideOf(waiting)
}

async function count(
  spill: Spill,
  batches: AsyncIterable<readonly UnpairedRow[]>,
  side: number,
): Promise<void> {
  const statement = spill.statement(COUNT)
  for await (const batch of batches) {
    for (const { identity, content, line } of batch) statement.run(identity, content, side, line)
    await yieldToEventLoop()
  }
}

function sideOf({ net, line }: { net: number; line: string }): Pair {
  return net < 0 ? { before: line } : { after: line }
}
