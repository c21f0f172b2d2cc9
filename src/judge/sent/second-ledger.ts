// The first ledger asks what explains each moved cell. This one asks where each sent value went: it must be read by
// a rule, pinned, or named as not stored. A request {ref: "A", amount: 7000} under a check that reads only `ref` is
// INDETERMINATE, whether the app stored the amount or dropped it.
import type { Expression } from '../../contract/expression.js'
import { accountedParams, notStoredLine, pinnedLine, rulesOf, selectorsOf } from '../../contract/inputs.js'
import { because, type Reason } from '../../model/reason.js'
import { isScopeHeader } from '../../model/request.js'
import { wordsOf } from '../../model/secret-names.js'
import { cell, isList, itemsOf, type Param, type Params, type Value } from '../../model/value.js'
import { isInLimit, valuesOf } from '../values-of.js'
import { documentItems } from '../values/documents.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { isIntended } from '../values/compare.js'
import { isClock } from '../values/time.js'
import { covers } from '../write.js'
import { isFollowed } from './headers.js'
import { staleCondition } from './if-match.js'
import { unlandedParams } from './landed.js'
import { unrecordedFeatures } from './unrecorded-texts.js'

const MAX_NAMED = 20
const LONGEST_NAME = 80
/** GraphQL's `@skip` and `@include` decide whether a call is made. */
const DIRECTIVE = /\.@(skip|include)\.if$/

/** How the write differs from those that the check was made for. If it does, a row that seems wrong may be right. */
export function unknownValues(context: WriteContext): Reason[] {
  const { write, contract, tables, span } = context
  const known = new Set(accountedParams(contract))
  const moved = tables.entries.filter(({ period }) => covers(span, period)).map(({ change }) => change)
  const terms = (table: string, column: string): Expression[] => termsOf(context, table, column)
  const names = [
    ...Object.keys(write.params).filter((name) => !known.has(name) && !write.unsent?.includes(name)),
    ...Object.entries(write.headers ?? {})
      .filter(([name, value]) => isFollowed(name, value, { moved, actor: write.actor, termsOf: terms }))
      .map(([name]) => name),
    ...(write.credentials ?? []).filter(
      (name) =>
        !known.has(name) &&
        (contract.accounts.credentials?.includes(name) === false || hasOwnColumn(context, name)),
    ),
  ]
  const pins = Object.entries(contract.accounts.pinned).flatMap(([name, pin]) =>
    (pin.is === 'agree' ? pin.parts : [pin]).flatMap((one) => brokenPin(context, name, one) ?? []),
  )
  return [
    ...(names.length > 0 ? [unaccounted(names, write.headers)] : []),
    ...pins,
    ...staleCondition(context),
    ...unrecordedFeatures(context, false),
  ]
}

/** The sent values that no stored row shows, because each rule that reads them held without them. */
export function unlandedValues(context: WriteContext): Reason[] {
  return unlandedParams(context).map((name) =>
    because(
      'value-unaccounted',
      `no stored row shows the sent value ${name}: the rules held without it. If the app may drop it, add to the contract: ${notStoredLine([name])}`,
      name,
    ),
  )
}

/** A column that a row's rules do not name must keep its default. */
function termsOf({ contract, tables }: WriteContext, table: string, column: string): Expression[] {
  const rules = rulesOf(contract).filter(
    (rule) => ('link' in rule ? rule.table : 'table' in rule.place && rule.place.table) === table,
  )
  const terms = rules.flatMap(selectorsOf).flatMap((selector) => cell(selector, column) ?? [])
  const fallback = tables.schemaOf(table)?.columns.find(({ name }) => name === column)?.default
  const isUnnamed = rules.length > 0 && terms.length === 0 && fallback?.kind === 'value'
  return isUnnamed ? [{ is: 'literal', value: fallback.value }] : terms
}

/** A `push_token` is no way to sign in, but data, if the record has such a column and no rule tests it. */
function hasOwnColumn({ contract, tables }: WriteContext, field: string): boolean {
  const own = wordsOf(field.split(/[.[\]]+/).findLast(Boolean) ?? '')
  // `newPassword` is kept in `password_hash`, and `current_password` only proves who asks.
  const words =
    own.includes('password') && !own.some((word) => /^(current|old)$/.test(word)) ? ['password'] : own
  return contract.effects.some((effect) => {
    const tested = selectorsOf(effect).flatMap(Object.keys)
    const columns =
      'table' in effect.place && effect.kind !== 'record_deleted'
        ? (tables.schemaOf(effect.place.table)?.columns ?? [])
        : []
    const namesakes = columns
      .map(({ name }) => name)
      .filter((name) => words.every((word) => wordsOf(name).includes(word)))
    return namesakes.length > 0 && !namesakes.some((name) => tested.includes(name))
  })
}

function unaccounted(all: readonly string[], headers: Params = {}): Reason {
  const names = all.slice(0, MAX_NAMED)
  const listed = `${names.map(shown).join(', ')}${all.length > names.length ? ' and more' : ''}`
  const [noun, them] = all.length > 1 ? ['values', 'them'] : ['value', 'it']
  // A line with a masked name would account for nothing.
  const plain = names.filter((name) => shown(name) === name)
  const choosing = plain.filter(
    (name) => DIRECTIVE.test(name) || (Object.hasOwn(headers, name) && isScopeHeader(name)),
  )
  const others = plain.filter((name) => !choosing.includes(name))
  const advice = [
    `Record a save that sends ${them}, or write a rule`,
    others.length > 0 && `if the app does not store ${them}, add to the contract: ${notStoredLine(others)}`,
    choosing.length > 0 &&
      `to hold what chooses the tenant or the operation to one value, add to the contract: ${pinnedLine(choosing)}`,
  ]
  const text = `no rule reads the sent ${noun} ${listed}. ${advice.filter(Boolean).join('; ')}`
  return because('value-unaccounted', text, listed)
}

/** A reason holds no record value, and a JSON object may be keyed by addresses or tokens. */
function shown(name: string): string {
  // In a document, `.@` starts the name of a GraphQL directive or an XML attribute.
  const isMarkup = /(^|\.)(query|raw_body)\./.test(name) && !/(?<!\.)@/.test(name)
  return (isMarkup ? name : name.replace(/[^[\]]*@[^[\]]*/g, '*'))
    .replace(/[\w-]{20,}/g, (part) => (/\d/.test(part) ? '*' : part))
    .slice(0, LONGEST_NAME)
}

function brokenPin({ write, scope }: WriteContext, name: string, pin: Expression): Reason | undefined {
  const isUnsent = write.unsent?.includes(name) ?? false
  const given = cell(write.params, name)
  // A run that gives its params itself need not repeat the constants of the app's form.
  if (given === undefined && !isUnsent) return undefined
  const isNow = pin.is === 'clock' && !isList(given) && isClock(given, pin, scope.window)
  if (isNow) return undefined
  const holds = attempt(() =>
    'limit' in pin
      ? given === undefined || itemsOf(given).every((item) => isInLimit(item, pin, scope))
      : valuesOf(pin, scope).some((value) =>
          given === undefined ? isEmpty(value) : isPinnedValue(given, value, pin),
        ),
  )
  // The rule that the pin refers to has failed and gives its own reason, so the pin adds none.
  if (holds === true || (holds instanceof Indeterminate && holds.awaits !== undefined)) return undefined
  const problem = given === undefined ? 'the request lacks it' : 'here it is not'
  const tied = 'limit' in pin ? 'is within its limit under "pinned"' : 'agrees with what "pinned" ties it to'
  const fixed = pin.except ? 'is not the value that "pinned" excepts' : 'has one value'
  const kept = pin.is === 'literal' || pin.is === 'one_of' ? fixed : tied
  return because(
    'pin-differs',
    `the check covers only writes in which ${name} ${kept}, and ${problem}. Record such a save too; if it has no bearing on what is stored, move it from "pinned" to ${notStoredLine([name])}`,
    name,
  )
}

/** A list must equal a pinned list, or hold the pinned value in each place. */
function isPinnedValue(given: Param, value: Value, pin: Expression): boolean {
  const [items, list] = [itemsOf(given), documentItems(value)]
  const same = (a: Value, b: Value | undefined): boolean => b !== undefined && isIntended(a, b, 'other', pin)
  if (list && items.length === list.length && items.every((item, at) => same(item, list[at]))) return true
  return items.length > 0 && items.every((item) => same(item, value))
}

/** Whether the value is empty, so that sending it and leaving it out mean the same. */
function isEmpty(value: Value): boolean {
  return value === null || value === '' || value === false || documentItems(value)?.length === 0
}
