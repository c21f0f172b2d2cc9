import { latest, unmoved } from '../../judge/ledger.js'
import { clockOf, type Interval } from '../../judge/values/time.js'
import { isMask } from '../../model/mask.js'
import type { Table } from '../../model/schema.js'
import { cell, differingColumns, pick, type Row, fingerprint } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { spellClock } from './explain-motion.js'
import { spellLiteral } from './explanation.js'
import { soundsLikeActivity, soundsLikeLatest, soundsLikeSessions } from './names.js'
import type { Spelled } from './value-origin.js'
import { plain, type IndexedSave } from './indexed-save.js'

const LONGEST_MARK = 5
/** An app that stamps its user's activity less often than this shows it in no session of recording. */
const RECENT_MS = 15 * 60_000
const SESSION_MS = 365 * 864e5

/** A row that moved outside the recorded saves, when, and in which columns. */
interface Touch {
  readonly save: IndexedSave
  readonly table: Table
  readonly row: Row
  readonly columns: readonly string[]
  readonly during: Interval
  /** Loading the save's own page did it, so that a mark such as "read" is the app's doing as well. */
  readonly byPage: boolean
}

/**
 * Reading a page stamps the actor's token or marks a row as read. That happens between saves, where a
 * recording of the save does not show it, and while shadow mode still has the previous write open.
 */
export function withActorTouches(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const found = new Map<
    string,
    { table: Table; link: Record<string, unknown>; columns: Record<string, Spelled> }
  >()
  for (const touch of [pageTouches, touchesBetween, recentTouches, firstUses].flatMap((find) =>
    find(evidence),
  )) {
    const { save, table, row } = touch
    const owners = table.columns.filter(({ name }) => !touch.columns.includes(name))
    const [owner] = owners.flatMap((column) => {
      const source = evidence.actorIn(table, column, [{ save, row: unmoved(row) }])
      const isId =
        evidence.schema.refers(table, column) ||
        evidence.schema.isOwnKey(table, column.name) ||
        column.type !== 'integer'
      return source && isId ? [{ [column.name]: source.spelled }] : []
    })
    const columns = touch.columns.map((column) => [column, spelledTouch(touch, column)] as const)
    if (!owner || columns.some(([, spelled]) => spelled === undefined)) continue
    const id = JSON.stringify([table.name, owner])
    found.set(id, {
      table,
      link: owner,
      columns: { ...found.get(id)?.columns, ...Object.fromEntries(columns) } as Record<string, Spelled>,
    })
  }
  const merged = rules.map((rule) => {
    const id = JSON.stringify([rule.keys.table, rule.keys.link])
    const more = rule.keys.change === 'changed' ? found.get(id) : undefined
    if (more) found.delete(id)
    return more
      ? { ...rule, keys: { ...rule.keys, columns: { ...more.columns, ...(rule.keys.columns as object) } } }
      : rule
  })
  const added = [...found.values()].map(({ table, link, columns }) => ({
    keys: {
      name: evidence.newName(`own_${table.name}`),
      table: table.name,
      change: 'changed',
      link,
      columns,
    },
    comment: "The actor's own; optional; it moved between the saves, as pages were read.",
  }))
  return [...merged, ...added]
}

function spelledTouch({ row, during, byPage }: Touch, column: string): Spelled | undefined {
  const value = cell(row, column)
  const clock = clockOf(value, during)
  if (clock) return { ...spellClock(clock), optional: true }
  const isMark = byPage && value !== null && plain(value).length <= LONGEST_MARK
  return isMark ? { literal: spellLiteral(value), optional: true } : undefined
}

function keyOf({ key }: Table, row: Row): string {
  return JSON.stringify(key.map((column) => fingerprint(cell(row, column) ?? null)))
}

function pageTouches({ saves, schema }: KindEvidence): Touch[] {
  return saves.flatMap((save) => {
    const { leadUp, period } = save.database
    return (leadUp?.rows ?? []).flatMap(({ table: name, key, columns }) => {
      const table = schema.tables.get(name)
      const row =
        table && save.before(name).find((one) => differingColumns(pick(one, table.key), key).length === 0)
      const during = { openedAt: leadUp?.since ?? 0, closedAt: period.openedAt, zones: period.zones }
      return table && row ? [{ save, table, row, columns, during, byPage: true }] : []
    })
  })
}

/** An app may stamp a user's activity only now and then. A stamp from just before a save shows that it does. */
function recentTouches({ saves, schema }: KindEvidence): Touch[] {
  return saves.flatMap((save) => {
    const { openedAt, zones } = save.database.period
    const during = { openedAt: openedAt - RECENT_MS, closedAt: openedAt, zones }
    return [...schema.tables.values()].flatMap((table) => {
      const stamps = table.columns.map(({ name }) => name).filter(soundsLikeActivity)
      return (stamps.length > 0 ? save.before(table.name) : []).flatMap((row) => {
        const columns = stamps.filter((column) => clockOf(cell(row, column), during))
        return columns.length > 0 ? [{ save, table, row, columns, during, byPage: false }] : []
      })
    })
  })
}

/**
 * A session's first request may fill in its shop or tenant, which no recording by a signed-in user shows. Where the
 * database has only one, that move chooses nothing.
 */
function firstUses({ saves, schema, actors }: KindEvidence): Touch[] {
  const [save, users] = [saves.at(-1), actors[0]?.space]
  if (!save || !users) return []
  const { openedAt, zones } = save.database.period
  const during = { openedAt: openedAt - SESSION_MS, closedAt: openedAt, zones }
  return [...schema.tables.values()]
    .filter((table) => table !== users && soundsLikeSessions(table.name))
    .flatMap((table) => {
      const names = table.columns.map(({ name }) => name)
      const toOnlyRow = names.filter((name) => {
        const target = schema.targetOf(table, name)
        return (
          target && target !== users && !schema.mayHaveRow(target, (row) => row !== schema.rowsOf(target)[0])
        )
      })
      return save.before(table.name).flatMap((row) => {
        const filled = toOnlyRow.filter((name) => cell(row, name) !== null)
        const stamps = names.filter((name) => soundsLikeLatest(name) && clockOf(cell(row, name), during))
        const isSignIn = Object.values(row).some((value) => isMask(plain(value)))
        return isSignIn && filled.length > 0
          ? [{ save, table, row, columns: [...filled, ...stamps], during, byPage: true }]
          : []
      })
    })
}

/** Rows that differ between the end of one recording and the start of the next. */
function touchesBetween({ saves, schema }: KindEvidence): Touch[] {
  const inOrder = saves.toSorted((a, b) => a.database.period.openedAt - b.database.period.openedAt)
  return inOrder.flatMap((save, at) => {
    const previous = inOrder[at - 1]
    if (!previous || save.database.isAmongWrites || previous.database.url !== save.database.url) return []
    const during = {
      openedAt: previous.database.period.closedAt,
      closedAt: save.database.period.openedAt,
      zones: save.database.period.zones,
    }
    return [...schema.tables.values()]
      .filter(({ key }) => key.length > 0)
      .flatMap((table) => {
        const moved = previous.changes.filter((change) => change.table === table.name).map(latest)
        const [earlier, rows] = [previous.before(table.name), save.before(table.name)]
        const isStill = (row: Row, place: number): boolean =>
          differingColumns(earlier[place] ?? {}, row).length === 0
        // Most tables are just as they were, and need no index.
        if (moved.length === 0 && earlier.length === rows.length && rows.every(isStill)) return []
        const left = new Map([...earlier, ...moved].map((row) => [keyOf(table, row), row]))
        return rows.flatMap((row) => {
          // Each recording masks credentials under a key of its own.
          const columns = differingColumns(left.get(keyOf(table, row)) ?? row, row).filter(
            (column) => !plain(cell(row, column)).includes('<secret:'),
          )
          return columns.length > 0 ? [{ save, table, row, columns, during, byPage: false }] : []
        })
      })
  })
}
