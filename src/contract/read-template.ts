import { type Expression, within } from './expression.js'
import { invalid } from './expression-site.js'
import type { Declarations } from './scope.js'
import { YamlNode } from './yaml-node.js'

const SLOT = /\{([\p{L}_][\p{L}\p{N}_-]*(?:\.[\p{L}\p{N}_-]+)*)\}/u

export function readTemplate(
  node: YamlNode,
  scope: Declarations,
  read: (part: YamlNode) => Expression,
): Expression[] {
  const template = node.get('template')
  const given = node.get('with')
  // Splitting on a pattern with one group leaves the slots at the odd places.
  const pieces = template.text?.split(SLOT) ?? []
  const slots = new Set(pieces.filter((_, index) => index % 2 === 1))
  const unused = given.entries.find(([slot]) => !slots.has(slot))
  if (unused)
    throw invalid(unused[1], `the template has no slot {${unused[0]}}`, 'Add the slot, or remove this entry.')
  if (template.isList) return template.items.map((part) => read(part))
  const filled = new Map(
    [...slots].map((slot) => [slot, read(given.has(slot) ? given.get(slot) : spelledOut(slot, template))]),
  )
  return pieces.flatMap((piece, index): Expression[] => {
    if (index % 2 === 0) return piece === '' ? [] : [{ is: 'literal', value: piece }]
    const part = filled.get(piece)!
    scope.countTemplateParts(template, within(part).length)
    return [part]
  })
}

/** The expression that a slot is short for. */
function spelledOut(slot: string, { place }: YamlNode): YamlNode {
  const single = (key: string, value: string | true): YamlNode =>
    new YamlNode(new Map([[key, new YamlNode(value, place)]]), place)
  if (slot === 'actor') return single('is', 'actor')
  if (slot === 'item') return single('item', true)
  if (slot.startsWith('item.')) return single('item', slot.slice('item.'.length))
  return single(slot.includes('.') ? 'same_as' : 'param', slot)
}
