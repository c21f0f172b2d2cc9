// What an app makes of a sent text beside storing it: the words for its search index, and the names that the text marks.
import type { Transform } from '../../contract/expression.js'
import { hasWordsOf, wordsIn } from '../../judge/values/words.js'
import { after, composedTexts } from './explain-digest.js'
import { type Explanation, fitsAll, fromSource, type Question, valuesIn } from './explanation.js'
import { distinctCount, isDistinctive, plain, type Sample, storedIn } from './indexed-save.js'
import { paramOf, paramSource } from './param-sources.js'
import type { ValueOrigin } from './value-origin.js'

const LONGEST_MARK = 24

function sentTexts({ evidence, samples }: Question): ValueOrigin[] {
  return evidence.params.filter(
    (source) =>
      source.kind === 'param' &&
      !source.transformed &&
      samples.every((sample) => typeof source.at(sample)[0] === 'string') &&
      distinctCount(samples.map((sample) => source.at(sample)[0])) > 1,
  )
}

/** The words of a sent text. The record itself must hold more than that. */
export function indexedWords(question: Question): Explanation | undefined {
  const { column, samples, isEffect } = question
  const texts = isEffect ? [] : [...sentTexts(question), ...composedTexts(question.evidence)]
  for (const source of [...texts.map((text) => after(text, 'lower')), ...texts]) {
    const pairs = samples.flatMap((sample) => {
      const stored = wordsIn(storedIn(sample, column.name))
      return wordsIn(source.at(sample)[0]).map((word, at) => [word, stored[at] ?? ''] as const)
    })
    const endings = pairs.flatMap(([word, own]) => (own.startsWith(word) && own.slice(word.length)) || [])
    // An ending that only one word had is that word's data.
    const ending = endings.length >= samples.length ? endings[0] : undefined
    const holds = (sample: Sample): boolean =>
      hasWordsOf(storedIn(sample, column.name), source.at(sample)[0], ending)
    if (pairs.some(([word]) => /^\p{L}{3}/u.test(word)) && samples.every(holds))
      return { spelled: { words: source.spelled, ...(ending && { ending }) }, kind: 'form', holds }
  }
  return undefined
}

/** The part of a sent text that stands between the same marks in each save, as a tag, a mention or a link does. */
export function markedPart(question: Question): Explanation | undefined {
  const { evidence, column, samples } = question
  const values = valuesIn(question)
  if (question.isEffect || !values.every((value) => isDistinctive(value) && /\p{L}{3}/u.test(plain(value))))
    return undefined
  const spaced: Transform = { name: 'replace', from: ' ', to: '_' }
  for (const source of sentTexts(question)) {
    const [text, stored] = [plain(source.at(samples[0]!)[0]), plain(values[0])]
    const isSpaced = !text.includes(stored)
    const at = text.indexOf(isSpaced ? stored.replaceAll('_', ' ') : stored)
    const end = text[at + stored.length] ?? ''
    if (at < 1 || !/[^\p{L}\p{N}\s]/u.test(text[at - 1]!) || !/[^\p{L}\p{N}]/u.test(end)) continue
    // A mark starts where a word does, and is the shortest that stands just once in each text.
    for (let from = at - 1; from >= Math.max(0, at - LONGEST_MARK); from--) {
      if (/\S/.test(text[from - 1] ?? '')) continue
      const habit: Transform[] = [{ name: 'between', start: text.slice(from, at), end }]
      const part = paramSource(evidence.saves, paramOf(source), isSpaced ? [...habit, spaced] : habit)
      if (part && fitsAll(part, question)) return { ...fromSource(part, column, 'copy'), source: undefined }
    }
  }
  return undefined
}
