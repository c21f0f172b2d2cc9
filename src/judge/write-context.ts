import { zonesOf } from '../model/merge-periods.js'
import type { Contract, RelatedRule } from '../contract/contract.js'
import type { Observation, Period } from '../model/observation.js'
import { because, type Reason, type ReasonCode } from '../model/reason.js'
import { cell } from '../model/value.js'
import type { Claim, LedgerEntry, Share } from './ledger.js'
import type { NamedRows, Scope } from './scope.js'
import type { Store } from './store.js'
import { type SurfaceStore, surfaceStore } from './surface-store.js'
import type { Tables } from './tables.js'
import { covers, type Span, type Write } from './write.js'

/** One write being judged: its place in time, its neighbours, and the rows named so far. */
export class WriteContext {
  readonly write: Write
  readonly contract: Contract
  readonly index: number
  readonly span: Span
  readonly tables: Tables
  readonly periods: readonly Period[]
  readonly scope: Scope
  readonly named = new Map<string, NamedRows>()
  /** Causes of doubt found on the way. Any of them keeps the frame from holding. */
  readonly doubts: Reason[] = []
  /** Causes of doubt that put the whole check in question, so that nothing refutes the write either. */
  readonly unknowns: Reason[]
  /** On each counter that several writes stepped together, how many steps came before this one's. */
  readonly counterPositions = new Map<LedgerEntry, number>()
  /** Set once its effects are judged. */
  effectsHeld = false
  readonly #observation: Observation
  readonly #all: readonly WriteContext[]
  readonly #surfaces = new Map<string, SurfaceStore>()

  static forAll(writes: readonly Write[], observation: Observation, tables: Tables): WriteContext[] {
    const all: WriteContext[] = []
    for (const write of writes) all.push(new WriteContext(write, all, observation, tables))
    return all
  }

  private constructor(write: Write, all: readonly WriteContext[], observation: Observation, tables: Tables) {
    this.write = write
    this.contract = write.contract
    this.unknowns = [...(write.doubts ?? [])]
    this.index = all.length
    this.span = write.periods ?? { first: 0, last: observation.periods.length - 1 }
    this.tables = tables
    this.periods = observation.periods.slice(this.span.first, this.span.last + 1)
    this.#observation = observation
    this.#all = all
    const [first, last] = [observation.periods[this.span.first], observation.periods[this.span.last]]
    if (!first || !last || this.periods.length === 0)
      throw new RangeError('a write lies outside the observed periods')
    this.scope = {
      params: write.params,
      sent: write.sent,
      unsent: write.unsent,
      actor: write.actor,
      span: this.span,
      window: { openedAt: first.openedAt, closedAt: last.closedAt, ...zonesOf(...this.periods) },
      table: (name) => tables.store(name),
      named: this.named,
      lookups: new Map(),
      // A scope is copied for each rule and item. A copy that gains a key is slow to make and to read.
      self: undefined,
      item: undefined,
      items: undefined,
    }
  }

  /** The other writes that were open at some time when this one was. */
  get neighbours(): WriteContext[] {
    const { first, last } = this.span
    return this.#all.filter((other) => other !== this && other.span.first <= last && first <= other.span.last)
  }

  /** The other writes that were in flight together with this one. */
  get companions(): WriteContext[] {
    return this.#all.filter((other) => other !== this && other.span.first === this.span.first)
  }

  get alone(): boolean {
    return this.neighbours.length === 0 && !this.periods.some((period) => period.unjudgedWrites)
  }

  claim(by: Claim['by'], name: string, shares: readonly Share[]): void {
    for (const { entry, columns, steps } of shares)
      entry.claims.push({ write: this.index, by, name, columns, steps })
  }

  doubt(code: ReasonCode, text: string, about?: string): void {
    this.doubts.push(because(code, text, about))
  }

  openIn(period: number): WriteContext[] {
    return this.#all.filter((context) => covers(context.span, period))
  }

  aloneIn(period: number): boolean {
    return this.openIn(period).length === 1 && !this.#observation.periods[period]?.unjudgedWrites
  }

  /** A write whose effects failed may claim rows only while no other write is open. */
  mayExplain(period: number): boolean {
    return covers(this.span, period) && (this.effectsHeld || this.aloneIn(period))
  }

  storeOf({ table, count }: RelatedRule): Store {
    return count.kind === 'each_new_row' ? this.place(table) : this.tables.store(table)
  }

  /** The surface of that name, or else the table. */
  place(name: string): Store {
    return cell(this.contract.surfaces, name) ? this.surface(name) : this.tables.store(name)
  }

  surface(name: string): SurfaceStore {
    const snapshots = cell(this.#observation.surfaces[this.index], name)
    const store = this.#surfaces.get(name) ?? surfaceStore(this.contract, name, snapshots, this.span.first)
    this.#surfaces.set(name, store)
    return store
  }
}
