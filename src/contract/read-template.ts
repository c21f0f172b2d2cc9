import { type Expression, within } from './expression.js'
import { invalid } from './expression-site.js'
import type { Declarations } from './scope.js'
import { YamlNode } from './yaml-node.js'

const PLACEHOLDER = /\{([\p{L}_][\p{L}\p{N}_-]*(?:\.[\p{L}\p{N}_-]+)*)\}/u

export function readTemplate(
  node: YamlNode,
  scope: Declarations,
  read: (part: YamlNode) => Expression,
): Expression[] {
  const template = node.get('template')
  const given = node.get('with')
  // Splitting on a pattern with one group leaves the placeholders at the odd places.
  const pieces = template.text?.split(PLACEHOLDER) ?? []
  const placeholders = new Set(pieces.filter((_, index) => index % 2 === 1))
  const unused = given.entries.find(([placeholder]) => !placeholders.has(placeholder))
  if (unused)
    throw invalid(
      unused[1],
      `the template has no placeholder {${unused[0]}}`,
      'Add the placeholder, or remove this entry.',
    )
  if (template.isList) return template.items.map((part) => read(part))
  const filled = new Map(
    [...placeholders].map((placeholder) => [
      placeholder,
      read(given.has(placeholder) ? given.get(placeholder) : spelledOut(placeholder, template)),
    ]),
  )
  return pieces.flatMap((piece, index): Expression[] => {
    if (index % 2 === 0) return piece === '' ? [] : [{ is: 'literal', value: piece }]
    const part = filled.get(piece)!
    scope.countTemplateParts(template, within(part).length)
    return [part]
  })
}

/** The expression that a placeholder is short for. */
function spelledOut(placeholder: string, { place }: YamlNode): YamlNode {
  const single = (key: string, value: string | true): YamlNode =>
    new YamlNode(new Map([[key, new YamlNode(value, place)]]), place)
  if (placeholder === 'actor') return single('is', 'actor')
  if (placeholder === 'item') return single('item', true)
  if (placeholder.startsWith('item.')) return single('item', placeholder.slice('item.'.length))
  return single(placeholder.includes('.') ? 'same_as' : 'param', placeholder)
}
