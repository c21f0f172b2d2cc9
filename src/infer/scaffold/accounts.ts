// The second ledger of a proposed check: an entry for each sent value that no rule reads.
import type { Accounts } from '../../contract/contract.js'
import { isCookie, isLanguagePart } from '../../model/client-settings.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject, toPlain } from '../../model/json.js'
import { cell, isList, itemsOf, type Param, textOf } from '../../model/value.js'
import type { DraftRule, OpenQuestion } from './draft.js'
import { unrecordedFeatures } from './lossy-transforms.js'
import { alike, identifier, soundsLikeCounter, unusedName } from '../rules/names.js'
import { plain } from '../rules/indexed-save.js'
import { renamed } from '../rules/used-params.js'
import type { UnprovedCheck } from './proposal.js'
import { isChoice, spelling } from './sent-values.js'
import { type KindParam, varies, type WriteKind } from './write-kind.js'

export interface ScaffoldedAccounts {
  /** Each param that the check reads, pins or names as not stored: from its name in the kind to its name in the check. */
  readonly names: Readonly<Record<string, string>>
  readonly pinned: Readonly<Record<string, unknown>>
  readonly notStored: readonly string[]
  /** Absent where the recordings hold no request. */
  readonly credentials?: readonly string[]
  readonly unproved?: Accounts['unproved']
  readonly recordedWithout: Accounts['recordedWithout']
  readonly questions: readonly OpenQuestion[]
}

/** A value that never varied is pinned. One that did is not stored only if the rules explain every cell without it. */
export function accountsOf(kind: WriteKind, proposal: UnprovedCheck): ScaffoldedAccounts {
  const rules = [...proposal.effects, ...proposal.related]
  const open = [...new Set(rules.flatMap(({ keys }) => questionsIn(keys)))]
  const loose =
    open[0] ?? looseCell(rules) ?? (proposal.misses.length > 0 ? 'what the save moves' : undefined)
  const names = new Map(Object.entries(proposal.params))
  const read = kind.params.filter(({ name }) => names.has(name))
  const pinned = new Map<string, unknown>()
  const notStored: string[] = []
  const questions = open.map((name) => ({
    name,
    text: `nothing that was sent or stored explains ${name}. Write what it must hold in place of its open_question`,
  }))

  for (const param of [...kind.params, ...kind.fixed]) {
    const isSegment = param.carrier?.from === 'segment'
    const given = cell(proposal.pinned, param.name)
    const isRead = names.has(param.name)
    if (!isRead && param.isLengths) continue
    // The route's own pattern pins a word of the path.
    if (!isRead && isSegment && !varies(param.values) && !param.declared) continue
    const taken = (name: string): boolean =>
      [...names.values()].includes(name) ||
      kind.params.some((other) => other !== param && other.name === name)
    const name =
      names.get(param.name) ??
      (isSegment && !param.declared ? unusedName(identifier(param.after ?? param.name), taken) : param.name)
    names.set(param.name, name)
    // Two fields that were always equal must stay so, whichever of them the app stores.
    const twin = isRead || !varies(param.values) ? undefined : twinOf(param, read)
    if (given !== undefined) pinned.set(name, twin ? { param: twin.name } : given)
    // An app falls back to a setting of its own where it does not offer the one that a client asks for.
    else if (isSetting(param) && varies(param.values))
      pinned.set(name, { one_of: distinct(param.values, spelling).map(literal) })
    if (isRead || pinned.has(name)) continue
    const isNoise = param.isKey || param.isCallId || proposal.notStored?.includes(param.name)
    const pin = isNoise ? undefined : pinOf(param, read)
    const sign = isSegment
      ? 'it is part of the path'
      : (cell(proposal.storedSigns, param.name) ??
        (loose && `${loose} is not exactly known, and may come from it`))
    if (pin !== undefined) pinned.set(name, pin)
    else if (!isNoise && !sign && isFewChoices(param))
      pinned.set(name, { one_of: distinct(param.values, spelling).map(literal) })
    else if (isNoise || !sign) notStored.push(name)
    else {
      pinned.set(name, { open_question: `sent.${name}` })
      const text = `no rule reads the sent value ${name}, and it cannot be called not stored: ${sign}. Write a rule that reads it, or move it to not_stored`
      questions.push({ name: `sent.${name}`, text })
    }
  }
  if (kind.hasUploads && loose) {
    const text = `the save uploads a file, and ${loose} may come from its content, which no check sees`
    questions.push({ name: 'uploaded_file', text })
  }
  const { recomputed: moved, logged: unmoved, copies: longer = {} } = proposal
  const unsent = [...kind.params, ...kind.fixed].flatMap(({ name, carrier }) =>
    carrier?.from === 'header' && isLanguagePart(carrier.name) ? (names.get(name) ?? []) : [],
  )
  const unproved = {
    ...(unsent.length > 0 && { unsent }),
    ...(moved?.length && { moved }),
    ...(unmoved?.length && { unmoved }),
    ...(Object.keys(longer).length > 0 && { longer }),
  }
  const entries = [...pinned].map(([name, pin]) => [name, renamed(pin, names)])
  return {
    names: Object.fromEntries(names),
    pinned: Object.fromEntries(entries),
    notStored,
    credentials: kind.credentials,
    ...(Object.keys(unproved).length > 0 && { unproved: { sent: [], unsent: [], ...unproved } }),
    recordedWithout: unrecordedFeatures(rules, read, names),
    questions,
  }
}

function isSetting({ carrier }: KindParam): boolean {
  return carrier?.from === 'header' && (isLanguagePart(carrier.name) || isCookie(carrier.name))
}

/** The recorded choices did not affect the stored rows, but another choice might. */
function isFewChoices(param: KindParam): boolean {
  const isFlag = param.values.every((value) => typeof value === 'boolean')
  return (
    (isFlag || distinct(param.values, spelling).length < param.values.length) &&
    param.values.every((value) => !isList(value) && (value === null || isChoice(value)))
  )
}

function twinOf({ values }: KindParam, read: readonly KindParam[]): KindParam | undefined {
  return read.find((other) => other.values.every((value, at) => spelling(value) === spelling(values[at])))
}

function pinOf(param: KindParam, read: readonly KindParam[]): unknown {
  const { name, values } = param
  const twin = twinOf(param, read)
  const [first = null] = values
  const items = values.flatMap(itemsOf)
  const lengths = (lists: readonly Param[]): string =>
    lists.map((one) => (isList(one) ? one.length : '')).join()
  const lists = read.filter((other) => other.values.every(isList))
  // A list of any length, each of whose items is the same.
  const mayGrow = varies(values) || lists.some((list) => lengths(list.values) === lengths(values))
  if (mayGrow && items.length > 1 && values.every(isList) && !varies(items)) return literal(items[0] ?? null)
  // A form may say how many rows it sends.
  const counted = lists.find(
    (list) => !values.some(isList) && lengths(list.values) === items.map(plain).join(),
  )
  if (counted && (varies(values) || soundsLikeCounter(name)))
    return { param: counted.name, transform: 'count' }
  if (varies(values)) return twin && { param: twin.name }
  // A hidden copy of a field, such as `initial_date`, may be a constant or may follow the field.
  const isCopy = twin && alike(twin.name, name) && !isList(first)
  return isCopy ? { one_of: [literal(first), { param: twin.name }] } : literal(first)
}

function literal(param: Param): unknown {
  if (isList(param)) return param.map((item) => (item === null ? null : textOf(item)))
  return param === null ? { is: null } : typeof param === 'boolean' ? toPlain(param) : textOf(param)
}

function questionsIn(data: unknown): string[] {
  if (!isJsonObject(data) && !Array.isArray(data)) return []
  const own = isJsonObject(data) && typeof data.open_question === 'string' ? [data.open_question] : []
  return [...own, ...Object.values(data).flatMap(questionsIn)]
}

/** A column or a count that its rule allows several values for. A new row's own key comes from no request. */
function looseCell(rules: readonly DraftRule[]): string | undefined {
  const isLoose = (term: unknown): boolean =>
    isJsonObject(term) &&
    ('contains' in term ||
      'pattern' in term ||
      'one_of' in term ||
      term.is === 'random' ||
      (term.is === 'fresh' && term.format !== 'uuid') ||
      (term.optional === true && term.is !== 'clock') ||
      isLoose(term.times) ||
      (Array.isArray(term.agree) && term.agree.every(isLoose)) ||
      (isJsonObject(term.document) && Object.values(term.document).some(isLoose)))
  const found = rules.flatMap(({ keys: { name, count, columns } }) => [
    ...Object.entries(isJsonObject(columns) ? columns : {}).flatMap(([column, term]) =>
      isLoose(term) ? `${String(name)}.${column}` : [],
    ),
    ...(isJsonObject(count) && 'min' in count ? [`the number of rows of ${String(name)}`] : []),
  ])
  return found[0]
}
