// For a column that cannot be derived: the tightest test of its form that the recordings allow.
import { memoized } from '../../model/collections.js'
import { containsText, isAddress, isUserAgent, keysOfDocument } from '../../judge/values/text-tests.js'
import { clockOf, parseTime } from '../../judge/values/time.js'
import {
  type Format,
  holdsMask,
  holdsSentMasks,
  isMask,
  maskedLabel,
  unmaskedParts,
} from '../../model/mask.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, differingColumns, fingerprint, isBytes, sameValue, type Value } from '../../model/value.js'
import { formatOf } from '../../model/value-format.js'
import {
  agreeing,
  type Explanation,
  isSpellable,
  neverVaried,
  type Question,
  valuesIn,
} from './explanation.js'
import { alike, soundsLikeDigest, wordsOf } from './names.js'
import { wasStored } from './older-values.js'
import { steadyPhrases } from './steady-phrases.js'
import { copyOfColumn, snapshotOf } from './snapshots.js'
import type { ValueOrigin, Spelled } from './value-origin.js'
import {
  bySave,
  distinctCount,
  isDistinctive,
  plain,
  type IndexedSave,
  type Sample,
  storedIn,
} from './indexed-save.js'

const SHORTEST_RANDOM_PART = 10
const MOST_PARTS = 12
/** What may stand before and after the random part of a key, as in `private/…` and `….pdf`. */
const FIXED_ENDS = [/^(?:[a-z]{2,}[_/:-])+(?=.{10})/i, /(?<=.{10})\.[a-z]{2,4}$/]
/** A column's name, or the start of a value, that shows it to be about the client and no constant. */
const CLIENT = {
  address: {
    name: /(^| )(ip|ipv\d|ipaddr\w*|addr\w*|host\w*|remote|origin|client)( |$)/,
    value: /^(127|10|172|192)\.|:/,
  },
  user_agent: {
    name: /agent|browser|client|device|(^| )ua( |$)/,
    value:
      /^(mozilla|curl|wget|node|undici|axios|python|go-http|okhttp|java|ruby|postman|httpie|playwright)/i,
  },
}

/** A client's address or user agent is the same in every recording, but must not be taken for a constant. */
export function clientTrait(question: Question): Explanation | undefined {
  const values = valuesIn(question)
  if (distinctCount(values) > 1 && !values.every(isUserAgent)) return undefined
  const [is, test] = values.every(isAddress)
    ? (['address', isAddress] as const)
    : (['user_agent', isUserAgent] as const)
  const isNamed = CLIENT[is].name.test(wordsOf(question.column.name).join(' '))
  if (!values.every((value) => test(value) && (isNamed || CLIENT[is].value.test(plain(value)))))
    return undefined
  return { spelled: { is }, kind: 'form', holds: (sample) => test(storedIn(sample, question.column.name)) }
}

/** What a save sent, and the letters of its longer values. */
const knownIn = memoized((save: IndexedSave) => {
  const sent = new Set(Object.keys(save.params).flatMap((name) => save.items(name).map(plain)))
  const words = new Set([...sent].map(letters).filter((word) => word.length >= 6))
  return { sent, words, lengths: [...new Set([...words].map(({ length }) => length))] }
})

/** A key, a token or a hash: seemingly random, and found nowhere in the database or the request before. */
export function freshValue(question: Question): Explanation | undefined {
  const { column, samples } = question
  const perSave = bySave(question.evidence.saves, samples).map((own) =>
    own.map((sample) => storedIn(sample, column.name)),
  )
  // The log rows of one request may all carry its id.
  const isShared = perSave.length > 1 && perSave.every((own) => own.length > 1 && distinctCount(own) === 1)
  const values = isShared ? perSave.map(([value]) => value) : valuesIn(question)
  const formats = values.map(formatOf)
  const format = commonFormat(formats)
  const isMasked = values.every((value) => isMask(plain(value)))
  // The mask of a short credential does not tell its format.
  const isRandom = format ? isMasked || looksRandom(values, format) : isMasked && !formats.some(Boolean)
  const isSent = values.some((value) => holdsSentMasks(plain(value)))
  if (distinctCount(values) < values.length || !isRandom || isSent) return undefined
  if (!isMasked && soundsLikeDigest(column.name)) return undefined
  const isKnown = (sample: Sample): boolean => {
    const stored = storedIn(sample, column.name)
    const own = letters(plain(stored))
    const { sent, words, lengths } = knownIn(sample.save)
    // In `p12_9f3c…`, the first part is no more random than the project that it names.
    const label = /^[a-z]*(\d+)[_:/-](?=\w{16})/i.exec(plain(stored))?.[1]
    const holdsWord = (length: number): boolean =>
      Array.from({ length: own.length - length + 1 }, (_, at) => own.slice(at, at + length)).some((part) =>
        words.has(part),
      )
    return (
      (label !== undefined && sent.has(label)) ||
      lengths.some(holdsWord) ||
      wasStored(sample.save.database, stored)
    )
  }
  if (samples.some(isKnown)) return undefined
  const original = firstHolder(question)
  if (original !== column.name)
    return {
      spelled: { same_as: `self.${original}` },
      kind: 'copy',
      holds: (sample) => sameValue(storedIn(sample, column.name), storedIn(sample, original)),
    }
  const fresh = {
    is: 'fresh',
    ...(format && { format: format.alphabet, length: format.length }),
    ...(isShared && { shared: true }),
  }
  const ends = isMasked ? [maskedLabel] : FIXED_ENDS.map((end) => (text: string) => end.exec(text)?.[0])
  const marks = ends.flatMap((endOf) => {
    const found = new Set(values.map((value) => endOf(plain(value))))
    return found.size === 1 ? ([...found][0] ?? []) : []
  })
  return {
    spelled:
      marks.length > 0 && format?.alphabet === 'token' ? { agree: [fresh, { contains: marks }] } : fresh,
    kind: 'form',
    holds: ({ row }) =>
      fingerprint(cell(row.before, column.name)) !== fingerprint(cell(row.after, column.name)),
  }
}

/** Of a row's columns that always held one fresh value, the key or else the first is fresh. The others copy it. */
function firstHolder({ evidence, table, column, samples }: Question): string {
  const names = evidence.schema.tables.has(table.name)
    ? [...table.key, ...table.columns.map(({ name }) => name)]
    : []
  const holdsSame = (name: string): boolean =>
    samples.every((sample) => {
      const value = storedIn(sample, column.name)
      return sameValue(storedIn(sample, name), value)
    })
  return names.find((name) => !name.includes('.') && holdsSame(name)) ?? column.name
}

function letters(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
}

function commonFormat(formats: readonly (Format | undefined)[]): Format | undefined {
  const widest = formats.find((format) => format?.alphabet === 'token') ?? formats[0]
  const fits = (format: Format | undefined): boolean =>
    format?.length === widest?.length &&
    (format?.alphabet === widest?.alphabet || (format?.alphabet === 'hex' && widest?.alphabet === 'token'))
  return formats.every(fits) ? widest : undefined
}

/** Times, invoice numbers and slugs resemble tokens, but must not pass as random, since they can be wrong. */
function looksRandom(values: readonly (Value | undefined)[], { alphabet }: Format): boolean {
  if (alphabet === 'uuid') return true
  if (values.some((value) => isBytes(value) && !isSpellable(value))) return true
  const texts = values.map(plain)
  const [first = ''] = texts
  let shared = 0
  while (texts.length > 1 && shared < first.length && texts.every((text) => text[shared] === first[shared]))
    shared++
  const parts = texts.map((text) => text.slice(shared))
  if (texts.some((text) => parseTime(text) || /^[[{]|@|:\/\//.test(text))) return false
  const switches = parts.join('').match(/\d[a-z]|[a-z]\d|[a-z][A-Z]|\d[A-Z]|[A-Z]\d/g)?.length ?? 0
  return first.length - shared >= SHORTEST_RANDOM_PART && switches >= parts.join('').length / 7
}

/** A log's text holds the values that it held in every recording, whatever stands between them. */
export function containedValues(question: Question): Explanation | undefined {
  const { evidence, column, samples } = question
  const values = valuesIn(question)
  // A mapping has keys, each of which can be asked about.
  const isMapping = values.some((value) => Object.keys(keysOfDocument(value) ?? {}).length > 0)
  if (question.isEffect || isMapping || samples.some(({ row }) => row.before)) return undefined
  const isLone = new Set(samples.map(({ save }) => save)).size === 1
  const seen = new Set<string>()
  const sources = [
    ...(question.items ?? []),
    ...evidence.params.filter((source) => !source.transformed && !evidence.isRouteWord(source)),
    ...evidence.rows.filter(
      ({ kind, named, name }) =>
        named?.single &&
        named.isEffect &&
        (kind === 'same_as' || (kind === 'before' && named.sentColumns.has(name))),
    ),
    ...evidence.actors.filter(({ kind }) => kind === 'actor_row'),
  ].filter((source) => {
    if (!samples.every((sample) => holdsSource(source, question, sample))) return false
    const texts = samples.map((sample) => plain(source.at(sample)[0]))
    const isTelling = texts.every(isDistinctive) && (isLone || new Set(texts).size > 1)
    // Two readings of the clock may lie in different seconds.
    const isNow = samples.every((sample) => clockOf(source.at(sample)[0], sample.save.database.period))
    if (isNow && source.kind === 'same_as') return false
    return isTelling && !seen.has(texts.join()) && seen.add(texts.join())
  })
  // A figure that varies beside them may be a sent amount in another form, which nothing would then check.
  const figures = samples.map((sample) =>
    sources
      .reduce(
        (text, source) => text.replaceAll(plain(source.at(sample)[0]), ''),
        plain(storedIn(sample, column.name)),
      )
      .replace(/\D/g, ''),
  )
  const isAmount = (source: ValueOrigin): boolean =>
    !source.transformed &&
    !evidence.isSegment(source) &&
    !sources.includes(source) &&
    !/id$/i.test(source.name) &&
    !(neverVaried(source, question) && plain(source.at(samples[0]!)[0]) === '1') &&
    samples.every((sample) => /^\W?[\d.,]+$/.test(plain(source.at(sample)[0])))
  if (new Set(figures).size > 1 && evidence.params.some(isAmount)) return undefined
  // Around a masked credential, the text may well be the same each time.
  const fixed = values.map((value) => unmaskedParts(plain(value)))
  const isSteady = holdsMask(plain(values[0])) && new Set(fixed.map((parts) => parts.join('\0'))).size === 1
  const texts = isSteady ? (fixed[0] ?? []).filter((part) => part.trim() !== '') : []
  const found = containing(question, sources.slice(0, MOST_PARTS), texts)
  const phrases = found && texts.length === 0 && !isLone ? steadyPhrases(question) : []
  const contains = [...sources.slice(0, MOST_PARTS).map(({ spelled }) => spelled), ...phrases]
  return found && phrases.length > 0 ? agreeing(found, [{ ...found, spelled: { contains } }]) : found
}

function holdsSource(source: ValueOrigin, { column }: Question, sample: Sample): boolean {
  const [value = null] = source.at(sample)
  return value !== null && containsText(plain(storedIn(sample, column.name)), plain(value))
}

function containing(
  question: Question,
  sources: readonly ValueOrigin[],
  texts: readonly string[] = [],
): Explanation | undefined {
  if (sources.length + texts.length === 0) return undefined
  return {
    spelled: { contains: [...sources.map(({ spelled }) => spelled), ...texts] },
    kind: 'form',
    holds: (sample) =>
      sources.every((source) => holdsSource(source, question, sample)) &&
      texts.every((text) => containsText(plain(storedIn(sample, question.column.name)), text)),
  }
}

/** A stored mapping is explained key by key, as a row is column by column. Its other keys must stay. */
export function documentKeys(
  question: Question,
  explain: (key: Question) => Explanation,
): Explanation | undefined {
  const { table, column, samples } = question
  const asRow = (sample: Sample): Sample | undefined => {
    const [before, after] = [
      sample.row.before && keysOfDocument(cell(sample.row.before, column.name)),
      keysOfDocument(storedIn(sample, column.name)),
    ]
    return after && (before || !sample.row.before) ? { ...sample, row: { before, after } } : undefined
  }
  const rows = samples.flatMap((sample) => asRow(sample) ?? [])
  const moved = rows.map(({ row }) => differingColumns(row.before ?? {}, row.after ?? {}))
  const names = [...new Set(moved.flat())]
  const isWhole =
    rows.length === samples.length &&
    rows.every(({ row }) => names.every((name) => cell(row.after, name) !== undefined))
  if (!isWhole || names.length === 0 || names.includes('__proto__')) return undefined
  const columns = names.map(
    (name): Column => ({ name, type: 'other', default: { kind: 'value', value: null } }),
  )
  const document: Table = { name: `${table.name}.${column.name}`, columns, key: [], foreignKeys: [] }
  const original = snapshotOf(question.evidence, names)
  const keys = columns.map((key): [string, Explanation] => {
    const own = { ...question, table: document, column: key, samples: rows }
    const found = listOfIds(own) ?? explain(own)
    return [key.name, (found.kind === 'literal' && original && copyOfColumn(own, original)) || found]
  })
  if (keys.some(([, { kind }]) => kind === 'any')) return undefined
  const spelled: Record<string, Spelled> = Object.fromEntries(keys.map(([name, one]) => [name, one.spelled]))
  // Where the record's mapping had no other keys, to replace it and to edit it look the same.
  const mayReplace =
    question.isEffect &&
    rows.every(({ row }) => row.before && Object.keys(row.before).every((key) => names.includes(key)))
  return {
    spelled: mayReplace
      ? { agree: [{ document: spelled }, { document: spelled, only: true }] }
      : { document: spelled },
    kind: keys.some(([, { kind }]) => kind === 'form' || kind === 'set') ? 'form' : 'copy',
    holds: (sample) => {
      const row = asRow(sample)
      return row !== undefined && keys.every(([, { holds }]) => holds(row))
    },
  }
}

/** A key such as `recent_project_ids` lists the record's project, among others that earlier writes left there. */
function listOfIds(question: Question): Explanation | undefined {
  const { evidence, column, samples, isEffect } = question
  if (isEffect || !/ids$/i.test(column.name)) return undefined
  const source = evidence.rows.find(
    (one) =>
      one.space &&
      one.named?.single &&
      alike(one.space.name, column.name) &&
      samples.every((sample) => holdsSource(one, question, sample)),
  )
  return source && containing(question, [source])
}
