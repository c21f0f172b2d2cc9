// A rule's terms in words. They are read from the file's own keys, and a key that has no words here is spelled out, so
// that two terms which differ never read alike.
import { PLACE } from '../contract/expression.js'
import { numberIfExact } from '../contract/parse-contract.js'
import type { YamlNode } from '../contract/yaml-node.js'
import { cell } from '../model/value.js'

type Words = Readonly<Record<string, (value: YamlNode, term: YamlNode) => string>>

const IS: Readonly<Record<string, string>> = {
  clock: 'the current time',
  actor: 'the user who saves',
  any: 'any value',
  fresh: 'a new token',
  random: 'a random number',
  address: "the client's address",
  user_agent: "the client's user agent",
}

const TRANSFORMS: Readonly<Record<string, string>> = {
  trim: 'trimmed',
  lower: 'in lower case',
  upper: 'in upper case',
  flag: 'as a yes or a no',
  number: 'as a number',
  count: 'counted',
  slug: 'as a slug',
  html: 'escaped for HTML',
  lf: 'with plain line endings',
  crlf: 'with Windows line endings',
  empty_as_null: 'or nothing if it is empty',
}

const all =
  (joint: string) =>
  (node: YamlNode): string =>
    node.items.map(termInWords).join(joint)
const pairs = (node: YamlNode): string =>
  node.entries.map(([key, term]) => `${key} is ${termInWords(term)}`).join(' and ')
const plainly = (node: YamlNode): string =>
  node.isMap
    ? node.entries.map(([key, value]) => `${key.replaceAll('_', ' ')} ${plainly(value)}`).join(' ')
    : node.text || spelled(node)

const FORMS: Words = {
  param: ({ text }) => `the sent ${text}`,
  literal: termInWords,
  is: (node) => (node.isSet ? (cell(IS, node.text ?? '') ?? plainly(node)) : 'empty'),
  same_as: ({ text }) => `the same as ${text}`,
  lookup: ({ text }, term) => `${text} of the row where ${pairs(term.get('where'))}`,
  step: ({ text = '' }) => `its old value ${text.startsWith('-') ? 'less' : 'plus'} ${text.replace('-', '')}`,
  one_of: all(' or '),
  agree: all(' and also '),
  sum: all(' plus '),
  product: (node) => `(${all(' times ')(node)})`,
  contains: (node) => `a text that holds ${all(' and ')(node)}`,
  pattern: (node) => `a text made of ${all(', then ')(node)}`,
  like: (node) => `something like ${spelled(node)}`,
  template: (node) => `a text made of ${node.isList ? all(', then ')(node) : spelled(node)}`,
  document: (node) => `a document in which ${pairs(node)}`,
  merge: (node) => `what it held, merged with ${termInWords(node)}`,
  words: (node) => `the words of ${termInWords(node)}`,
  today: ({ text }) => `the date of the write, as ${text}`,
  count_of: ({ text }) => `the number of rows of ${text}`,
  at_least: (node) => `at least ${termInWords(node)}`,
  at_most: (node) => `at most ${termInWords(node)}`,
  item: ({ text }) => (text === PLACE ? 'its place in the sent list' : `each sent ${text ?? 'item'}`),
  open_question: () => 'any value, as nothing explains it',
}

const NOTES: Words = {
  optional: () => 'if it moves',
  if_sent: () => 'if it is sent',
  was_empty: () => 'if it was empty before',
  was_less: () => 'if it was less, or over, before',
  before: () => 'as it was before',
  plus_days: ({ text }) => `${text} days later`,
  passed: () => 'or a number that it passed',
  default: (node) => `${termInWords(node)} if it is not sent`,
  except: (node) => `but not ${termInWords(node)}`,
  times: (node) => `times ${termInWords(node)}`,
  with: (node) => `where ${pairs(node)}`,
  map: (node) =>
    node.entries.map(([from, to]) => `${JSON.stringify(from)} becomes ${spelled(to)}`).join(', '),
  transform: (node) =>
    node.oneOrMore.map((one) => cell(TRANSFORMS, one.text ?? '') ?? `after ${plainly(one)}`).join(', '),
}

export function spelled(node: YamlNode): string {
  return JSON.stringify(node.toData(numberIfExact))
}

/** What a term demands of a value. */
export function termInWords(node: YamlNode): string {
  if (!node.isMap) return node.isSet ? spelled(node) : 'empty'
  const form = Object.keys(FORMS).find((key) => node.has(key))
  const notes = node.entries
    .filter(([key]) => key !== form && !(key === 'where' && form === 'lookup'))
    .map(([key, value]) => {
      const words = value.scalar === false && key !== 'default' ? undefined : cell(NOTES, key)
      return words?.(value, node) ?? `${key.replaceAll('_', ' ')} ${plainly(value)}`
    })
  if (!form) return notes.join(', ')
  return `${FORMS[form]!(node.get(form), node)}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`
}

/** How many rows a rule is about, and what becomes of them. */
export function rowsInWords(table: string, change: string, count: YamlNode): string {
  const [min, max] = [count.get('min').text ?? '0', count.get('max').text]
  const exactly = count.isSet ? (count.get('exactly').text ?? count.text) : '1'
  const each = count.get('each')
  const more = count.entries.flatMap(([key, node]) => {
    if (key === 'once_per') return `, each with another ${node.text}`
    if (key === 'in_order') return ', added in its order'
    if (key === 'numbered_from') return `, numbered from ${node.text}`
    if (key === 'under') return `, each under its own ${node.text}`
    if (key === 'beside') return `, with its ${node.items.map(plainly).join(' and ')}`
    return ['min', 'max', 'exactly', 'each', 'with', 'lengths'].includes(key)
      ? []
      : `, ${key} ${plainly(node)}`
  })
  const range = max === undefined ? `at least ${min}` : `${min} to ${max}`
  const rows = (): string => {
    if (change === 'none')
      return `The check covers only writes that find ${exactly ?? range} such rows in ${table}`
    if (exactly === 'all') return `Each such row of ${table} is ${change}`
    if (exactly === '1') return `One row of ${table} is ${change}`
    if (each.isSet)
      return `One row of ${table} is ${change} for each ${each.isMap ? `item of ${termInWords(each)}` : `row of ${each.text}`}`
    if (count.has('with'))
      return `A row of ${table} may be ${change} in place of one of ${count.get('with').text}`
    return `${(exactly ?? range).replace('at', 'At')} rows of ${table} are ${change}`
  }
  return `${rows()}${more.join('')}.`
}
