// A text that no template gives whole must hold the values that it always held, and is in doubt if it departs from its pattern.
import { keysOfDocument } from '../../judge/values/documents.js'
import { containsText } from '../../judge/values/text-tests.js'
import { clockOf } from '../../judge/values/time.js'
import { holdsMask, unmaskedParts } from '../../model/mask.js'
import { isNumber } from '../../model/value.js'
import { ownKey } from './explain-template.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { isDistinctive, isLone, plain, type Sample, storedIn } from './indexed-save.js'
import { goesThroughList } from './listed-items.js'
import { ancestorColumns } from './row-sources.js'
import { patternOf } from './text-pattern.js'
import { TODAYS } from './today.js'
import type { ValueOrigin } from './value-origin.js'
import { wordedValues } from './worded-values.js'

const MOST_PARTS = 12

/**
 * A log's text holds the values that it held in every recording. Undefined if something else varies in it that may be wrong.
 * `rows` are the cells that the rule may read, and `figures` what can be worked out from those.
 */
export function containedValues(
  question: Question,
  rows?: readonly ValueOrigin[],
  figures?: readonly ValueOrigin[],
): Explanation | undefined {
  // A number is worked out, and holds no values as a text does.
  if (valuesIn(question).every(isNumber)) return undefined
  const sources = heldSources(question)
  const values = valuesIn(question).map(plain)
  // Around a masked credential, the text may well be the same each time.
  const fixed = values.map(unmaskedParts)
  const isSteady = values.every(holdsMask) && new Set(fixed.map((parts) => parts.join('\0'))).size === 1
  const texts = isSteady ? (fixed[0] ?? []).filter((part) => part.trim() !== '') : []
  const found = sources && containing(question, sources, texts)
  return found && withPattern(question, found, sources, rows, figures)
}

/** `found` says what the text must hold, and its pattern all the rest. Undefined if it has no pattern. */
export function withPattern(
  question: Question,
  found: Explanation,
  sources: readonly ValueOrigin[] = [],
  rows: readonly ValueOrigin[] = question.evidence.rows,
  figures: readonly ValueOrigin[] = [],
): Explanation | undefined {
  const { evidence, samples } = question
  const worded = [
    ...evidence.params.filter((one) => !one.transformed && !evidence.isRouteWord(one)),
    ...evidence.actors,
    ...rows.filter(({ named }) => named?.single),
  ]
  const pattern = patternOf(question, valuesIn(question).map(plain), [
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
  return pattern && (isLone(samples) ? found : agreeing(found, [{ ...found, spelled: { pattern } }]))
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
