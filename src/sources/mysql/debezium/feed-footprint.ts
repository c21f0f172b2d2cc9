import { isBytes, isNumber, textOf, type Value } from '../../../model/value.js'
import { sortedJson } from '../../../model/json.js'
import type { FeedEvent } from '../../debezium/messages.js'
import { type FeedTable, keyIn } from '../../debezium/replay-table.js'
import { mayChangeKey } from '../../debezium/with-feed.js'
import type { Footprint } from '../binlog/footprint.js'
import type { MysqlCatalog } from '../catalog.js'
import { quoteText } from '../connection.js'
import type { MysqlTable } from '../tables.js'

const described = new WeakMap<MysqlTable, FeedTable>()

export function feedTable(relation: MysqlTable): FeedTable {
  const { table } = relation
  const known = described.get(relation) ?? {
    table,
    columns: table.columns.map((column, index) => ({
      ...column,
      declared: relation.described[index]?.declared ?? '',
      engine: 'mysql' as const,
    })),
    logsRow: true,
  }
  described.set(relation, known)
  return known
}

/** With lower_case_table_names, the feed and the URL may spell a name differently. */
export function relationOf(
  { relations }: MysqlCatalog,
  { schema, table }: FeedEvent,
): MysqlTable | undefined {
  const name = `${schema}.${table}`.toLowerCase()
  const alike = relations.filter((one) => `${one.schema}.${one.bare}`.toLowerCase() === name)
  return alike.find((one) => one.schema === schema && one.bare === table) ?? alike[0]
}

/** Adds the keys that one transaction's events name, as the binlog's rows would. */
export function addEvents(footprint: Footprint, catalog: MysqlCatalog, events: readonly FeedEvent[]): void {
  for (const [index, event] of events.entries()) {
    const { op, before, after } = event
    if (op !== 'c' && op !== 'u' && op !== 'd') continue
    const relation = relationOf(catalog, event)
    footprint.strangersMoved ||= !relation && op !== 'c'
    if (!relation) continue
    const touch = footprint.touch(relation)
    footprint.catalogMoved ||= relation.awaitsRow
    touch.lostRows ||= op === 'd' || relation.isVersioned
    if (mayChangeKey(events.slice(index, index + 2))) touch.updateAll()
    for (const { name } of op === 'u' ? relation.table.columns : [])
      if (sortedJson(before?.[name]) !== sortedJson(after?.[name])) touch.updated.add(name)
    if (touch.doubt) continue
    const keys = [before, after].flatMap((row) =>
      row ? [keyIn(feedTable(relation), row)?.map(literal)] : [],
    )
    for (const key of keys) {
      if (!key) touch.distrust("its key cannot be read from the feed's events")
      else touch.keys.add(key)
      if (key && op === 'd') touch.vacated.add(key)
    }
    footprint.weigh(touch)
  }
}

function literal(value: Value): string {
  if (value === null) return 'NULL'
  if (isNumber(value)) return String(BigInt(value.num))
  return isBytes(value) ? `_binary x'${value.hex}'` : quoteText(textOf(value))
}
