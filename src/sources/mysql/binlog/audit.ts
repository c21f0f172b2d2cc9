import { groupBy } from '../../../model/collections.js'
import { UnreadableError } from '../../../model/errors.js'
import { inGroups } from '../../server/catalog-parts.js'
import type { MysqlCatalog } from '../catalog.js'
import type { MysqlConnection } from '../connection.js'
import { indexesOf } from '../definitions.js'
import type { MysqlTable } from '../tables.js'
import { type Balance, type Excess, nextBalance, openingBalance, withCarried } from './balance.js'
import type { Footprint } from './footprint.js'
import { among } from './keys.js'
import { type Mark, readLogEnd } from './mark.js'
import { isSame } from './position.js'
import { type ServerActivity, readStamps, readActivity } from './server-activity.js'

// Finds what moved without a trace in the log, as it does for a session with sql_log_bin off.
//
// The server counts every row that it writes. Where the counts equal the log's, the log is whole, and no row is
// read. Otherwise each table that was written lately is summed up in both snapshots, but for the rows that the
// log names. A rollback, an upsert or a transaction in flight upsets the counts too, and costs only those sums.

/** How much of a table is read to tell whether the log missed a change to it. */
type Probe = 'opens' | 'count' | 'sum'

interface Question {
  readonly relation: MysqlTable
  readonly probe: Probe
  readonly query: string
}

/** Adds to the footprint what the log missed since the earlier snapshot. */
export type Completion = (
  footprint: Footprint,
  earlier: MysqlConnection,
  skip: ReadonlySet<string>,
) => Promise<void>

const TABLES_PER_TRIP = 8

export class Audit {
  /** The latest snapshot was probed. With its binlog on, MariaDB keeps such a table locked until the snapshot ends. */
  holdsLocks = false
  #balance: Balance
  /** What the latest snapshot has yet to be asked, with the answers of the one before. */
  #deferred: ReadonlyMap<Question, string> = new Map()

  private constructor(balance: Balance) {
    this.#balance = balance
  }

  static async open(mark: Mark, catalog: MysqlCatalog): Promise<Audit> {
    const activity = await readActivity(mark.connection, catalog)
    const end = await readLogEnd(mark)
    return new Audit(openingBalance(activity, end, isSame(end, mark.bounds?.from)))
  }

  get statements(): number {
    return this.#balance.activity.statements
  }

  /**
   * Reads the server's counts at a later snapshot, which need not wait until the log has been read. With `defers`, that
   * snapshot is probed only as it ends, and so locks nothing until then.
   */
  async at({ connection: later, bounds }: Mark, catalog: MysqlCatalog, defers: boolean): Promise<Completion> {
    const after = await readActivity(later, catalog)
    return async (footprint, earlier, skip) => {
      const balance = nextBalance(this.#balance, after, bounds?.to, footprint)
      const questions = this.#questionsFor(footprint, catalog, balance, skip)
      await this.#askDeferred(footprint, earlier)
      await this.#ask(questions, footprint, earlier, defers ? undefined : later)
      this.#balance = balance
    }
  }

  /** Also notes in the footprint what the counts and times show by themselves. */
  #questionsFor(
    footprint: Footprint,
    catalog: MysqlCatalog,
    { activity: after, excess: own }: Balance,
    skip: ReadonlySet<string>,
  ): Question[] {
    const before = this.#balance.activity
    const excess = withCarried(own, this.#balance.excess)
    footprint.catalogMoved ||= excess.statements
    const mayBeSwapped = !catalog.isMariaDb && own.statements && before.renames !== after.renames
    for (const name of mayBeSwapped ? twinsIn(catalog, after) : []) footprint.discarded.add(name)
    const questions: Question[] = []
    for (const relation of catalog.relations) {
      const { name } = relation.table
      if (skip.has(name) || relation.hidden) continue
      const isRedefined = before.stampsOf(relation)?.defined !== after.stampsOf(relation)?.defined
      if (isRedefined) noteRedefinition(footprint, name, excess)
      if (relation.ignoresSnapshots) {
        if (isRedefined || mayBeRewritten(relation, before, after, excess)) footprint.suspects.add(name)
        continue
      }
      if (footprint.touches.get(name)?.doubt) continue
      const probe = probeFor(relation, before, after, excess, isRedefined || footprint.touches.has(name))
      if (probe && (probe !== 'opens' || !isRedefined))
        questions.push({ relation, probe, query: probeQuery(relation, probe, footprint) })
    }
    return questions
  }

  async #ask(
    questions: readonly Question[],
    footprint: Footprint,
    earlier: MysqlConnection,
    later: MysqlConnection | undefined,
  ): Promise<void> {
    const sums = questions.filter(({ probe }) => probe !== 'opens')
    const [was, is] = await Promise.all([answersOf(earlier, questions), later && answersOf(later, sums)])
    for (const one of questions)
      if (!was.has(one) || (is && one.probe !== 'opens' && was.get(one) !== is.get(one)))
        footprint.distrust(one.relation, 'it moved in ways that the binlog does not show')
    this.holdsLocks = is !== undefined && sums.length > 0
    this.#deferred = is ? new Map() : new Map([...was].filter(([{ probe }]) => probe !== 'opens'))
  }

  /** The snapshot that gave the first answers has ended, so a table that differs can no longer be compared. */
  async #askDeferred(footprint: Footprint, connection: MysqlConnection): Promise<void> {
    const is = await answersOf(connection, [...this.#deferred.keys()])
    for (const [one, was] of this.#deferred)
      if (was !== is.get(one)) footprint.unaudited.add(one.relation.table.name)
  }

  /** The tables that were rebuilt or altered since the latest snapshot, whose rows may have been misread. */
  async redefinedSince(connection: MysqlConnection, { relations, schemas }: MysqlCatalog): Promise<string[]> {
    const stampsOf = await readStamps(connection, schemas)
    return relations
      .filter((one) => stampsOf(one)?.defined !== this.#balance.activity.stampsOf(one)?.defined)
      .map(({ table }) => table.name)
  }
}

/** MySQL keeps a table's times when it renames it, so nothing shows that two with one definition have changed places. */
function twinsIn({ relations, definitions }: MysqlCatalog, { stampsOf }: ServerActivity): string[] {
  const alike = groupBy(relations, (one) =>
    JSON.stringify([
      stampsOf(one)?.defined,
      { ...one.table, name: '' },
      indexesOf(one.table.name, definitions),
    ]),
  )
  return [...alike.values()].flatMap((some) => (some.length > 1 ? some.map(({ table }) => table.name) : []))
}

/** OPTIMIZE keeps the rows. Any other statement that the log lacks may have put another table in its place. */
function noteRedefinition(footprint: Footprint, name: string, { statements }: Excess): void {
  footprint.catalogMoved = true
  if (statements && !footprint.rebuilt.has(name)) footprint.discarded.add(name)
  else footprint.rebuilt.add(name)
}

/** `isExplained` says that the log, or a rebuild, accounts for a change in the table's update time. */
function probeFor(
  relation: MysqlTable,
  before: ServerActivity,
  after: ServerActivity,
  excess: Excess,
  isExplained: boolean,
): Probe | undefined {
  const [was, is] = [before.stampsOf(relation)?.written, after.stampsOf(relation)?.written]
  if (was !== is && !isExplained) return 'sum'
  // Update times are in whole seconds, so a second write within one second does not change them.
  const mayHaveMoved = was !== is || isExplained || excess.couldStamp(is ?? 0)
  if (mayHaveMoved && excess.rewrites) return 'sum'
  if (mayHaveMoved && excess.inserts) return 'count'
  // An older snapshot cannot open a table that was truncated.
  return excess.statements ? 'opens' : undefined
}

/** For a table outside snapshots, whose rows are counted at each poll. Only MyISAM keeps its update time current. */
function mayBeRewritten(
  relation: MysqlTable,
  before: ServerActivity,
  after: ServerActivity,
  excess: Excess,
): boolean {
  if (excess.statements) return true
  return relation.storage === 'MyISAM'
    ? probeFor(relation, before, after, excess, false) === 'sum'
    : excess.rewrites
}

/** It gives exactly one row. */
function probeQuery(relation: MysqlTable, probe: Probe, { touches }: Footprint): string {
  const { table, selection, sqlName } = relation
  const keys = touches.get(table.name)?.keys
  const rest = keys?.size ? `WHERE (${among(table.key, keys)}) IS NOT TRUE` : ''
  const cells = selection.map((cell) => `ifnull(crc32(${cell}), '')`).join()
  return {
    opens: `SELECT count(*) * 0 FROM (SELECT 1 FROM ${sqlName} LIMIT 1) one`,
    count: `SELECT count(*) FROM ${sqlName} ${rest}`,
    sum: `SELECT count(*), sum(crc32(concat_ws(',', ${cells}))) FROM ${sqlName} ${rest}`,
  }[probe]
}

/** Asks several in one round trip. A query that fails has no answer. */
async function answersOf(
  connection: MysqlConnection,
  questions: readonly Question[],
  perTrip = TABLES_PER_TRIP,
): Promise<Map<Question, string>> {
  const answers = new Map<Question, string>()
  for (const group of inGroups(questions, perTrip)) {
    try {
      const rows = await connection.text(group.map(({ query }) => query).join(';'))
      for (const [index, one] of group.entries()) answers.set(one, JSON.stringify(rows[index]))
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      if (group.length > 1) for (const answer of await answersOf(connection, group, 1)) answers.set(...answer)
    }
  }
  return answers
}
