import { Document, isMap, isNode, isSeq, type Node, parseDocument, visit, YAMLMap } from 'yaml'
import type { Contract } from '../../contract/contract.js'
import type { Readings } from './episode.js'
import { endOf, startOf } from './splice-learned.js'

/** The contract's text without the readings that did not hold. Every character outside that column stays as it is. */
export function spliceReadings(text: string, contract: Contract, { rule, column, held }: Readings): string {
  const effect = contract.effects.findIndex(({ name }) => name === rule)
  const path =
    effect >= 0
      ? ['effects', effect]
      : ['frame', 'related', contract.related.findIndex(({ name }) => name === rule)]
  const term = parseDocument(text, { schema: 'failsafe' }).getIn([...path, 'columns', column], true)
  const readings = isMap(term) && term.get('agree', true)
  if (!isMap(term) || !isSeq(readings)) return text
  const [start, end] = [startOf(term), endOf(text, term)]
  readings.items = readings.items.filter((_, at) => held.includes(at + 1))
  const [only, other] = readings.items
  const kept = isNode(only) && !other ? inPlaceOf(term, only) : term
  return text.slice(0, start) + inOneLine(kept) + text.slice(end)
}

/** A lone reading takes over the keys that stood beside `agree`, such as `optional`. */
function inPlaceOf(term: YAMLMap, reading: Node): Node {
  term.delete('agree')
  if (term.items.length === 0) return reading
  const both = isMap(reading) ? reading : new YAMLMap()
  if (!isMap(reading)) both.set('literal', reading)
  both.items.push(...term.items)
  return both
}

function inOneLine(node: Node): string {
  const document = new Document([node], { schema: 'failsafe' })
  visit(document, {
    Node(_, one) {
      Object.assign(one, { comment: undefined, commentBefore: undefined, spaceBefore: undefined })
    },
  })
  const options = { collectionStyle: 'flow', lineWidth: 0, flowCollectionPadding: false } as const
  // Inside a list, a text is quoted as a flow mapping needs it.
  return document.toString(options).trim().slice(1, -1)
}
