// A search index keeps a text's words, in lower case and without the marks between them.
import { textOf, type Value } from '../../model/value.js'

export function wordsIn(value: Value | undefined): string[] {
  return (
    textOf(value ?? '')
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  )
}

/**
 * Whether the stored text has the words of the other, in their order, and no more. A word may have gained `ending`,
 * with which an index pads short ones. From its first letter outside ASCII on, it may be spelled in a code.
 */
export function hasWordsOf(stored: Value | undefined, text: Value | undefined, ending = ''): boolean {
  const [own, wanted] = [wordsIn(stored), wordsIn(text)]
  const isSpelling = (word: string, at: number): boolean => {
    const [one = '', ascii = ''] = [own[at], /^[a-z\d]*/.exec(word)?.[0]]
    if (one === word || one === word + ending) return true
    return ascii !== word && one.startsWith(ascii) && one.length > word.length && /^[a-z\d]+$/.test(one)
  }
  return own.length === wanted.length && wanted.every(isSpelling)
}
