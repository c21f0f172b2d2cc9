import { isIndexUpkeep } from '../../judge/frame/index-upkeep.js'
import { latest, movedBy, type RowPair } from '../../judge/ledger.js'
import { keysOfDocument } from '../../judge/values/documents.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy, memoized } from '../../model/collections.js'
import { formatDecimal, isPlainNumber, parseDecimal } from '../../model/decimal.js'
import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell, fingerprint, isBytes, isList, type Row, textOf, type Value } from '../../model/value.js'
import type { Save } from '../scaffold/draft.js'

/** One recorded save, indexed for the questions that inference asks. */
export interface IndexedSave extends Save {
  /** Its position among the recordings. */
  readonly index: number
  /** The moves that a check has to account for. */
  readonly changes: readonly RowChange[]
  changesOf(table: string): readonly RowChange[]
  before(table: string): readonly Row[]
  added(table: string): Row[]
  /** The row with that key before the save. Only such a row can be looked up. */
  find(table: Table, key: Value | undefined): Row | undefined
  /** Whether a moved row may hold the value, or have moved by it. It errs towards yes. */
  holds(value: Value): boolean
  /** A param's items. A lone value is a list of one, and a missing param is an empty list. */
  items(param: string): readonly Value[]
}

export function indexSave(save: Save, index: number): IndexedSave {
  const { changes: all, tables } = save.database.period
  const changesOf = (name: string): RowChange[] => all.filter(({ table }) => table === name)
  const tableOf = ({ table }: RowChange): Table | undefined => tables.find(({ name }) => name === table)
  const changes = all.filter((change) => !isIndexUpkeep(tableOf(change), change, changesOf))
  const byTable = groupBy(changes, ({ table }) => table)
  const before = (table: string): readonly Row[] => cell(save.database.before, table)?.rows ?? []
  const byKey = memoized(
    ({ name, key: [column = ''] }: Table) =>
      new Map(before(name).map((row) => [plain(cell(row, column)), row])),
  )
  let keys: Set<string> | undefined
  return {
    ...save,
    index,
    changes,
    changesOf: (table) => byTable.get(table) ?? [],
    before,
    added: (table) => (byTable.get(table) ?? []).filter((change) => !change.before).map(latest),
    find(table, key) {
      if (table.key.length !== 1 || key === undefined || key === null) return undefined
      return byKey(table).get(plain(key))
    },
    holds: (value) => (keys ??= new Set(changes.flatMap(keysIn))).has(valueKey(value)),
    items(param) {
      const value = cell(save.params, param) ?? []
      return isList(value) ? value : [value]
    },
  }
}

function keysIn(change: RowChange): string[] {
  const steps = change.columns.flatMap((column) => {
    const step = movedBy(change, column)
    return step ? [formatDecimal(step), formatDecimal({ ...step, digits: -step.digits })] : []
  })
  const cells = Object.values(latest(change))
  const members = cells.flatMap((value) =>
    plain(value).startsWith('{') ? Object.values(keysOfDocument(value) ?? {}) : [],
  )
  return [...[...cells, ...members].map(valueKey), ...steps]
}

/** Text that is equal for the spellings of one number, flag or moment. */
export function valueKey(value: Value): string {
  if (isBytes(value) && Buffer.from(textOf(value)).toString('hex') !== value.hex) return `\\x${value.hex}`
  const text = typeof value === 'boolean' ? String(Number(value)) : plain(value)
  const number = isPlainNumber(text) || /^0\d+$/.test(text) ? parseDecimal(text) : undefined
  const time = number ? undefined : parseTime(text)
  if (time) return `${time.wall - (time.offset ?? 0)}.${time.fraction}Z`
  return number ? formatDecimal(number) : text
}

/** The table's rows before the last recorded save, and those that it added. */
export function latestRows(saves: readonly IndexedSave[], { name }: Table): Row[] {
  const last = saves.at(-1)
  return last ? [...last.before(name), ...last.added(name)] : []
}

/** One moved row of one recording. */
export interface Sample {
  readonly save: IndexedSave
  readonly row: RowPair
  /** Its place in the list that the rule counts. */
  readonly item?: number
  /** Its rows of the earlier rule that the rule counts. An edited row may have several, as a stock has its lines. */
  readonly partner?: { readonly rule: string; readonly rows: readonly RowPair[] }
}

export function storedIn({ row }: Sample, column: string): Value | undefined {
  return cell(latest(row), column)
}

/** Text under which a number and its spelling are equal. */
export function plain(value: Value | undefined): string {
  return value === undefined || value === null ? '\0' : textOf(value)
}

export function numberIn(row: Row | undefined, column: string): number {
  return Number(plain(cell(row, column)))
}

/** The cell's time on its own wall clock, or NaN. */
export function timeIn(row: Row | undefined, column: string): number {
  return parseTime(plain(cell(row, column)))?.wall ?? Number.NaN
}

/** NULL, and what apps write in its place. */
export function isBlank(value: Value | undefined): boolean {
  return ['\0', '', '0', 'false'].includes(plain(value))
}

/** Whether the value is unlikely to occur twice by chance. A small number or a flag is not distinctive. */
export function isDistinctive(value: Value | undefined): boolean {
  const text = plain(value)
  if (/^-?[\d.]+$/.test(text)) return text.replace(/^-?0*|\.0*$/g, '').length >= 4
  return text.length >= 2 && !/^(true|false|on|off|yes|no|null|\[\]|\{\})$/i.test(text)
}

export function distinctCount(values: readonly (Value | undefined)[]): number {
  return new Set(values.map(fingerprint)).size
}

/** Whether the samples all come from one recording. */
export function isLone(samples: readonly Sample[]): boolean {
  return samples.every(({ save }) => save === samples[0]?.save)
}

export function bySave(saves: readonly IndexedSave[], samples: readonly Sample[]): Sample[][] {
  return saves.map((save) => samples.filter((sample) => sample.save === save))
}
