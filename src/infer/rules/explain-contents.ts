// A text that no template gives whole is tested by the parts that it always held.
import { containsText, keysOfDocument, timesIn } from '../../judge/values/text-tests.js'
import { clockOf } from '../../judge/values/time.js'
import { distinct } from '../../model/collections.js'
import { holdsMask, unmaskedParts } from '../../model/mask.js'
import { spellClock } from './explain-motion.js'
import { ownKey } from './explain-value.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { isDistinctive, isLone, plain, type Sample, storedIn } from './indexed-save.js'
import { goesThroughList } from './listed-items.js'
import { ancestorColumns } from './row-sources.js'
import { phraseSources, steadyPhrases } from './steady-phrases.js'
import { TODAYS } from './today.js'
import type { Spelled, ValueOrigin } from './value-origin.js'
import { varyingParts } from './varying-parts.js'
import { wordedValues } from './worded-values.js'

const MOST_PARTS = 12

/**
 * A log's text holds the values that it held in every recording. Undefined if something else varies in it that may be wrong.
 * `rows` are the cells that the rule may read, and `figures` what can be worked out from those.
 */
export function containedValues(
  question: Question,
  rows: readonly ValueOrigin[] = question.evidence.rows,
  figures: readonly ValueOrigin[] = [],
): Explanation | undefined {
  const { evidence, samples } = question
  const sources = heldSources(question)
  const values = valuesIn(question).map(plain)
  // Around a masked credential, the text may well be the same each time.
  const fixed = values.map(unmaskedParts)
  const isSteady = values.every(holdsMask) && new Set(fixed.map((parts) => parts.join('\0'))).size === 1
  const texts = isSteady ? (fixed[0] ?? []).filter((part) => part.trim() !== '') : []
  const found = sources && containing(question, sources, texts)
  if (!found) return undefined
  const worded = phraseSources(question, rows)
  const varying = varyingParts(question, values, [
    ...sources,
    ...worded,
    ...wordedValues(question, worded),
    ...figures,
    ...(question.items ?? []),
    ...evidence.params,
    ...ownKey(question),
    ...ancestorColumns(evidence.schema, question, 1),
    ...TODAYS,
  ])
  if (!varying) return undefined
  const phrases = texts.length === 0 && !isLone(samples) ? steadyPhrases(question, rows) : []
  const tested = [...sources.map(({ spelled }) => spelled), ...phrases]
  const rest = [...varying.map(({ spelled }) => spelled), ...clocksIn(values, samples)].filter(
    (one) => !hasPart(tested, one),
  )
  const stricter = { ...found, spelled: { contains: [...tested, ...rest] } }
  return phrases.length + rest.length > 0 ? agreeing(found, [stricter]) : found
}

/** The clocks that every text holds a reading of. */
function clocksIn(texts: readonly string[], samples: readonly Sample[]): Spelled[] {
  const [first = [], ...others] = texts.map((text, at) =>
    timesIn(text).flatMap((time) => {
      const clock = containsText(text, time) && clockOf(time, samples[at]!.save.database.period)
      return clock ? [spellClock(clock)] : []
    }),
  )
  return distinct(first).filter((clock) => others.every((clocks) => hasPart(clocks, clock)))
}

/** Whether the source is one of the parts, or stands in one. */
function hasPart(parts: readonly Spelled[], source: Spelled): boolean {
  return parts
    .flatMap((part) => (typeof part !== 'string' && Array.isArray(part.template) ? part.template : [part]))
    .some((part) => JSON.stringify(part) === JSON.stringify(source))
}

/** The telling values that every recorded text held. Undefined where parts are no way to test the cell. */
export function heldSources(question: Question): ValueOrigin[] | undefined {
  const { evidence, samples } = question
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
  const whole = sources.map(({ spelled }) => spelled.param)
  return goesThroughList(question, whole) ? undefined : sources.slice(0, MOST_PARTS)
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
