import { printable } from './terminal.js'

// An underscore inside a word is no markup, and is left readable. The rest would link a bare address.
const INLINE_MARKUP = /[\\`*[\]<>&|~$@]|:(?=\/\/)|(?<=www)\.|(?<![a-z\d])_|_(?![a-z\d])/gi
/** What starts a heading, a list or a rule, where it opens a line or an item. */
const BLOCK_MARKUP = /^[#+-]|(?<=^\d+)[.)]/

/** Text that renders as itself, in a paragraph, a list item or a table cell. */
export function markdownText(text: string): string {
  return printable(text).replace(INLINE_MARKUP, '\\$&').replace(BLOCK_MARKUP, '\\$&').replace(/^ /, '&#32;')
}

/** A code span whose fence is longer than any run of backticks in the name. */
export function markdownCode(name: string): string {
  const fence = '`'.repeat(1 + Math.max(0, ...(name.match(/`+/g) ?? []).map((run) => run.length)))
  const padding = /^[` ]|[` ]$/.test(name) ? ' ' : ''
  return `${fence}${padding}${printable(name)}${padding}${fence}`
}
