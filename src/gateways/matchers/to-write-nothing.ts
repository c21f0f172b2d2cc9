import { setTimeout as sleep } from 'node:timers/promises'
import { InputError, messageOf } from '../../model/errors.js'
import { diffText } from '../../monitor/diff-text.js'
import { printable } from '../../render/terminal.js'
import { connect, type DatabaseConnection } from '../../monitor/connect.js'
import {
  type Action,
  type MatcherAnswer,
  type MatcherContext,
  type MatcherResult,
  matcherResult,
  requireAction,
  requireOptions,
} from './answer.js'
import { withinTest } from './within-test.js'

export interface WriteNothingOptions {
  /** How long to keep watching after the action, by default 1: a click returns before its request lands. */
  readonly settleS?: number
  /** Tables whose id counter may move with no row added, as it does when an insert is rolled back. */
  readonly ignoreCounters?: readonly string[]
}

/** `database` is a URL, the path of a SQLite file, or a connection, which is left open. */
export type ToWriteNothingArguments = [database: DatabaseConnection | string, options?: WriteNothingOptions]

const MAX_SETTLE_S = 3600
const COUNTER_NOTE =
  'A row was added and removed again, or an insert was undone. To allow it, list the table in ignoreCounters.'

/** Passes if no row, definition or id counter of the database moves. */
export function toWriteNothing(
  this: MatcherContext,
  action: Action,
  ...[database, options = {}]: ToWriteNothingArguments
): Promise<MatcherResult> {
  return withinTest(this.test, action, (act, signal) =>
    matcherResult(this, 'write nothing', answer(act, database, options, signal)),
  )
}

async function answer(
  action: Action,
  database: DatabaseConnection | string,
  options: WriteNothingOptions,
  signal: AbortSignal,
): Promise<MatcherAnswer> {
  requireAction(action)
  requireOptions(options, ['settleS', 'ignoreCounters'])
  if (!database) throw new InputError('usage', 'no database is given', 'Pass a URL, or a connection.')
  if (typeof database !== 'string') return watch(action, database, options, signal)
  const connection = await connect(database)
  try {
    return await watch(action, connection, options, signal)
  } finally {
    await connection.close()
  }
}

async function watch(
  action: Action,
  connection: DatabaseConnection,
  { settleS = 1, ignoreCounters = [] }: WriteNothingOptions,
  signal: AbortSignal,
): Promise<MatcherAnswer> {
  if (!(settleS >= 0 && settleS <= MAX_SETTLE_S))
    throw new InputError('usage', 'settleS is out of range', `Give 0 to ${MAX_SETTLE_S} seconds.`)
  let threw: string | undefined
  const diff = await connection.diff(async () => {
    try {
      await action()
    } catch (error) {
      threw = `The action threw (${printable(messageOf(error))}).`
    }
    await sleep(1000 * settleS, undefined, { signal })
  })
  const counters = diff.counters.filter(({ table }) => !ignoreCounters.includes(table))
  const text = diffText({ ...diff, counters })
  if (threw) return { holds: undefined, text: `${threw}\n\n${text}` }
  if (diff.gaps.length > 0) return { holds: undefined, text }
  if (diff.changes.length + diff.structure.length > 0) return { holds: false, text }
  return counters.length > 0
    ? { holds: undefined, text: `${text}\n${COUNTER_NOTE}\n` }
    : { holds: true, text }
}
