import { isIndexUpkeep } from '../../judge/frame/index-upkeep.js'
import { latest, type RowPair } from '../../judge/ledger.js'
import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell, fingerprint, isList, type Row, textOf, type Value } from '../../model/value.js'
import type { Save } from '../scaffold/draft.js'

/** One recorded save, indexed for the questions that inference asks. */
export class IndexedSave {
  readonly save: Save
  /** Its position among the recordings. */
  readonly index: number
  /** The moves that a check has to account for. */
  readonly changes: readonly RowChange[]
  readonly #byKey = new Map<string, Map<string, Row>>()

  constructor(save: Save, index: number) {
    this.save = save
    this.index = index
    const { changes, tables } = save.database.period
    const changesOf = (name: string): RowChange[] => changes.filter(({ table }) => table === name)
    this.changes = changes.filter(
      (change) =>
        !isIndexUpkeep(
          tables.find(({ name }) => name === change.table),
          change,
          changesOf,
        ),
    )
  }

  before(table: string): readonly Row[] {
    return cell(this.save.database.before, table)?.rows ?? []
  }

  added(table: string): Row[] {
    return this.changes.filter((change) => change.table === table && !change.before).map(latest)
  }

  /** The row with that key before the save. Only such a row can be looked up. */
  find(table: Table, key: Value | undefined): Row | undefined {
    const [column, ...others] = table.key
    if (column === undefined || others.length > 0 || key === undefined || key === null) return undefined
    const rows =
      this.#byKey.get(table.name) ??
      new Map(this.before(table.name).map((row) => [plain(cell(row, column)), row]))
    this.#byKey.set(table.name, rows)
    return rows.get(plain(key))
  }

  /** A param's items. A lone value is a list of one, and a missing param is an empty list. */
  items(param: string): readonly Value[] {
    const value = cell(this.save.params, param)
    if (value === undefined || value === null) return []
    return isList(value) ? value : [value]
  }
}

/** One moved row of one recording. */
export interface Sample {
  readonly world: IndexedSave
  readonly row: RowPair
  /** Its place in the list that the rule counts. */
  readonly item?: number
  /** Its row of the earlier rule that the rule counts. */
  readonly partner?: { readonly rule: string; readonly row: RowPair }
}

export function storedIn({ row }: Sample, column: string): Value | undefined {
  return cell(latest(row), column)
}

/** Text under which a number and its spelling are equal. */
export function plain(value: Value | undefined): string {
  return value === undefined || value === null ? '\0' : textOf(value)
}

/** NULL, and what apps write in its place. */
export function isBlank(value: Value | undefined): boolean {
  return ['\0', '', '0', 'false'].includes(plain(value))
}

/** Too particular to turn up twice by chance, as a small number or a flag does. */
export function isDistinctive(value: Value | undefined): boolean {
  const text = plain(value)
  if (/^-?[\d.]+$/.test(text)) return text.replace(/^-?0*|\.0*$/g, '').length >= 4
  return text.length >= 2 && !/^(true|false|on|off|yes|no|null|\[\]|\{\})$/i.test(text)
}

export function distinctCount(values: readonly (Value | undefined)[]): number {
  return new Set(values.map(fingerprint)).size
}

export function byWorld(worlds: readonly IndexedSave[], samples: readonly Sample[]): Sample[][] {
  return worlds.map((world) => samples.filter((sample) => sample.world === world))
}
