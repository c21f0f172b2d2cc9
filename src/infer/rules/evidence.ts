import type { RowChange } from '../../model/observation.js'
import type { Column, Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { Save } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { listLengths } from './list-lengths.js'
import { identifier, unusedName } from './names.js'
import { itemSources, paramOf, paramSources } from './param-sources.js'
import { actorAliases, actorSources, rowSources } from './row-sources.js'
import { SchemaMap } from './schema-map.js'
import { explains, type Named, type ValueOrigin, type Spelled } from './value-origin.js'
import {
  distinctCount,
  isDistinctive,
  plain,
  type Sample,
  storedIn,
  type IndexedSave,
  indexSave,
} from './indexed-save.js'

/** Above this, an id is unlikely to equal a status or a priority by chance. */
const SMALL_ID = 3

/** The recordings of one kind of write, and what has been made of them so far. */
export class KindEvidence {
  readonly saves: readonly IndexedSave[]
  readonly schema: SchemaMap
  readonly params: readonly ValueOrigin[]
  /** The number of items of each sent list. */
  readonly lengths: readonly ValueOrigin[]
  readonly actors: readonly ValueOrigin[]
  /** The values of the rows named so far, the record's first. */
  readonly rows: ValueOrigin[] = []
  readonly named: Named[] = []
  readonly advice = new Set<string>()
  /** Param to the pins that it needs though a rule reads it. */
  readonly demands = new Map<string, Spelled[]>()
  /** The same for a column that holds no param as it was sent, or that has a row for each item of a list. */
  readonly cellDemands: { readonly named: Named; readonly column: string; readonly test: Spelled }[] = []
  readonly misses = new Set<string>()
  /** The preconditions that were found along with the rules. */
  readonly conditions: Condition[] = []
  readonly #aliases: readonly ValueOrigin[]
  readonly #left: Set<RowChange>
  readonly #items = new Map<string, readonly ValueOrigin[]>()
  readonly #names = new Set(['self'])

  constructor(saves: readonly Save[]) {
    this.saves = saves.map(indexSave)
    this.schema = new SchemaMap(this.saves)
    this.params = paramSources(this.saves)
    this.lengths = listLengths(this.saves)
    this.actors = actorSources(this.schema, this.saves)
    this.#aliases = actorAliases(this.schema, this.saves, this.actors[0])
    this.#left = new Set(this.saves.flatMap(({ changes }) => changes))
  }

  /** Adds to the pins that a param needs. */
  demand(param: string, ...pins: readonly Spelled[]): void {
    this.demands.set(param, [...(this.demands.get(param) ?? []), ...pins])
  }

  /** The moved rows that nothing has taken, by table and kind of change. */
  groups(): Group[] {
    const groups = new Map<string, Group & { samples: Sample[] }>()
    for (const save of this.saves) {
      for (const row of save.changes.filter((change) => this.#left.has(change))) {
        const [id, table] = [`${row.change} ${row.table}`, this.schema.tables.get(row.table)]
        if (table && !groups.has(id)) groups.set(id, { table, change: row.change, samples: [] })
        groups.get(id)?.samples.push({ save, row })
      }
    }
    return [...groups.values()]
  }

  /** The forms that an item of the list may be stored in. */
  itemsOf(list: string): readonly ValueOrigin[] {
    const sources = this.#items.get(list) ?? itemSources(this.saves, list)
    this.#items.set(list, sources)
    return sources
  }

  take(samples: readonly Sample[]): void {
    for (const { row } of samples) this.#left.delete(row as RowChange)
  }

  newName(wanted: string): string {
    const name = unusedName(identifier(wanted), (taken) => this.#names.has(taken))
    this.#names.add(name)
    return name
  }

  declare(named: Named): void {
    this.named.push(named)
    this.rows.push(...rowSources(this.schema, this.saves, named))
  }

  isSegment(source: ValueOrigin): boolean {
    return source.kind === 'param' && cell(this.saves[0]?.segments, paramOf(source)) !== undefined
  }

  /** A path segment that was the same word in every recording. */
  isRouteWord(source: ValueOrigin): boolean {
    if (!this.isSegment(source)) return false
    const values = this.saves.map((save) => JSON.stringify(cell(save.params, paramOf(source))))
    return new Set(values).size === 1 && !/\d/.test(values[0] ?? '')
  }

  /** The actor's id, if the column holds it in every sample and that is no likely coincidence. */
  actorIn(table: Table, column: Column, samples: readonly Sample[]): ValueOrigin | undefined {
    const fits = (one: ValueOrigin): boolean => samples.every((sample) => explains(one, column, sample))
    const target = this.schema.targetOf(table, column.name)
    const alias = this.#aliases.find((one) => one.space === target && fits(one))
    if (alias) return alias
    const source = this.actors.find((one) => one.kind === 'actor' && fits(one))
    if (!source || column.type === 'boolean') return undefined
    const space = this.schema.spaceOf(table, column.name)
    const values = samples.map((sample) => storedIn(sample, column.name))
    if (space && (space === source.space || !source.space))
      return source.space || space !== table ? source : undefined
    // A row's own id can equal the actor's in step, as the second user's token is the second token.
    if (space) return undefined
    const telling =
      distinctCount(values) > 1 || isDistinctive(values[0]) || Number(plain(values[0])) > SMALL_ID
    return telling || this.schema.refers(table, column) ? source : undefined
  }
}

export interface Group {
  readonly table: Table
  readonly change: RowChange['change']
  readonly samples: readonly Sample[]
}
