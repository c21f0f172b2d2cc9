// An app often does more at one particular value: it stamps a ticket that becomes closed, marks an event whose last seat
// goes, or tells the earlier assignee. Older rows show such values. A write that meets one, as no recording did, is INDETERMINATE.
import { latest } from '../../judge/ledger.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import { countedStates } from './counted-states.js'
import type { Condition } from './condition.js'
import { allTerms, isMoved, isStep, linkOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf, spellLiteral } from './explanation.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { pinUnmarked } from './marked-words.js'
import { alike, soundsLikeFlag, wordsOf } from './names.js'
import { MOST_STATES } from './regularities.js'
import {
  anyOf,
  type Cell,
  pin,
  pinCounted,
  pinDirection,
  pinFolder,
  pinLength,
  pinLowerCase,
  pinOrder,
  pinSign,
  type Place,
  type Point,
  recorded,
} from './sent-choices.js'
import type { Named } from './value-origin.js'
import { forEach, requestedRows, writtenRows } from './written-rows.js'

const ENOUGH_ROWS = 3
/** Among this many rows, a flag seldom splits a column of numbers by chance. */
const BEYOND_CHANCE = 12

/** The preconditions. A sent value gets a pin, among the evidence's demands. */
export function turningPoints(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const hasAmount = rules.some((rule) =>
    /"times":\{"(param|same_as)"/.test(JSON.stringify(rule.keys.columns ?? '')),
  )
  const requested = new Set(requestedRows(evidence, rules).map(({ named }) => named))
  return writtenRows(evidence, rules).flatMap((written) => {
    const { named, rule } = written
    const { table, name } = named
    const points = Object.entries(written.terms).flatMap(([column, term]) => {
      const place = { ...written, column, term }
      if (hasAmount) pinDirection(place)
      if (written.sent.has(column)) {
        pinLowerCase(place)
        pinLength(place)
      }
      if (written.sent.has(column) && requested.has(named)) {
        pinOrder(place)
        pinSign(place, rules)
        pinUnmarked(place)
      }
      pinCounted(place)
      pinFolder(place)
      const isEdit = named.change === 'changed' && isMoved(named, column)
      if (isEdit && !written.isMany) askIfThreshold(place)
      return [
        ...(isEdit || named.change === 'added' ? markedStates(place) : []),
        ...(isEdit ? [...limits(place), ...firstValue(place, rules), ...newValue(place, rule)] : []),
      ]
    })
    points.push(...countedStates(written, rules))
    if (table.key.length === 0) return []
    const keys = table.key.map((key) => [key, { same_as: `${name}.${key}` }])
    const conditions = points
      .filter(({ column }) => ![column, ...table.key].join().includes('.'))
      .map(({ column, value, ...rest }) => ({
        table,
        link: Object.fromEntries([...keys, [column, value]]),
        ...rest,
      }))
    return written.isMany ? forEach(named, conditions) : conditions
  })
}

/** The states in which, and only in which, older rows have a stamp or a flag: `closed` for `closed_at`. */
function markedStates(place: Place): Point[] {
  const { named, column, older } = place
  const { before, after } = recorded(place)
  const states = [...groupBy(older, (row) => plain(cell(row, column))).values()]
  const isState =
    states.length <= Math.min(MOST_STATES, older.length / 2) &&
    [...after, ...states.map(([row]) => cell(row, column))].every(
      (value = null) => value !== '' && isChoice(value),
    )
  const isSent = place.sent.has(column)
  if (!named.isEffect || !isState || !(isSent || (before.length > 0 && typeof place.term === 'string')))
    return []
  const rows = named.rows.flat()
  return named.table.columns.flatMap(({ name }): Point[] => {
    const isSet = (row: Row): boolean => !isBlank(cell(row, name))
    const isMark = (row: Row): boolean =>
      !isSent || soundsLikeFlag(name) || parseTime(plain(cell(row, name))) !== undefined
    const marked = states.filter((own) => own.some(isSet))
    const follows =
      name !== column &&
      !named.sentColumns.has(name) &&
      marked.length > 0 &&
      marked.every((own) => own.length > 1 && own.every((row) => isSet(row) && isMark(row))) &&
      older.length - marked.flat().length >= ENOUGH_ROWS
    // The states on the other side, if all the recorded rows were on one.
    const unlike = (own: readonly Row[]): Cell[] =>
      follows && new Set(own.map(isSet)).size === 1
        ? states.flatMap(([row = {}]) => (isSet(row) === own.some(isSet) ? [] : [cell(row, column)]))
        : []
    const [left, entered] = [
      unlike(rows.flatMap((row) => (row.before ? [row.before] : []))),
      unlike(rows.map(latest)),
    ]
    const isAmong = (values: readonly Cell[], value: Cell): boolean =>
      values.some((one) => sameValue(one, value))
    if (before.some((one) => isAmong(left, one)) || after.some((one) => isAmong(entered, one))) return []
    const others = states.map(([row]) => cell(row, column)).filter((one) => !isAmong(entered, one))
    if (entered.length > 0) pin(place, [...after, ...others])
    const comment = `Older rows have a ${name} with some values of ${column}, and none with the others.`
    return left.length > 0 ? [{ column, value: anyOf(left), count: 0, comment }] : []
  })
}

/** A stamp or a flag such as `email_verified_at` may be reset only if the sent value that it is named for is new. */
function newValue({ named, column, term }: Place, rule: DraftRule): Point[] {
  const { before, after } = recorded({ named, column })
  const isAlwaysNew = before.every((value, at) => !sameValue(value, after[at]))
  if (!named.isEffect || !isAlwaysNew || !isJsonObject(term) || typeof term.param !== 'string') return []
  const follower = Object.entries(allTerms(rule)).find(
    ([name, other]) =>
      name !== column &&
      alike(column, name) &&
      isMoved(named, name) &&
      !/"(param|same_as|lookup|step)"/.test(JSON.stringify(other)),
  )
  const comment = `Every recorded save changed the ${column}, which may be why its ${follower?.[0]} moved.`
  return follower ? [{ column, value: term, count: 0, comment }] : []
}

/** A stepped number has a limit, 0 or another number of its row, if the older rows there have a state that no others have. */
function limits(place: Place): Point[] {
  const { evidence, named, column, term, older } = place
  const { table } = named
  const step = readingsOf(term).find(isStep)
  if (!isJsonObject(step)) return []
  const plainColumns = table.columns.filter((one) => one.name !== column && !table.key.includes(one.name))
  const isStated = (isAt: (row: Row) => boolean): boolean => {
    const [at, rest] = [older.filter(isAt), older.filter((row) => !isAt(row))]
    const isOwnState = (name: string): boolean =>
      (soundsLikeFlag(name) ||
        (at.length >= ENOUGH_ROWS && distinctCount(older.map((row) => cell(row, name))) === 2) ||
        /^(status|state|available|active|full|complete|paid)/i.test(wordsOf(name).at(-1) ?? '')) &&
      distinctCount(at.map((row) => cell(row, name))) === 1 &&
      rest.every((row) => !sameValue(cell(row, name), cell(at[0], name)))
    return rest.length >= ENOUGH_ROWS && plainColumns.some(({ name }) => isOwnState(name))
  }
  const bounds = plainColumns
    .filter(
      (one) => !evidence.schema.refers(table, one) && older.every((row) => isNumber(cell(row, one.name))),
    )
    .map(({ name }) => name)
    .filter((name) => !isMoved(named, name))
  const comment = `Older rows whose ${column} is at this limit have a state of their own.`
  return [undefined, ...bounds].flatMap((bound): Point[] => {
    const isAt = (row: Row): boolean =>
      bound === undefined ? plain(cell(row, column)) === '0' : sameValue(cell(row, column), cell(row, bound))
    if (!isStated(isAt)) return []
    const same = (name: string): unknown => ({ same_as: `${named.name}.${name}` })
    // What is left must not equal what is taken, and the bound must not equal the new value.
    const taken =
      Number(step.step) < 0 && (step.times ? step.step === -1 && step.times : String(-Number(step.step)))
    const reaching =
      bound === undefined ? taken && { column, value: taken } : { column: bound, value: same(column) }
    // The size of a list's step is another rule's to say, so the row is tested as the write leaves it.
    if (
      place.isMany &&
      reaching &&
      bound === undefined &&
      !named.rows.flat().some((row) => isAt(latest(row)))
    )
      evidence.cellDemands.push({
        named,
        column,
        test: { one_of: [{ same_as: `self.${column}` }], except: '0' },
      })
    const leaving = { column, value: bound === undefined ? '0' : same(bound) }
    const rows = named.rows.flat()
    return [
      ...(reaching && (bound || !place.isMany) && !rows.some((row) => isAt(latest(row))) ? [reaching] : []),
      ...(rows.some(({ before = {} }) => isAt(before)) ? [] : [leaving]),
    ].map((point) => ({ ...point, count: 0, comment }))
  })
}

/** A flag such as `is_low` that older rows have on one side of a number may follow it, and no rule can say where it turns. */
function askIfThreshold({ evidence, named, column, term, older }: Place): void {
  const isSent = named.sentColumns.has(column) && !evidence.schema.targetOf(named.table, column)
  if (!(isSent || isStep(term)) || !older.every((row) => isNumber(cell(row, column)))) return
  // Two flags that go together, such as staff and superuser, show no threshold.
  if (new Set(older.map((row) => plain(cell(row, column)))).size <= 2) return
  for (const { name } of named.table.columns) {
    if (!soundsLikeFlag(name) || isMoved(named, name)) continue
    const sides = [...groupBy(older, (row) => plain(cell(row, name))).values()]
    const [a = [], b = []] = sides.map((rows) =>
      rows.map((row) => Number(plain(cell(row, column)))).sort((x, y) => x - y),
    )
    const isSplit = sides.length === 2 && (a.at(-1)! < b[0]! || b.at(-1)! < a[0]!)
    // A step that meets one limit, such as no seats left, has a precondition. A counter is merely 0 in a new row.
    const isLimit = !isSent && [a, b].some((side) => new Set(side).size === 1)
    if (isSplit && !isLimit && Math.min(a.length, b.length) >= ENOUGH_ROWS && older.length >= BEYOND_CHANCE)
      evidence.misses.add(
        `in older rows of ${named.table.name}, ${name} turns at some ${column}, and no recorded save moved it. Accept this if it does not follow ${column}`,
      )
  }
}

/** A column that was always empty shows nothing of what becomes of an old value: its counter, or its place in a history. */
function firstValue(place: Place, rules: readonly DraftRule[]): Point[] {
  const { evidence, named, column } = place
  const { before, after } = recorded(place)
  const isFirst = before.every((value) => value === null || value === '') && distinctCount(before) === 1
  if (!named.isEffect || !named.sentColumns.has(column) || !isFirst) return []
  const isCounted = rules.some(
    (rule) =>
      JSON.stringify(linkOf(rule)).includes(JSON.stringify(`${named.name}.${column}`)) &&
      Object.values(allTerms(rule)).some(isStep),
  )
  const isRead = JSON.stringify(rules).includes(`"${named.name}.${column}","before":true`)
  const isLogged = !isRead && evidence.named.some((log) => logsChange(log, after))
  const comment = `No recorded save replaced an earlier ${column}.`
  return isCounted || isLogged ? [{ column, value: spellLiteral(before[0]), count: 1, comment }] : []
}

/** Whether the rule adds a row with these values in a column such as `new_value`, and nothing in the `old_value` beside it. */
function logsChange({ change, table: { columns }, rows }: Named, values: readonly Cell[]): boolean {
  const pairs = columns.flatMap(({ name: old }) => {
    const [, rest] = /^(?:old|previous|prev|from)_?(.*)$/i.exec(old) ?? []
    return columns
      .filter(({ name }) => name.replace(/^(new|to)_?/i, '') === rest)
      .map(({ name }) => ({ old, name }))
  })
  return (
    change === 'added' &&
    pairs.some(({ old, name }) =>
      rows.every((own, at) =>
        own
          .map(latest)
          .some((row) => isBlank(cell(row, old)) && plain(cell(row, name)) === plain(values[at])),
      ),
    )
  )
}
