// A sent value that a rule reads may also decide what else the app does. It is then pinned to what the recordings cover.
import { latest } from '../../judge/ledger.js'
import { isInOrder } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { isMask } from '../../model/mask.js'
import type { Column } from '../../model/schema.js'
import { cell, type Row, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { soundsLikeFlag, wordsOf } from './names.js'
import { paramNames } from './param-sources.js'
import { LEAST_OLDER_ROWS } from './regularities.js'
import type { Named, Spelled } from './value-origin.js'

export type Cell = Value | undefined

/** One column of a rule's row. */
export interface Place {
  readonly evidence: KindEvidence
  readonly named: Named
  readonly column: string
  readonly term: unknown
  /** The table's rows before the first recording. */
  readonly older: readonly Row[]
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

/** Pins the param that the column holds as it was sent. */
export function pin(
  { evidence: { demands }, term }: Pick<Place, 'evidence' | 'term'>,
  values: readonly Cell[],
): void {
  if (!isJsonObject(term) || typeof term.param !== 'string' || Object.keys(term).length > 1) return
  if (!demands.has(term.param)) demands.set(term.param, [anyOf(values)])
}

/** A kind of entry that no recording sent, such as a debit, may move the balance the other way. */
export function pinDirection(place: Place): void {
  const { after } = recorded(place)
  const isKind = /^(type|kind|direction|operation|side)$/.test(wordsOf(place.column).at(-1) ?? '')
  if (isKind && after.every((value) => typeof value === 'string' && isChoice(value))) pin(place, after)
}

/** An amount below zero would move the balance the other way, and no row has one. */
export function pinSign({ evidence, named, column, term, older }: Place, rules: readonly DraftRule[]): void {
  if (!named.isEffect || !isJsonObject(term) || typeof term.param !== 'string' || term.transform) return
  if (evidence.schema.spaceOf(named.table, column)) return
  const amounts = [...recorded({ named, column }).after, ...older.map((row) => cell(row, column))]
  const isStepped = JSON.stringify(rules).includes(`"times":${JSON.stringify({ param: term.param })}`)
  if (isStepped && older.length >= LEAST_OLDER_ROWS && amounts.every((one) => Number(plain(one)) >= 0))
    evidence.demand(term.param, { at_least: '0' })
}

/** A second column for one text, such as an excerpt, holds only the start of the longer ones in older rows. */
export function pinLength({ evidence, column, term, older }: Place, rule: DraftRule): void {
  if (!isJsonObject(term) || typeof term.param !== 'string' || Object.keys(term).length > 1) return
  const sent = evidence.saves.map((save) => plain(save.items(String(term.param))[0]))
  for (const [copy, other] of Object.entries(allTerms(rule))) {
    if (copy === column || JSON.stringify(other) !== JSON.stringify(term)) continue
    const pairs = older.map((row) => ({ whole: plain(cell(row, column)), part: plain(cell(row, copy)) }))
    const cut = pairs.filter(({ whole, part }) => {
      const start = part.replace(/\s*(\.{3}|…)$/, '')
      return start.length > 1 && start.length < whole.length && whole.startsWith(start)
    })
    if (cut.length < 2) continue
    const uncut = pairs.filter(({ whole, part }) => whole === part).map(({ whole }) => whole)
    const sizeOf = (text: string): number => [...text].length
    const kept = cut.reduce((least, { part }) => Math.min(least, sizeOf(part)), Number.POSITIVE_INFINITY)
    const most = [...sent, ...uncut].reduce((size, text) => Math.max(size, sizeOf(text)), kept)
    if (cut.every(({ whole }) => sizeOf(whole) > most))
      evidence.demand(term.param, { ...term, transform: { cut: most } })
  }
}

/** In every row, this sent time comes after another one, as an end does after its start. */
export function pinOrder({ evidence, named, column, term, older }: Place, rule: DraftRule): void {
  const isAsSent = (one: unknown): one is { param: string } =>
    isJsonObject(one) && typeof one.param === 'string' && !one.transform && !one.if_sent
  if (!named.isEffect || !isAsSent(term) || older.length < LEAST_OLDER_ROWS) return
  const rows = [...older, ...named.rows.flat().map(latest)]
  if (!rows.every((row) => parseTime(plain(cell(row, column))))) return
  for (const [start, other] of Object.entries(allTerms(rule))) {
    const isEarlier = (row: Row): boolean =>
      parseTime(plain(cell(row, start))) !== undefined && isInOrder(cell(row, start), cell(row, column))
    if (isAsSent(other) && other.param !== term.param && rows.every(isEarlier))
      evidence.demand(term.param, { at_least: { same_as: `${named.name}.${start}` } })
  }
}

/** In an edit, a password that is left blank mostly means that it is to stay. */
export function pinFilledCredentials(evidence: KindEvidence): void {
  const { saves, named } = evidence
  for (const param of named[0]?.change === 'changed' ? paramNames(saves) : [])
    if (saves.every((save) => isMask(plain(save.items(param)[0]))))
      evidence.demand(param, { one_of: [{ param }], except: '' })
}

/** A second column for one text, such as `email_key`, may hold it in lower case, as every recorded one already was. */
export function pinLowerCase(place: Place, rule: DraftRule): void {
  const { evidence, column, term, older } = place
  const texts = [...recorded(place).after, ...older.map((row) => cell(row, column))].map(plain)
  const isFolded =
    wordsOf(column).some((word) =>
      /^(lower|lowercase|normali[sz]ed|canonical|key|search|folded)$/.test(word),
    ) &&
    texts.every((text) => text === text.toLowerCase()) &&
    Object.values(allTerms(rule)).filter((other) => JSON.stringify(other) === JSON.stringify(term)).length > 1
  if (isFolded && isJsonObject(term) && typeof term.param === 'string' && !term.transform)
    evidence.demand(term.param, { ...term, transform: 'lower' })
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
