import { type Expression, PLACE, type Transform } from '../contract/expression.js'
import { textOf } from '../model/value.js'

const TRANSFORMS: Readonly<Partial<Record<Transform['name'], string>>> = {
  trim: 'without the spaces at its ends',
  lower: 'in lower case',
  upper: 'in upper case',
  capitalize: 'with a capital first letter',
  capitalize_words: 'with each word capitalised',
  crlf: 'with Windows line ends',
  lf: 'with Unix line ends',
  slug: 'as a slug',
  html: 'escaped as HTML',
  number: 'as a number',
  amount: 'as a number',
  flag: 'as yes or no',
  count: 'counted',
  empty_as_null: 'or NULL if that is empty',
  scale: 'in another unit',
  between: 'as far as it is marked',
  cut: 'cut short',
  time: 'as a time',
  date: 'as a date',
  map: 'as its code',
  md5: 'hashed',
  sha1: 'hashed',
  sha256: 'hashed',
}

/** What an expression asks of a column, for a reader who does not know the contract's language. */
export function expressionWords(expression: Expression): string {
  const changes = (expression.transforms ?? []).map(
    ({ name }) => `, ${TRANSFORMS[name] ?? `converted (${name})`}`,
  )
  return `${sourceWords(expression)}${changes.join('')}${expression.optional ? ', or unchanged' : ''}`
}

function sourceWords(expression: Expression): string {
  const all = (parts: readonly Expression[], joint: string): string => parts.map(expressionWords).join(joint)
  switch (expression.is) {
    case 'literal':
      return expression.value === null ? 'empty' : `"${textOf(expression.value)}"`
    case 'param':
      return `the sent ${expression.name}`
    case 'one_of':
      return all(expression.options, ' or ')
    case 'lookup': {
      const terms = Object.entries(expression.where).map(
        ([name, one]) => `${name} is ${expressionWords(one)}`,
      )
      return `the ${expression.column} of the ${expression.table} whose ${terms.join(' and ')}`
    }
    case 'same_as':
      if (expression.passed) return `a number that the ${expression.column} of ${expression.rule} handed out`
      if (expression.totalBy)
        return `the total of ${[expression.column, ...expression.totalBy].join(' times ')} over ${expression.rule}`
      return `the ${expression.before ? 'earlier ' : ''}${expression.column} of ${expression.rule}`
    case 'template':
      return `a text made of ${all(expression.parts, ', ')}`
    case 'item':
      if (expression.column === PLACE) return "the item's place in the list"
      return expression.column === undefined ? 'an item of the list' : `the item's ${expression.column}`
    case 'actor':
      return 'the user who writes'
    case 'step': {
      const direction = expression.by.startsWith('-') ? 'down' : 'up'
      const times = expression.times ? ` times ${expressionWords(expression.times)}` : ''
      return `${direction} by ${expression.by.replace(/^-/, '')}${times}`
    }
    case 'clock':
      return `${expression.plusS ? `${expression.plusS} s after ` : ''}the time of the write`
    case 'fresh':
      return `a new value that no ${expression.shared ? 'older' : 'other'} row has`
    case 'random':
      return `a random number below ${expression.below}`
    case 'words':
      return `the words of ${expressionWords(expression.sent)}`
    case 'today':
      return `the date of the write${expression.plusDays ? ` plus ${expression.plusDays} days` : ''}, as ${expression.format}`
    case 'count_of':
      return `the number of rows of ${expression.rule}`
    case 'at_least':
    case 'at_most':
      return `${expression.is.replace('_', ' ')} ${expressionWords(expression.limit)}`
    case 'agree':
      return all(expression.parts, ' and also ')
    case 'contains':
      return `a text that holds ${all(expression.parts, ' and ')}`
    case 'pattern':
      return `a text made of ${all(expression.parts, ', then ')}`
    case 'like':
      return `something like ${JSON.stringify(expression.sample)}`
    case 'document':
      return `a document in which ${Object.entries(expression.keys)
        .map(([key, one]) => `${key} is ${expressionWords(one)}`)
        .join(', ')}`
    case 'merge':
      return `what it held, merged with ${expressionWords(expression.sent)}`
    case 'sum':
      return all(expression.parts, ' plus ')
    case 'difference':
      return all(expression.parts, ' minus ')
    case 'product':
      return all(expression.parts, ' times ')
    case 'percent':
      return all(expression.parts, ' as a percentage of ')
    case 'next': {
      const among = Object.keys(expression.among).join(' and ')
      return `the next number${among && ` for its ${among}`}`
    }
    case 'address':
      return 'an IP address'
    case 'user_agent':
      return "a browser's or a client's name"
    case 'any':
      return 'any value'
  }
}
