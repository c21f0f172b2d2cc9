import type { RowChange } from '../../model/observation.js'
import { cell, type Row, type Value } from '../../model/value.js'
import { columnNames, rowMaker } from '../scan/row-line.js'
import { append, identifier, netSteps, type RowStep } from '../transactions/net-steps.js'
import type { LoggedTransaction } from '../transactions/with-transactions.js'
import { type Relation, sqlName } from './catalog.js'
import type { DecodedCommit } from './commits.js'
import type { EarlierRows } from './earlier-rows.js'
import type { Schema } from './held-snapshots.js'
import { type LoggedChange, parseTuples, type Tuple } from './log-line.js'
import { loggedDecoder } from './values.js'
import { formatLsn } from './xids.js'

/** Gives each commit its whole rows: new values from the log, and old ones from the last write or the snapshot. */
export function replayCommits(
  commits: readonly DecodedCommit[],
  schema: Schema,
  earlier: EarlierRows,
): LoggedTransaction[] {
  const relations = new Map(
    schema.relations
      // The log says nothing of who wrote a table with an unlogged part.
      .filter(({ stores }) => stores.every(({ logged }) => logged))
      .flatMap((relation) => relation.stores.map((store) => [sqlName(store), relation] as const)),
  )
  const replays = new Map<Relation, TableReplay>()
  const replayOf = (relation: Relation): TableReplay => {
    const replay = replays.get(relation) ?? new TableReplay(relation, earlier.of(relation.table.name))
    replays.set(relation, replay)
    return replay
  }
  return commits.map(({ lsn, stores, changes, tags }) => {
    const tables = new Map<string, RowChange[] | 'unknown'>()
    for (const store of stores?.keys() ?? []) {
      const relation = relations.get(store)
      if (relation) tables.set(relation.table.name, 'unknown')
    }
    const steps = new Map<Relation, (RowStep | undefined)[]>()
    for (const change of changes ?? []) {
      const relation = relations.get(change.store)
      // The stream is in the database's own encoding.
      const isLegible = schema.isUtf8 || !/\P{ASCII}/u.test(change.line)
      if (relation) append(steps, relation, isLegible ? replayOf(relation).apply(change) : undefined)
    }
    for (const [{ table }, own] of steps)
      if (own.every((step) => step !== undefined)) tables.set(table.name, netSteps(table, own))
    return { id: formatLsn(lsn), tables, tags }
  })
}

/** The rows of one table, as the changes so far have left them. */
class TableReplay {
  readonly #relation: Relation
  readonly #rows: Map<string, Row>
  readonly #identityOf: (row: Row) => string
  readonly #toRow: (values: readonly Value[]) => Row
  readonly #columns: readonly { name: string; decode: (text: string) => Value }[]
  readonly #logsKeys: boolean

  constructor(relation: Relation, earlier: readonly Row[]) {
    this.#relation = relation
    this.#identityOf = identifier(relation.table)
    this.#rows = new Map(earlier.map((row) => [this.#identityOf(row), row]))
    this.#toRow = rowMaker(columnNames(relation.table))
    this.#columns = relation.columns.map(({ name, base }) => ({ name, decode: loggedDecoder(Number(base)) }))
    this.#logsKeys = relation.stores.every(({ logsKey }) => logsKey)
  }

  /** Undefined if the row's exact values cannot be told. */
  apply({ kind, line, offset }: LoggedChange): RowStep | undefined {
    const tuples = parseTuples(line, offset) ?? []
    const [old, now] = [tuples[0], tuples.at(-1)]
    if (!old || !now) return undefined
    const before = kind === 'INSERT' ? undefined : this.#found(old, kind === 'DELETE' || old !== now)
    if (kind !== 'INSERT' && !before) return undefined
    if (before) this.#rows.delete(this.#identityOf(before))
    if (kind === 'DELETE') return { before }
    const after = this.#whole(now, before)
    if (after) this.#rows.set(this.#identityOf(after), after)
    return after && { before, after }
  }

  /** An old tuple holds the key alone, or under REPLICA IDENTITY FULL every value but NULLs. */
  #found(tuple: Tuple, isOld: boolean): Row | undefined {
    if (!this.#logsKeys) return undefined
    const { key } = this.#relation.table
    const row = this.#whole(tuple, this.#toRow([]))
    const isWhole = isOld && [...tuple.keys()].some((column) => !key.includes(column))
    return isWhole ? row : row && this.#rows.get(this.#identityOf(row))
  }

  /** `rest` supplies the values that the tuple leaves out, such as unchanged TOAST. */
  #whole(tuple: Tuple, rest: Row | undefined): Row | undefined {
    const values = this.#columns.map(({ name, decode }) => {
      const text = tuple.get(name)
      return text === undefined ? cell(rest, name) : text === null ? null : decode(text)
    })
    return values.every((value) => value !== undefined) ? this.#toRow(values) : undefined
  }
}
