// A text that no template gives whole is tested by the parts that it always held.
import { containsText, keysOfDocument } from '../../judge/values/text-tests.js'
import { clockOf } from '../../judge/values/time.js'
import { holdsMask, unmaskedParts } from '../../model/mask.js'
import { agreeing, type Explanation, neverVaried, type Question, valuesIn } from './explanation.js'
import { goesThroughList } from './listed-items.js'
import { steadyPhrases } from './steady-phrases.js'
import type { ValueOrigin } from './value-origin.js'
import { isLone, isDistinctive, plain, type Sample, storedIn } from './indexed-save.js'

const MOST_PARTS = 12

/** A log's text holds the values that it held in every recording, whatever stands between them. */
export function containedValues(question: Question): Explanation | undefined {
  const { evidence, column, samples } = question
  const values = valuesIn(question)
  // A mapping has keys, each of which can be asked about.
  const isMapping = values.some((value) => Object.keys(keysOfDocument(value) ?? {}).length > 0)
  if (question.isEffect || isMapping || samples.some(({ row }) => row.before)) return undefined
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
    const isTelling = texts.every(isDistinctive) && (isLone(samples) || new Set(texts).size > 1)
    // Two readings of the clock may lie in different seconds.
    const isNow = samples.every((sample) => clockOf(source.at(sample)[0], sample.save.database.period))
    if (isNow && source.kind === 'same_as') return false
    return isTelling && !seen.has(texts.join()) && seen.add(texts.join())
  })
  if (
    goesThroughList(
      question,
      sources.map(({ spelled }) => spelled.param),
    )
  )
    return undefined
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
  const phrases = found && texts.length === 0 && !isLone(samples) ? steadyPhrases(question) : []
  const contains = [...sources.slice(0, MOST_PARTS).map(({ spelled }) => spelled), ...phrases]
  return found && phrases.length > 0 ? agreeing(found, [{ ...found, spelled: { contains } }]) : found
}

export function holdsSource(source: ValueOrigin, { column }: Question, sample: Sample): boolean {
  const [value = null] = source.at(sample)
  return value !== null && containsText(plain(storedIn(sample, column.name)), plain(value))
}

export function containing(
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
