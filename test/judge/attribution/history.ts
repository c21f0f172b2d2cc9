import { parseContract } from '../../../src/contract/parse-contract.js'
import { Attributor } from '../../../src/judge/attribution/attribute.js'
import { toParams } from '../../../src/model/json.js'
import { mergeAll } from '../../../src/model/merge-periods.js'
import { emptyPeriod } from '../../../src/model/observation.js'
import { differingColumns, textOf } from '../../../src/model/value.js'

const COLUMNS = {
  orders: ['id', 'ref', 'shop_id', 'clerk', 'cents', 'state'],
  audit: ['id', 'order_id', 'clerk'],
  shops: ['id', 'orders'],
  jobs: ['id', 'order_id'],
  heartbeat: ['id', 'beats'],
}
const TABLES = Object.entries(COLUMNS).map(([name, columns]) => ({
  name,
  key: ['id'],
  foreignKeys: [],
  columns: columns.map((column) => ({
    name: column,
    type: ['ref', 'state'].includes(column) ? 'text' : 'integer',
    default: column === 'id' ? { kind: 'counter' } : { kind: 'value', value: null },
  })),
}))

const OTHERS = `
  others:
    authors: [audit.clerk]
    background: [{table: heartbeat, change: changed, columns: [beats]}]`
const KINDS = {
  order: `
effects:
  - kind: record_written
    name: order
    table: orders
    count_new_only: true
    match: {ref: {param: ref}, shop_id: {param: shop}}
    columns: {cents: {param: cents}, clerk: {is: actor}, state: open}
frame:
  related:
    - {table: audit, change: added, link: {order_id: {same_as: order.id}}, columns: {clerk: {is: actor}}}
    - {table: shops, change: changed, link: {id: {same_as: order.shop_id}}, columns: {orders: {step: 1}}}`,
  reprice: `
effects:
  - {kind: record_updated, name: order, table: orders, match: {id: {param: id}}, columns: {cents: {param: cents}}}
frame:
  related:
    - {table: audit, change: added, link: {order_id: {same_as: order.id}}, columns: {clerk: {is: actor}}}`,
  count: `
effects:
  - {kind: record_updated, name: shop, table: shops, match: {id: {param: shop}}, columns: {orders: {step: 1}}}
frame:
  related:
    - {table: audit, change: added, link: {order_id: {same_as: shop.id}}, columns: {clerk: {is: actor}}}`,
  unaudited: `
effects:
  - {kind: record_updated, table: shops, match: {id: {param: shop}}, columns: {orders: {step: 1}}}
frame:
  database: {allow_tables: [audit]}`,
  auditors: `
effects:
  - {kind: record_written, table: audit, replaces: true, count: {each: {param: clerks}}, match: {order_id: {param: id}, clerk: {item}}}
frame:`,
  resell: `
effects:
  - {kind: record_updated, name: old, table: orders, match: {id: 1}, columns: {state: sold}}
  - kind: record_written
    table: orders
    count_new_only: true
    match: {ref: {param: ref}}
    columns: {shop_id: 1, clerk: {is: actor}, state: open, cents: {same_as: old.cents}}
frame:`,
  reorder: `
effects:
  - kind: record_written
    table: orders
    count_new_only: true
    match: {ref: {param: ref}}
    columns: {shop_id: 1, clerk: {is: actor}, state: open, cents: {lookup: orders.cents, where: {id: 1}}}
frame:`,
}
KINDS.queued = `${KINDS.order}\n  database: {queues: [{table: jobs}]}`
const contracts = new Map()

function contractOf(kind, declaresOthers) {
  const text = `verifier: {kind: database, url: "sqlite:shop.db"}${KINDS[kind]}${declaresOthers ? OTHERS : ''}`
  if (!contracts.has(text)) contracts.set(text, parseContract(text, { file: `${kind}.yaml`, env: {} }))
  return contracts.get(text)
}

const stored = (value) => (typeof value === 'number' ? { num: String(value) } : value)
const rowOf = (cells) =>
  Object.fromEntries(Object.entries(cells).map(([name, value]) => [name, stored(value)]))

/** A shop's database in memory, with the history of its commits and of the writes that are being checked. */
export class Shop {
  writes = []
  #rows = { orders: new Map(), audit: new Map(), shops: new Map(), heartbeat: new Map(), jobs: new Map() }
  #nextId = 100
  #changes = []
  #commits = []
  #polls = 0
  /** How many commits each period had. */
  #counts = []
  #periods = []
  #given = 0
  #attribution = new Attributor()
  #declaresOthers

  constructor({ declaresOthers = false } = {}) {
    this.#declaresOthers = declaresOthers
    for (const id of [1, 2]) this.#rows.shops.set(id, { id, orders: 0 })
    this.#rows.heartbeat.set(1, { id: 1, beats: 0 })
    for (const id of [1, 2, 3, 4])
      this.#rows.orders.set(id, { id, ref: `old-${id}`, shop_id: 1, clerk: 9, cents: 1, state: 'open' })
  }

  insert(table, cells) {
    const id = this.#nextId++
    this.#move(table, id, { id, ...cells })
    return id
  }

  update(table, id, change) {
    const row = this.#rows[table].get(id)
    this.#move(table, id, { ...row, ...(typeof change === 'function' ? change(row) : change) })
  }

  remove(table, id) {
    this.#move(table, id, undefined)
  }

  step = (shop) => this.update('shops', shop, ({ orders }) => ({ orders: orders + 1 }))
  beat = () => this.update('heartbeat', 1, ({ beats }) => ({ beats: beats + 1 }))
  audit = (id, clerk) => this.insert('audit', { order_id: id, clerk })
  order = ({ ref, shop, cents }, clerk) =>
    this.insert('orders', { ref, shop_id: shop, clerk, cents, state: 'open' })

  /** A whole correct order, not yet committed. */
  place(params, clerk) {
    this.audit(this.order(params, clerk), clerk)
    this.step(params.shop)
  }

  commit(work = () => {}, facts = {}) {
    work()
    this.#commits.push({
      id: `${this.#polls}.${this.#commits.length}`,
      changes: this.#changes.splice(0),
      ...facts,
    })
  }

  begin(kind, params, actor, traceId) {
    const write = {
      contract: contractOf(kind, this.#declaresOthers),
      params: toParams(params),
      actor: `${actor}`,
      traceId,
    }
    const window = {
      write,
      mayBeJudged: true,
      firstPeriod: this.#polls,
      answerPeriod: Infinity,
      lastPeriod: Infinity,
    }
    this.writes.push(window)
    return window
  }

  answer(...windows) {
    for (const window of windows) window.answerPeriod = this.#polls
  }

  /** Ends a period, judges the writes that are `due`, and ends the windows of those that are `ending`. */
  poll(due = [], ending = []) {
    const transactions = this.#commits.splice(0)
    this.#counts.push(transactions.filter(({ changes }) => changes.length > 0).length)
    const period = { ...emptyPeriod(0, 0), tables: TABLES }
    const { changes } = mergeAll([
      period,
      ...transactions.flatMap((one) => one.changes.map((change) => ({ ...period, changes: [change] }))),
    ])
    this.#periods.push({ ...period, changes, transactions })
    const found = due.length > 0 ? this.#judge(due) : []
    for (const window of ending) window.lastPeriod = this.#polls
    this.#polls++
    return found
  }

  /** Ends a period that the feed could not vouch for, and so lists no transactions. */
  outage() {
    this.poll()
    const gaps = [{ table: '*', code: 'feed-behind', reason: 'the feed is behind' }]
    this.#periods.push({ ...this.#periods.pop(), transactions: undefined, gaps })
  }

  /** Answers the writes that are still in flight, ends them all, and gives their judgments. */
  end(windows = this.writes) {
    this.answer(...this.writes.filter(({ answerPeriod }) => answerPeriod === Infinity))
    this.poll(
      windows,
      this.writes.filter(({ lastPeriod }) => lastPeriod === Infinity),
    )
    return this.poll(windows).map(({ judgment }) => judgment)
  }

  commitsIn({ firstPeriod, lastPeriod }) {
    return this.#counts.slice(firstPeriod, lastPeriod + 1).reduce((sum, count) => sum + count, 0)
  }

  verdicts() {
    return this.end().map(({ verdict }) => verdict)
  }

  #judge(due) {
    this.#run(this.#attribution.advance(due, this.writes, this.#given, this.#periods.splice(0)))
    this.#given = this.#polls + 1
    return due.map((window) => this.#run(this.#attribution.attribute(window)))
  }

  #run(work) {
    let step = work.next()
    while (!step.done) {
      const { table, where } = step.value ?? {}
      const isAsked = (row) =>
        Object.entries(where).every(([column, texts]) => texts.includes(textOf(row[column])))
      step = work.next(table && { rows: [...this.#rows[table].values()].map(rowOf).filter(isAsked) })
    }
    return step.value
  }

  #move(table, id, cells) {
    const [before, after] = [this.#rows[table].get(id), cells].map((row) => row && rowOf(row))
    if (cells) this.#rows[table].set(id, cells)
    else this.#rows[table].delete(id)
    const change = !before ? 'added' : after ? 'changed' : 'removed'
    const columns = change === 'changed' ? differingColumns(before, after) : COLUMNS[table]
    if (columns.length > 0) this.#changes.push({ table, change, key: rowOf({ id }), columns, before, after })
  }
}
