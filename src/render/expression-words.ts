import type { Expression } from '../contract/expression.js'
import { textOf } from '../model/value.js'

/** What an expression asks of a column, for a reader who does not know the contract's language. */
export function expressionWords(expression: Expression): string {
  const transforms = (expression.transforms ?? []).map(({ name }) => name.replaceAll('_', ' '))
  const changed = transforms.length > 0 ? `, after ${transforms.join(', ')}` : ''
  return `${sourceWords(expression)}${changed}${expression.optional ? ', or unchanged' : ''}`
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
      return `the ${expression.before ? 'earlier ' : ''}${expression.column} of ${expression.rule}`
    case 'template':
      return `a text made of ${all(expression.parts, ', ')}`
    case 'item':
      return expression.column === undefined ? 'an item of the list' : `the item's ${expression.column}`
    case 'actor':
      return 'the user who writes'
    case 'step': {
      const direction = expression.by.startsWith('-') ? 'down' : 'up'
      const times = expression.times ? ` times ${expressionWords(expression.times)}` : ''
      return `${direction} by ${expression.by.replace(/^-/, '')}${times}`
    }
    case 'clock':
      return 'the time of the write'
    case 'fresh':
      return 'a new value that no other row has'
    case 'agree':
      return all(expression.parts, ' and also ')
    case 'contains':
      return `a text that holds ${all(expression.parts, ' and ')}`
    case 'document':
      return `a document in which ${Object.entries(expression.keys)
        .map(([key, one]) => `${key} is ${expressionWords(one)}`)
        .join(', ')}`
    case 'merge':
      return `what it held, merged with ${expressionWords(expression.sent)}`
    case 'sum':
      return all(expression.parts, ' plus ')
    case 'product':
      return all(expression.parts, ' times ')
    case 'address':
      return 'an IP address'
    case 'user_agent':
      return "a browser's or a client's name"
    case 'any':
      return 'any value'
  }
}
