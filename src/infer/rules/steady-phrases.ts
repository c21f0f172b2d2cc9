// A message's wording is part of it, though no template gives the whole text. "Is booked" must not become "is cancelled",
// nor "from Ann to Bo" become "from Bo to Ann".
import { containsText } from '../../judge/values/text-tests.js'
import type { Question } from './explanation.js'
import { plain, storedIn } from './indexed-save.js'
import type { Spelled, ValueOrigin } from './value-origin.js'

const MOST_PHRASES = 6
/** Each source's value is replaced by one character for private use, from this one on. */
const FIRST_MARK = 0xe000
/** Two words or values, or more. Dates are written in many ways, so a capital may only start the phrase. */
const PHRASE = /(?<![\p{L}\d])(?:\p{Co}|\p{L}\p{Ll}*)(?: (?:\p{Co}|\p{Ll}+))+(?![\p{L}\d])/gu

/** The phrases that every recorded text has, with the sources' values in them. None holds the text of a row near the write. */
export function steadyPhrases(
  { evidence, column, samples }: Question,
  sources: readonly ValueOrigin[],
): Spelled[] {
  const marked = samples.map((sample) =>
    sources.reduce(
      (text, source, at) =>
        text.replaceAll(plain(source.at(sample)[0]), String.fromCharCode(FIRST_MARK + at)),
      plain(storedIn(sample, column.name)).replace(/\p{Co}/gu, '\n'),
    ),
  )
  const near = [...evidence.rows, ...evidence.actors].flatMap((one) => one.at(samples[0]!)).map(plain)
  return [...new Set(marked[0]?.match(PHRASE))]
    .filter((phrase) => marked.every((text) => containsText(text, phrase)))
    .filter((phrase) => !near.some((text) => text.length > 3 && containsText(phrase, text)))
    .slice(0, MOST_PHRASES)
    .map((phrase) => {
      const parts = phrase.split(/(\p{Co})/u).filter(Boolean)
      const template = parts.map((part) => sources[part.charCodeAt(0) - FIRST_MARK]?.spelled ?? part)
      return parts.length > 1 ? { template } : phrase
    })
}
