// A search index keeps a text's words, without the marks between them.
import { textOf, type Value } from '../../model/value.js'

export function wordsIn(value: Value | undefined): string[] {
  return textOf(value ?? '').match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
}

/**
 * Whether the stored text has the words of the other, in their order, and no more. A word may have gained `ending`,
 * with which an index pads short ones. A letter outside ASCII may be spelled by its bytes, as `é` is by `u8c3a9`.
 * An index adds no marks. A path or a slug does, and those matter.
 */
export function hasWordsOf(stored: Value | undefined, text: Value | undefined, ending = ''): boolean {
  const [own, wanted] = [wordsIn(stored), wordsIn(text)]
  const isSpelling = (word: string, at: number): boolean => {
    const one = own[at] ?? ''
    if (one === word || one === word + ending) return true
    const coded = word.replace(
      /\P{ASCII}/gu,
      (letter) => `[a-z\\d]{0,2}${Buffer.from(letter).toString('hex')}`,
    )
    return coded !== word && new RegExp(`^${coded}$`).test(one)
  }
  const marks = new Set(textOf(stored ?? '').match(/[^\p{L}\p{M}\p{N}\s]/gu))
  const addsNoMark = [...marks].every((mark) => textOf(text ?? '').includes(mark))
  return addsNoMark && own.length === wanted.length && wanted.every(isSpelling)
}
