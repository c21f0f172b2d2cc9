import { mapValues } from '../model/collections.js'

/** A host, with or without its scheme, and the start of what follows it. */
const URL_START = String.raw`^\s*(?:[a-zA-Z][a-zA-Z\d+.-]*://[^\s/?#]*|[\w-]+(?:\.[\w-]+)+(?::\d+)?)[/?#]`

/** What a sent text may have that apps treat in different ways, by its name under `recorded_without`. */
export const TEXT_FEATURES = {
  letters: String.raw`\p{L}`,
  spaces: String.raw`\s`,
  hyphens: '-',
  underscores: '_',
  apostrophes: `['’]`,
  quotes: '"',
  plus_sign: String.raw`\+`,
  punctuation: String.raw`[()./]`,
  symbols: String.raw`[\p{S}&@%#*]`,
  marks_of_no_phone_number: String.raw`[^\p{L}\d\s()./+\p{Pd}]`,
  marks_inside_words: String.raw`[\p{L}\p{N}][^\p{L}\p{M}\p{N}\s_'’-]+[\p{L}\p{N}]`,
  letters_after_marks: String.raw`[^\p{L}\p{M}\s]\p{Ll}`,
  accents: String.raw`[a-zA-Z]\p{M}`,
  letters_outside_ascii: String.raw`(?![a-zA-Z])\p{L}`,
  capitals_outside_ascii: String.raw`(?![A-Z])\p{Lu}|[A-Z]\p{M}`,
  small_letters_outside_ascii: String.raw`(?![a-z])\p{Ll}|[a-z]\p{M}`,
  capitals_inside_words: String.raw`\S\p{Lu}`,
  capitals_before_at_sign: String.raw`^(?=\s*[^\s@]+@)[^@]*\p{Lu}`,
  capitals_in_url_path: String.raw`${URL_START}.*\p{Lu}`,
  small_letters_in_url_path: String.raw`${URL_START}.*\p{Ll}`,
  leading_space: String.raw`^\s`,
  trailing_space: String.raw`\s$`,
  unusual_space_at_an_end: String.raw`^[ \t\r\n]*[^\S \t\r\n]|[^\S \t\r\n][ \t\r\n]*$`,
  repeated_spaces: String.raw`\s\s|[^\S ]`,
  leading_zeros: String.raw`^\s*[+-]?0\d`,
  inner_number_sign: '[^]#',
  several_slashes: '/[^/]*/',
  mentions: String.raw`(?<![\p{L}\p{N}])@[\p{L}\p{N}]`,
  hashtags: String.raw`(?<![\p{L}\p{N}&/])#[\p{L}\p{N}]`,
} as const

export type TextFeature = keyof typeof TEXT_FEATURES

const patterns = mapValues(TEXT_FEATURES, (source) => new RegExp(source, 'u'))

export function hasFeature(text: string, feature: TextFeature): boolean {
  // An accent is then a mark of its own, however it was typed.
  return patterns[feature]!.test(text.normalize('NFD'))
}
