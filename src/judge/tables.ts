import { memoized } from '../model/collections.js'
import { rowIdentity } from '../model/merge-periods.js'
import { type KeyedRead, type Observation, readId } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { cell, pick, type Row } from '../model/value.js'
import { type LedgerEntry, entryOf } from './ledger.js'
import type { Store } from './store.js'
import { cannotEvaluate, Indeterminate, Unanswered } from './indeterminate.js'
import { covers, type Span } from './write.js'

/** The database as the observation shows it, shared by all writes. */
export class Tables {
  readonly entries: readonly LedgerEntry[]
  /** The reads that the judge wanted and the observation lacks. */
  readonly unanswered = new Map<string, KeyedRead>()
  readonly #observation: Observation
  readonly #byTable = new Map<string, LedgerEntry[]>()
  readonly #moves = new Map<string, readonly LedgerEntry[]>()
  readonly #schema: ReadonlyMap<string, Table>
  readonly #stores = new Map<string, Store>()

  constructor(observation: Observation) {
    this.#observation = observation
    this.entries = observation.periods.flatMap(({ changes }, at) =>
      changes.map((change) => entryOf(change, at)),
    )
    for (const entry of this.entries) {
      const entries = this.#byTable.get(entry.change.table) ?? []
      this.#byTable.set(entry.change.table, entries)
      entries.push(entry)
    }
    const [first = [], ...later] = new Set(observation.periods.map((period) => period.tables))
    this.#schema = byName(later.length === 0 ? first : first.concat(...later))
  }

  schemaOf(name: string): Table | undefined {
    return this.#schema.get(name)
  }

  entriesOf(name: string): readonly LedgerEntry[] {
    return this.#byTable.get(name) ?? []
  }

  store(name: string): Store {
    const store = this.#stores.get(name) ?? this.#open(name)
    this.#stores.set(name, store)
    return store
  }

  #open(name: string): Store {
    const table = this.#schema.get(name)
    if (!table) {
      this.#requireWhole(name, { first: 0, last: Infinity })
      throw cannotEvaluate(`the database shows no table ${name}`)
    }
    const columns = columnsIn(table)
    let latest: { span: Span; moves: readonly LedgerEntry[] } | undefined
    return {
      name,
      label: name,
      noun: 'row',
      table,
      typeOf: (column) => columns.get(column)?.type ?? missing(`${name} has no column ${column}`),
      columnOf: (column) => columns.get(column),
      identityOf: identityIn(table),
      moved: (span) => {
        if (latest?.span !== span) latest = { span, moves: this.#moved(name, span) }
        return latest.moves
      },
      rows: (edge, span, where) => this.#rowsAt(table, edge === 'before' ? span.first : span.last + 1, where),
    }
  }

  /** The same list at each call, so that an index of it can be kept. */
  #moved(name: string, span: Span): readonly LedgerEntry[] {
    this.#requireWhole(name, span)
    const key = `${span.first} ${span.last} ${name}`
    const moves = this.#moves.get(key) ?? this.entriesOf(name).filter((entry) => covers(span, entry.period))
    this.#moves.set(key, moves)
    return moves
  }

  #requireWhole(name: string, span: Span): void {
    for (const period of this.#observation.periods.slice(span.first, span.last + 1)) {
      const gap = period.gaps.find(({ table }) => table === name)
      const blind = period.gaps.find(({ table }) => table === '*')
      if (gap) throw new Indeterminate('unreadable', `${name} could not be read: ${gap.reason}`)
      if (blind)
        throw new Indeterminate('unreadable', `the database could not be read whole: ${blind.reason}`)
      if (period.overflow.some(({ table }) => table === name)) {
        throw new Indeterminate('too-many-rows', `more rows of ${name} moved than can be listed`)
      }
    }
  }

  /** The rows when `period` opened: those of the latest snapshot, with every move since then undone. */
  #rowsAt(table: Table, period: number, where: KeyedRead['where']): readonly Row[] {
    const since = this.#moved(table.name, { first: period, last: Infinity })
    const answer = this.#answer({ table: table.name, where })
    const known = undone.get(answer)
    const isSame = ({ change }: LedgerEntry, at: number): boolean => change === known?.since[at]?.change
    if (known?.table === table && known.since.length === since.length && since.every(isSame))
      return known.rows
    const rows = undo(table, answer, since)
    undone.set(answer, { table, since, rows })
    return rows
  }

  #answer(read: KeyedRead): readonly Row[] {
    if (Object.values(read.where).some((texts) => texts.length === 0)) return []
    const id = readId(read)
    const answer = cell(this.#observation.reads, id)
    if (answer && 'rows' in answer) return answer.rows
    if (answer) throw new Indeterminate('unreadable', `${read.table} could not be read: ${answer.gap}`)
    this.unanswered.set(id, read)
    throw new Unanswered('unreadable', `${read.table} could not be read: the read was not answered`)
  }
}

/** The latest undoing of each answer. Later rules, rounds and faults ask for the same again. */
const undone = new WeakMap<
  readonly Row[],
  { readonly table: Table; readonly since: readonly LedgerEntry[]; readonly rows: readonly Row[] }
>()

function undo(table: Table, answer: readonly Row[], moves: readonly LedgerEntry[]): Row[] {
  const rows = new Map<string, Row[]>()
  const put = (identity: string, row: Row): unknown =>
    rows.get(identity)?.push(row) ?? rows.set(identity, [row])
  for (const row of answer) put(identityIn(table)(row), row)
  for (const { change, identity } of moves.toReversed()) {
    const { before, after } = change
    if (after) rows.get(identity)?.pop()
    if (!before) continue
    if (change.uncompared || change.columns.some((column) => cell(before, column) === undefined)) {
      throw new Indeterminate('unreadable', `the baseline kept no values of ${table.name}`)
    }
    put(identity, before)
  }
  return [...rows.values()].flat()
}

const byName = memoized((tables: readonly Table[]) => new Map(tables.map((table) => [table.name, table])))

const columnsIn = memoized(({ columns }: Table) => new Map(columns.map((column) => [column.name, column])))

/** A proof judges the same rows hundreds of times. */
const identityIn = memoized((table: Table) =>
  memoized((row: Row): string => {
    const keyed = table.key.length > 0 && table.key.every((column) => (cell(row, column) ?? null) !== null)
    return rowIdentity({ table: table.name, key: keyed ? pick(row, table.key) : row })
  }),
)

function missing(problem: string): never {
  throw cannotEvaluate(problem)
}
