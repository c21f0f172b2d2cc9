// A derived value may have an input that the recordings never varied: a time has a zone, an amount in cents has a
// currency, and a total has a discount that was 0. The check then covers only writes in which that input is as it was.
import { parseTime, zoneOffset } from '../../judge/values/time.js'
import { distinct, groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { cell, isNumber, sameValue, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, readingsOf, spellLiteral } from './explanation.js'
import { isBlank, plain, type Sample } from './indexed-save.js'
import { alike, soundsLikeAdjustment, soundsLikeAmount, soundsLikeCounter, soundsLikeZone } from './names.js'
import { paramOf } from './param-sources.js'
import { actorRelatives, ancestorColumns } from './row-sources.js'
import type { Named, Spelled, ValueOrigin } from './value-origin.js'

type Cell = Value | undefined

/** One sort of input. */
interface Input {
  /** Where it may stand: in the row itself, also in a parent, or anywhere around the write. */
  readonly reach: 'row' | 'parents' | 'write'
  /** Whether a field or a column is such an input, by its name, its recorded values and all that it holds. */
  isOne(name: string, recorded: readonly Cell[], all: readonly Cell[]): boolean
  /** Equal for values that lead to the same result, as two currencies with cents do. */
  meaningOf(value: Cell): unknown
}

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'))
const SEASONS = [Date.UTC(2024, 0, 15), Date.UTC(2024, 2, 20), Date.UTC(2024, 6, 15)]

const isCurrency = (value: Cell): boolean => CURRENCIES.has(plain(value).toUpperCase())
const offsetsOf = (value: Cell): string | undefined =>
  /^(\w+\/\w|UTC$)/.test(plain(value))
    ? orNothing(() => SEASONS.map((day) => zoneOffset(plain(value), day)).join())
    : undefined

function allAre(values: readonly Cell[], test: (value: Cell) => unknown): boolean {
  const filled = distinct(values, plain).filter((value) => !isBlank(value))
  return filled.length > 0 && filled.every(test)
}

const ZONE: Input = {
  reach: 'write',
  isOne: (name, _, all) => soundsLikeZone(name) || allAre(all, offsetsOf),
  meaningOf: (value) => offsetsOf(value) ?? plain(value),
}

/** A time that is stored as it was sent shows that its zone has no bearing, unless that zone was UTC or none. */
const NO_ZONE: Input = {
  ...ZONE,
  isOne: (name, recorded, all) =>
    ZONE.isOne(name, recorded, all) && recorded.every((one) => isBlank(one) || offsetsOf(one) === '0,0,0'),
}

const CURRENCY: Input = {
  reach: 'write',
  isOne: (name, _, all) => /currenc/i.test(name) || allAre(all, (value) => CURRENCIES.has(plain(value))),
  meaningOf: (value) =>
    isCurrency(value)
      ? new Intl.NumberFormat('en', { style: 'currency', currency: plain(value) }).resolvedOptions()
          .maximumFractionDigits
      : plain(value),
}

/** An amount may be exchanged on its way into a balance that is kept in another currency. */
const OWN_CURRENCY: Input = { ...CURRENCY, reach: 'row', meaningOf: plain }

/** Adding 0 and multiplying by 1 leave no trace. A column of flags is no operand. */
const OPERAND: Input = {
  reach: 'parents',
  isOne: (name, recorded, all) =>
    !soundsLikeCounter(name) &&
    recorded.every((value) => value === null || isBit(value)) &&
    (soundsLikeAdjustment(name) || all.some((value) => isNumber(value) && !isBit(value))),
  meaningOf: (value) => Number(isBlank(value) ? 0 : plain(value)),
}

/** A stepped row has many numbers that are 0, such as its other totals, so here the name must fit as well. */
const STEP_OPERAND: Input = {
  ...OPERAND,
  isOne: (name, recorded, all) =>
    OPERAND.isOne(name, recorded, all) &&
    (soundsLikeAdjustment(name) || (soundsLikeAmount(name) && !recorded.some(isBlank))),
}

/** A `sale_price` that was always empty may take the place of the `price` that was copied. */
function overrideOf(lookup: string): Input {
  const copied = lookup.slice(lookup.lastIndexOf('.') + 1)
  return {
    ...OPERAND,
    isOne: (name, recorded, all) =>
      soundsLikeAmount(copied) && alike(name, copied) && recorded.every(isBlank) && !all.every(isBlank),
  }
}

/** The numbers that a setting would hold to give the term's constant: 14 for an expiry in 14 days, 20 for a factor of 1.2. */
function settingsOf(term: unknown): number[] {
  if (typeof term === 'string') return [Number(term)]
  if (!isJsonObject(term)) return []
  if (term.plus_s) return [1, 60, 3600, 86_400].map((unit) => Number(term.plus_s) / unit)
  const factor = Number([term.product].flat().find((part) => typeof part === 'string'))
  return [factor, Math.abs(factor - 1)].flatMap((rate) => [rate, rate * 100])
}

/** A constant may come from a parent's setting, which the recorded parents shared: a doctor's minutes, a customer's tax rate. */
function settingsBehind({ schema }: KindEvidence, named: Named, column: string, term: unknown): Input[] {
  const [first] = readingsOf(term)
  const numbers = settingsOf(first).filter((number) => number > 0 && number !== 1)
  const own = named.table.columns.find(({ name }) => name === column)
  if (numbers.length === 0 || !named.isEffect || !own || schema.refers(named.table, own)) return []
  const isOne: Input['isOne'] = (name, recorded, all) =>
    !soundsLikeCounter(name) &&
    distinct(all, plain).length > 1 &&
    // A small number is often equal by chance.
    (typeof first !== 'string' || Number(first) > 9 || alike(name, column) || soundsLikeAmount(name)) &&
    recorded.every((value) => numbers.some((number) => Math.abs(Number(plain(value)) - number) < 1e-9))
  return [{ ...OPERAND, isOne }]
}

function isBit(value: Cell): boolean {
  return isNumber(value) && /^[01](\.0*)?$/.test(value.num)
}

/** Preconditions on the rows that hold such inputs. One that was sent gets a pin, among the evidence's demands. */
export function hiddenInputs(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const conditions = rules.flatMap(({ keys }) => {
    const named = evidence.named.find(({ name }) => name === keys.name)
    if (!named) return []
    const samples = evidence.saves.flatMap((save) =>
      (named.rows[save.index] ?? []).map((row) => ({ save, row })),
    )
    const terms = { ...(keys.match as object), ...(keys.columns as object) }
    return Object.entries(terms).flatMap(([column, term]) =>
      [...inputsOf(term, samples), ...settingsBehind(evidence, named, column, term)].flatMap((input) => {
        if (input.reach === 'write') pinSent(evidence, input, samples)
        return cellsAround(evidence, named, samples, column, input)
          .filter(({ spelled }) => !JSON.stringify(term).includes(JSON.stringify(spelled)))
          .flatMap((source) => conditionOn(evidence, named, samples, source, input))
      }),
    )
  })
  return [...groupBy(conditions, ({ row }) => JSON.stringify(row)).values()].map((same) => ({
    keys: {
      name: evidence.newName(`earlier_${same[0]!.row.table}`),
      ...same[0]!.row,
      columns: Object.fromEntries(same.map(({ term }) => term)),
    },
    comment:
      'A derived value may depend on this, which no recording varied. Any other write is INDETERMINATE: record one.',
  }))
}

function inputsOf(term: unknown, samples: readonly Sample[]): Input[] {
  const [first] = readingsOf(term)
  if (!isJsonObject(first)) return []
  if ('sum' in first || 'product' in first) return [OPERAND]
  if (typeof first.lookup === 'string') return [overrideOf(first.lookup)]
  // Of two conditions on one cell the later counts, so the stricter comes last.
  if (first.times) {
    const isScaled = Math.abs(Number(first.step)) !== 1
    return [...(isScaled ? [CURRENCY] : inputsOf(first.times, samples)), STEP_OPERAND, OWN_CURRENCY]
  }
  const steps = [first.transform].flat().filter(isJsonObject)
  if (steps.some((step) => 'scale' in step)) return [CURRENCY]
  if (steps.some((step) => 'time' in step && ('to' in step || /[/:]/.test(String(step.from))))) return [ZONE]
  const sent = parseTime(plain([cell(samples[0]?.save.params, String(first.param))].flat()[0]))
  return sent && !sent.dateOnly && sent.offset === undefined ? [NO_ZONE] : []
}

/** The values that the input may have, if all the recorded ones meant the same. */
function covered(input: Input, name: string, recorded: readonly Cell[], others: readonly Cell[]): Spelled[] {
  const all = [...recorded, ...others]
  if (!recorded.every(isSpellable) || !input.isOne(name, recorded, all)) return []
  const [meaning, ...more] = distinct(recorded.map(input.meaningOf))
  const options = distinct(all, plain)
    .filter((value) => isSpellable(value) && input.meaningOf(value) === meaning)
    .map(spellLiteral)
  return more.length > 0 ? [] : options.length > 1 ? [{ one_of: options }] : options
}

function pinSent({ params, demands }: KindEvidence, input: Input, samples: readonly Sample[]): void {
  for (const source of params.filter(({ transformed }) => !transformed)) {
    const recorded = samples.flatMap((sample) => source.at(sample))
    const pins = covered(input, source.name, recorded, [])
    if (pins.length > 0) demands.set(paramOf(source), [...(demands.get(paramOf(source)) ?? []), ...pins])
  }
}

/** The row's own cells that stood still, and as far as the input reaches, those of its parents and of the actor. */
function cellsAround(
  { schema, actors }: KindEvidence,
  { table }: Named,
  samples: readonly Sample[],
  derived: string,
  { reach }: Input,
): ValueOrigin[] {
  const column = table.columns.find(({ name }) => name === derived)
  if (!column) return []
  const own = table.columns
    .filter(({ name }) =>
      samples.every(({ row }) => row.before && sameValue(cell(row.before, name), cell(row.after, name))),
    )
    .map(
      (one): ValueOrigin => ({
        spelled: { same_as: `self.${one.name}` },
        kind: 'own_reference',
        name: one.name,
        place: { table, column: one },
        at: ({ row }) => [cell(row.before, one.name) ?? null],
      }),
    )
  const parents = ancestorColumns(schema, { table, column, samples }, { row: 0, parents: 1, write: 2 }[reach])
  return [...own, ...parents, ...(reach === 'write' ? [...actors, ...actorRelatives(schema, actors)] : [])]
}

function conditionOn(
  { schema }: KindEvidence,
  named: Named,
  samples: readonly Sample[],
  source: ValueOrigin,
  input: Input,
) {
  const { place, name, spelled } = source
  const [key, other] = place?.table.key ?? []
  if (!place || key === undefined || key === name || other !== undefined || key.includes('.')) return []
  if (input.reach === 'parents' && schema.refers(place.table, place.column)) return []
  const recorded = samples.map((sample) => source.at(sample)[0])
  const where = JSON.stringify(spelled.where ?? Object.fromEntries([[key, { same_as: `self.${key}` }]]))
  const isOwn = where.includes('"same_as":"self.')
  const link: unknown = JSON.parse(
    where.replaceAll('"same_as":"self.', named.single ? `"same_as":"${named.name}.` : '"item":"'),
  )
  const count = isOwn ? !named.single && { count: { each: named.name } } : { required: true }
  const row = { table: place.table.name, change: 'none', link, ...count }
  return covered(input, name, recorded, schema.valuesOf(place.table, name)).map((value) => ({
    row,
    term: [name, value] as const,
  }))
}
