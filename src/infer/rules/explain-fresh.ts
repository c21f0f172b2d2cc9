// A key, a token or a hash that the app makes: the tightest test of its form that the recordings allow.
import { memoized } from '../../model/collections.js'
import { parseTime } from '../../judge/values/time.js'
import { type Format, hashLabel, holdsSentMasks, isMask, maskedLabel } from '../../model/mask.js'
import { letters } from '../../model/secret-keys.js'
import { stemOf } from '../../model/secret-names.js'
import { cell, fingerprint, isBytes, type Value } from '../../model/value.js'
import { formatOf } from '../../model/value-format.js'
import { type Explanation, isSpellable, type Question, valuesIn } from './explanation.js'
import { soundsLikeDigest } from './names.js'
import { wasStored } from './older-values.js'
import { bySave, distinctCount, plain, type IndexedSave, type Sample, storedIn } from './indexed-save.js'

const SHORTEST_RANDOM_PART = 10
/** What may stand before and after the random part of a key, as in `private/…` and `….pdf`. */
const FIXED_ENDS = [/^(?:[a-z]{2,}[_/:-])+(?=.{10})/i, /(?<=.{10})\.[a-z]{2,4}$/]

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
  if (samples.some((sample) => isSentNamesake(sample, column.name))) return undefined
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
  const fresh = {
    is: 'fresh',
    ...(format && { format: format.alphabet, length: format.length }),
    ...(isShared && { shared: true }),
  }
  const ends = isMasked
    ? [maskedLabel]
    : [hashLabel, ...FIXED_ENDS.map((end) => (text: string) => end.exec(text)?.[0])]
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

/** A column named as a sent field comes from it, however the app encodes it. Only a salted hash cannot be followed. */
function isSentNamesake(sample: Sample, column: string): boolean {
  const { save } = sample
  const stem = stemOf(column)
  const stored = plain(storedIn(sample, column))
  if (/pass|pw/.test(stem) || hashLabel(stored) || maskedLabel(stored)?.includes('$')) return false
  // A key that names an older row, or a short word, is no source for a new key.
  const isOwn = (value: Value): boolean =>
    typeof value === 'string' && value.length >= SHORTEST_RANDOM_PART && !wasStored(save.database, value)
  const fields = Object.keys(save.params).filter((name) => save.items(name).some(isOwn))
  return [...fields, ...(save.credentials ?? [])].some(
    (name) => stemOf(name.split(/[.[\]*]+/).findLast(Boolean) ?? '') === stem,
  )
}

function commonFormat(formats: readonly (Format | undefined)[]): Format | undefined {
  const widest = formats.find((format) => format?.alphabet === 'token') ?? formats[0]
  const fits = (format: Format | undefined): boolean =>
    format?.length === widest?.length &&
    (format?.alphabet === widest?.alphabet || (format?.alphabet === 'hex' && widest?.alphabet === 'token'))
  return formats.every(fits) ? widest : undefined
}

/** Times, invoice numbers and slugs resemble tokens, but must not pass as random, since they can be wrong. */
export function looksRandom(values: readonly (Value | undefined)[], { alphabet }: Format): boolean {
  if (alphabet === 'uuid') return true
  if (values.some((value) => isBytes(value) && !isSpellable(value))) return true
  const texts = values.map(plain)
  const [first = ''] = texts
  let shared = 0
  while (texts.length > 1 && shared < first.length && texts.every((text) => text[shared] === first[shared]))
    shared++
  const parts = texts.map((text) => text.slice(shared))
  if (texts.some((text) => parseTime(text) || /^[[{]|@|:\/\/|\d{8}T\d{4}/.test(text))) return false
  const switches = parts.join('').match(/\d[a-z]|[a-z]\d|[a-z][A-Z]|\d[A-Z]|[A-Z]\d/g)?.length ?? 0
  return first.length - shared >= SHORTEST_RANDOM_PART && switches >= parts.join('').length / 7
}
