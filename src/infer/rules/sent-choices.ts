// A sent value that a rule reads may also decide what else the app does. It is then pinned to what the recordings cover.
import { latest } from '../../judge/ledger.js'
import { isInOrder, isTimeOfDay } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { isMask } from '../../model/mask.js'
import type { Column } from '../../model/schema.js'
import { cell, type Row, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import { withSelfAs } from './declare.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { soundsLikeFlag, wordsOf } from './names.js'
import { paramNames } from './param-sources.js'
import { LEAST_OLDER_ROWS } from './regularities.js'
import type { Spelled } from './value-origin.js'
import type { Written } from './written-rows.js'

export type Cell = Value | undefined

const SHORTEST_LIMIT = 30
const ENOUGH_PILED = 3

/** One column of a rule's row. */
export interface Place extends Written {
  readonly column: string
  readonly term: unknown
}

/** A value that the row must not hold in a column beforehand, or that it must. */
export interface Point {
  readonly column: string
  readonly value: unknown
  readonly count: 0 | 1
  readonly comment: string
}

export function recorded({ named, column }: Pick<Place, 'named' | 'column'>): {
  before: Cell[]
  after: Cell[]
} {
  const rows = named.rows.flat()
  return {
    before: rows.flatMap(({ before }) => (before ? [cell(before, column)] : [])),
    after: rows.map((row) => cell(latest(row), column)),
  }
}

export function anyOf(values: readonly Cell[]): Spelled {
  return { one_of: distinct(values, plain).filter(isSpellable).map(spellLiteral) }
}

/** The param that the column holds just as it was sent. A pin has no row to go by, so a list's rows have none. */
function paramIn({ named, term }: Place): string | undefined {
  const isAsSent = isJsonObject(term) && Object.keys(term).length === 1 && !named.listed
  return isAsSent && typeof term.param === 'string' ? term.param : undefined
}

/** The check covers only writes in which a column that the request fills passes these tests. They may refer to `self`. */
export function cover(place: Place, ...tests: readonly Spelled[]): void {
  const { evidence, named, column, term, sent } = place
  // A field that was left out leaves its column as it was, whatever that holds.
  const ifMoved = (test: Spelled): Spelled =>
    isJsonObject(term) && term.if_sent && typeof test !== 'string' ? { ...test, optional: true } : test
  const param = paramIn(place)
  if (param !== undefined) evidence.demand(param, ...tests.map((test) => withSelfAs(named.name, test)))
  else if (sent.has(column) && !column.includes('.'))
    evidence.cellDemands.push(...tests.map((test) => ({ named, column, test: ifMoved(test) })))
}

/** What the column holds, for a test of it. */
export function itself(place: Place): Readonly<Record<string, unknown>> {
  const param = paramIn(place)
  return param === undefined ? { same_as: `self.${place.column}` } : { param }
}

/** Covers only these values, unless the param has a pin already. */
export function pin(place: Place, values: readonly Cell[]): void {
  if (!place.evidence.demands.has(paramIn(place) ?? '')) cover(place, anyOf(values))
}

/** A kind of entry that no recording sent, such as a debit, may move the balance the other way. */
export function pinDirection(place: Place): void {
  const { after } = recorded(place)
  const isKind = /^(type|kind|direction|operation|side)$/.test(wordsOf(place.column).at(-1) ?? '')
  if (isKind && after.every((value) => typeof value === 'string' && isChoice(value))) pin(place, after)
}

/** An amount below zero would move the balance the other way, and no row has one. */
export function pinSign(place: Place, rules: readonly DraftRule[]): void {
  const { evidence, named, column, term, older } = place
  if (evidence.schema.spaceOf(named.table, column)) return
  const amounts = [...recorded(place).after, ...older.map((row) => cell(row, column))]
  const factors = [{ same_as: `${named.name}.${column}` }, term]
  const isStepped = factors.some((one) => JSON.stringify(rules).includes(`"times":${JSON.stringify(one)}`))
  if (isStepped && older.length >= LEAST_OLDER_ROWS && amounts.every((one) => Number(plain(one)) >= 0))
    cover(place, { at_least: '0' })
}

/** Older rows show that the app cuts a text at some length, which no recorded one passed. */
export function pinLength(place: Place): void {
  const sent = recorded(place).after.map(plain)
  for (const most of [...excerptLengths(place, sent), ...piledLength(place, sent)])
    cover(place, { ...itself(place), transform: { cut: most } })
}

const sizeOf = (text: string): number => [...text].length
const greatest = (texts: readonly string[], least = 0): number =>
  texts.reduce((size, text) => Math.max(size, sizeOf(text)), least)

/** A second column for one text, such as an excerpt, holds only the start of the longer ones. */
function excerptLengths({ column, term, terms, older }: Place, sent: readonly string[]): number[] {
  return Object.entries(terms).flatMap(([copy, other]) => {
    if (copy === column || JSON.stringify(other) !== JSON.stringify(term)) return []
    const pairs = older.map((row) => ({ whole: plain(cell(row, column)), part: plain(cell(row, copy)) }))
    const cut = pairs.filter(({ whole, part }) => {
      const start = part.replace(/\s*(\.{3}|…)$/, '')
      return start.length > 1 && start.length < whole.length && whole.startsWith(start)
    })
    const uncut = pairs.filter(({ whole, part }) => whole === part).map(({ whole }) => whole)
    const kept = cut.reduce((least, { part }) => Math.min(least, sizeOf(part)), Number.POSITIVE_INFINITY)
    const most = greatest([...sent, ...uncut], kept)
    return cut.length > 1 && cut.every(({ whole }) => sizeOf(whole) > most) ? most : []
  })
}

/** The texts pile up at the column's greatest length. */
function piledLength({ column, older }: Place, sent: readonly string[]): number[] {
  const texts = distinct(older.map((row) => plain(cell(row, column))))
  const most = greatest(texts)
  const piled = texts.filter((text) => sizeOf(text) === most && /\p{L} \p{L}+ \p{L}/u.test(text))
  const isRound =
    most >= SHORTEST_LIMIT && (most % 10 === 0 || most === 255 || Number.isInteger(Math.log2(most)))
  return isRound && piled.length >= ENOUGH_PILED && greatest(sent) <= most ? [most] : []
}

/** In every row, this sent time comes after another one, as an end does after its start. */
export function pinOrder(place: Place): void {
  const { column, term, terms, sent, saved, older } = place
  if (older.length < LEAST_OLDER_ROWS) return
  const rows = [...older, ...saved]
  const isTime = (value: Cell): boolean => parseTime(plain(value)) !== undefined || isTimeOfDay(value)
  if (!rows.every((row) => isTime(cell(row, column)))) return
  for (const start of sent) {
    const isEarlier = (row: Row): boolean =>
      isTime(cell(row, start)) && isInOrder(cell(row, start), cell(row, column))
    if (JSON.stringify(cell(terms, start)) !== JSON.stringify(term) && rows.every(isEarlier))
      cover(place, { at_least: { same_as: `self.${start}` } })
  }
}

/** In `files/0/97/a.pdf`, the 0 may count the id's hundreds or thousands. The check covers only the recorded block of ids. */
export function pinFolder({ evidence, named, term, saved }: Place): void {
  const column = named.table.key.join()
  const [start, afterId] = JSON.stringify(term).split(`",${JSON.stringify({ same_as: `self.${column}` })}`)
  const folder = afterId === undefined ? Number.NaN : Number(/\/(\d+)\/0*$/.exec(start ?? '')?.[1])
  const size = [100, 1000, 10_000].find((one) =>
    saved.every((row) => Math.floor(Number(plain(cell(row, column))) / one) === folder),
  )
  if (size) evidence.cellDemands.push({ named, column, test: { at_most: String((folder + 1) * size - 1) } })
}

/** In an edit, a password that is left blank mostly means that it is to stay. */
export function pinFilledCredentials(evidence: KindEvidence): void {
  const { saves, named } = evidence
  for (const param of named[0]?.change === 'changed' ? paramNames(saves) : [])
    if (saves.every((save) => isMask(plain(save.items(param)[0]))))
      evidence.demand(param, { one_of: [{ param }], except: '' })
}

/** A second column for one text, such as `email_key`, may hold it in lower case, as every recorded one already was. */
export function pinLowerCase(place: Place): void {
  const { column, term, terms, older } = place
  const texts = [...recorded(place).after, ...older.map((row) => cell(row, column))].map(plain)
  const isFolded =
    wordsOf(column).some((word) =>
      /^(lower|lowercase|normali[sz]ed|canonical|key|search|folded)$/.test(word),
    ) &&
    texts.every((text) => text === text.toLowerCase()) &&
    Object.values(terms).filter((other) => JSON.stringify(other) === JSON.stringify(term)).length > 1
  if (isFolded && isJsonObject(term) && !term.transform)
    cover(place, { ...itself(place), transform: 'lower' })
}

/** A reference that was always sent empty, as a coupon was, may call for a step of a counter in the row that it names. */
export function pinCounted(place: Place): void {
  const { evidence, named, column, term } = place
  const target = evidence.schema.targetOf(named.table, column)
  if (!target || named.change !== 'added' || !isJsonObject(term) || typeof term.param !== 'string') return
  const [sent, other] = distinct(
    evidence.saves.map((save) => save.items(String(term.param))[0] ?? null),
    plain,
  )
  if (!recorded(place).after.every(isBlank) || !isSpellable(sent) || other !== undefined) return
  // Older rows cannot rule a counter out, since it may count more than the rows that are left.
  const mayCount = (one: Column): boolean =>
    one.type === 'integer' &&
    !target.key.includes(one.name) &&
    !evidence.schema.refers(target, one) &&
    !soundsLikeFlag(one.name)
  if (target.columns.some(mayCount)) evidence.demands.set(term.param, [spellLiteral(sent)])
}
