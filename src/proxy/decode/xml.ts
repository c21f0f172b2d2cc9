import { createRequire } from 'node:module'
import type * as Xml from '@rgrove/parse-xml'
import { groupBy } from '../../model/collections.js'
import { isMask } from '../../model/mask.js'
import { orNothing } from '../../model/or-nothing.js'
import { isLengthsName, leavesOf } from '../../model/request.js'
import type { Param, Params } from '../../model/value.js'
import { type Decoder, type Decoding, isBelow, leavesAt } from './decoding.js'

const LONGEST_TEXT = 1024 * 1024
/** Attributes that say how to read the document, and hold none of its values. */
const MARKUP = /^(xmlns(:|$)|xsi:(nil|schemaLocation)$)/

/** Few routes read XML, so the parser is loaded by the first that does. */
const library = (): typeof Xml => createRequire(import.meta.url)('@rgrove/parse-xml')

/**
 * XML by the local names of its elements: `raw_body.order.line.sku`, and `raw_body.order.@id` for an attribute. As in
 * a form, a name that is repeated is a list.
 */
export const xmlTexts: Decoder = ({ params }) =>
  Object.entries(params).flatMap(([name, text]): Decoding[] => {
    if (typeof text !== 'string' || text.length > LONGEST_TEXT || !/^\s*</.test(text)) return []
    const read: Decoding['read'] = () => {
      const data = documentOf(text) ?? documentOf(withMasksAsText(text))
      const leaves = data && leavesAt(name, data)
      return leaves && { replaces: [name], params: withoutPositions(leaves, name) }
    }
    return [{ kind: 'xml', name, gives: (other) => isBelow(other, name), read }]
  })

/** A recording has `<secret>` where a password stood, which is no element. */
function withMasksAsText(text: string): string {
  return text.replace(/<[^<>]*>/g, (tag) => (isMask(tag) ? `&lt;${tag.slice(1)}` : tag))
}

function documentOf(text: string): object | undefined {
  return orNothing(() => {
    const { root } = library().parseXml(text.trim())
    return root ? Object.fromEntries([[localName(root.name), contentOf(root)]]) : undefined
  })
}

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1)
}

function contentOf({ attributes, children }: Xml.XmlElement): unknown {
  const elements = children.filter((node): node is Xml.XmlElement => node.type === 'element')
  const text = children.map((node) => (node.type === 'text' && 'text' in node ? node.text : '')).join('')
  if (elements.length > 0 && text.trim() !== '') throw new SyntaxError('text among elements has no path')
  const own = /^(true|1)$/.test(attributes['xsi:nil'] ?? '') ? null : text
  const named = Object.entries(attributes).filter(([name]) => !MARKUP.test(name))
  const inner = [...groupBy(elements, ({ name }) => localName(name))].map(([name, all]) => [
    name,
    all.length > 1 ? all.map(contentOf) : contentOf(all[0]!),
  ])
  if (named.length + inner.length === 0) return own
  return Object.fromEntries([
    ...named.map(([name, value]) => [`@${name}`, value]),
    ...(inner.length > 0 || own === '' ? inner : [['#text', own]]),
  ])
}

/** One `<line>` and several must go by one name. Where that would lose a value, the positions stay. */
function withoutPositions(leaves: Params, field: string): Params {
  const plainName = (name: string): string =>
    field + name.slice(field.length).replace(/\.(\d+|\*)(?=\.|$)/g, '')
  const lists = Object.entries(leaves)
    .filter(([name]) => !isLengthsName(name) && !/\.\d+(\.|$)/.test(name.slice(field.length)))
    .map(([name, value]) => [plainName(name), value] as const)
  const gathered: Params = Object.fromEntries(lists)
  const size = (params: Params): number =>
    Object.values(params)
      .flatMap((value: Param) => value)
      .filter((value) => value !== null).length
  return size(gathered) === size(leavesOf(leaves)) ? gathered : leaves
}
