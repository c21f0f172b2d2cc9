import type { InputError } from '../model/errors.js'
import { type Expression, type Selector, type Source, type Transform, within } from './expression.js'
import { type ExpressionKeys, expressionKeys } from './expression-schema.js'
import type { DeclaredRows, Declarations } from './scope.js'
import { readMap, readTransform, readValue } from './transforms.js'
import { YamlNode } from './yaml-node.js'
import { parseNode } from './yaml-schema.js'

type Form = Source['is'] | 'open_question'

/** Where an expression stands, which decides what it may be. */
export interface ExpressionSite {
  readonly scope: Declarations
  /** For messages: "a link". */
  readonly where: string
  readonly forms: readonly Form[]
  /** It is an entry of `columns`, which may be optional and may refer to a later rule. */
  readonly allowsOptional?: boolean
  /** The effect or rule that it belongs to. */
  readonly owner?: Omit<DeclaredRows, 'anchor'>
}

/** The forms that stand for values, as opposed to tests of a stored one. */
export const VALUE_FORMS: readonly Form[] = [
  'literal',
  'param',
  'one_of',
  'lookup',
  'same_as',
  'template',
  'item',
  'actor',
]

/** The forms that test a stored value, and stand only in `columns`. */
export const COLUMN_FORMS: readonly Form[] = [
  'fresh',
  'agree',
  'contains',
  'document',
  'address',
  'user_agent',
  'open_question',
]

const SOURCE_KEYS = [
  'literal',
  'param',
  'one_of',
  'lookup',
  'same_as',
  'template',
  'item',
  'step',
  'is',
  'agree',
  'contains',
  'document',
  'open_question',
]
const COMPANIONS = {
  default: 'param',
  where: 'lookup',
  before: 'same_as',
  with: 'template',
  times: 'step',
  except: 'one_of',
  unit: 'clock',
  zone: 'clock',
  skew_s: 'clock',
  format: 'fresh',
  length: 'fresh',
  if_sent: 'param',
}
const MODIFIERS = ['transform', 'map', 'stored', 'number', 'kind', 'date_order']
const SLOT = /\{([\p{L}_][\p{L}\p{N}_-]*(?:\.[\p{L}\p{N}_-]+)*)\}/u

/** `table` is where the selector's columns live, if they are columns. */
export function readSelector(node: YamlNode, position: ExpressionSite, table?: string): Selector {
  return Object.fromEntries(
    node.entries.map(([column, child]) => {
      position.scope.mention(child, table, column)
      return [column, readExpression(child, position)]
    }),
  )
}

export function readExpression(node: YamlNode, position: ExpressionSite): Expression {
  if (!node.isMap) return { is: 'literal', value: readValue(node) }
  const keys = parseNode(node, expressionKeys)
  const form = formOf(node, keys)
  if (!position.forms.includes(form)) {
    const hint =
      form === 'step'
        ? 'A step belongs in the columns of a changed row.'
        : `Use ${position.forms.map(spelling).join(', ')}.`
    throw node.refusal('misplaced-expression', `"${spelling(form)}" cannot stand in ${position.where}`, hint)
  }
  if ((keys.optional && !position.allowsOptional) || (keys.if_sent && !position.forms.includes('agree'))) {
    throw node.refusal(
      'misplaced-expression',
      `"${keys.optional ? 'optional' : 'if_sent'}" cannot stand in ${position.where}`,
      'Put it on an entry of "columns".',
    )
  }
  for (const [key, needed] of Object.entries(COMPANIONS)) {
    if (node.has(key) && form !== needed)
      throw invalid(node.get(key), `it goes with "${spelling(needed)}" only`, 'Remove it.')
  }
  const transforms = transformsOf(node, keys)
  const modifier = MODIFIERS.find((key) => node.get(key).isSet)
  if (modifier && (form === 'any' || form === 'step' || COLUMN_FORMS.includes(form))) {
    throw invalid(node.get(modifier), `"${spelling(form)}" has no expected value to modify`, 'Remove it.')
  }
  return {
    ...sourceOf(form, node, keys, position),
    ...(transforms.length > 0 && { transforms }),
    ...(keys.kind && { fold: keys.kind }),
    ...(keys.date_order && { dateOrder: keys.date_order }),
    ...(keys.absent_is_null && { absentIsNull: true }),
    ...(keys.optional && { optional: true }),
    ...(node.has('except') && { except: readExpression(node.get('except'), inside(position, form)) }),
  }
}

function spelling(form: string): string {
  return ['clock', 'actor', 'any', 'fresh', 'address', 'user_agent'].includes(form) ? `is: ${form}` : form
}

function invalid(node: YamlNode, problem: string, hint: string): InputError {
  return node.refusal('invalid-expression', problem, hint)
}

function formOf(node: YamlNode, keys: ExpressionKeys): Form {
  // OpenAdapt's bundles write the unused one of `literal` and `param` as null.
  const given = SOURCE_KEYS.filter((key) =>
    key === 'literal' || key === 'param' ? node.get(key).isSet : node.has(key),
  )
  const [key, other] = given
  if (key === undefined || (key === 'is' && node.get('is').content === undefined)) {
    throw node.refusal(
      'no-expected-value',
      'there is no expected value',
      `Give one of ${SOURCE_KEYS.join(', ')}. NULL is {is: null}.`,
    )
  }
  if (other !== undefined)
    throw invalid(node, `"${key}" and "${other}" exclude each other`, 'Keep one of them.')
  return key === 'is' ? (keys.is ?? 'literal') : (key as Form)
}

function transformsOf(node: YamlNode, keys: ExpressionKeys): Transform[] {
  const transforms = node.get('transform').oneOrMore.map(readTransform)
  if (keys.map) transforms.push(readMap(node.get('map')))
  if (keys.stored) transforms.push({ name: keys.stored })
  if (keys.number) transforms.push({ name: 'number' })
  return transforms
}

function sourceOf(form: Form, node: YamlNode, keys: ExpressionKeys, position: ExpressionSite): Source {
  const value = node.get(form)
  switch (form) {
    case 'literal':
      return { is: form, value: value.scalar ?? null }
    case 'param':
      return {
        is: form,
        name: keys.param!,
        ...(node.has('default') && { default: readValue(node.get('default')) }),
        ...(keys.if_sent && { ifSent: true }),
      }
    case 'one_of':
      return {
        is: form,
        options: value.items.map((option) => readExpression(option, inside(position, form))),
      }
    case 'lookup':
      return readLookup(node, position)
    case 'same_as':
      return readSameAs(value, keys.before ?? false, position)
    case 'template':
      return { is: form, parts: readTemplate(node, inside(position, form)) }
    case 'item':
      return readItem(value, position)
    case 'step':
      return {
        is: form,
        by: value.text!,
        ...(node.has('times') && { times: readExpression(node.get('times'), inside(position, form)) }),
      }
    case 'clock':
      return { is: form, unit: keys.unit ?? 's', zone: readZone(node.get('zone')), skewS: keys.skew_s ?? 2 }
    case 'fresh':
      return { is: form, format: keys.format, length: keys.length }
    case 'agree':
      return {
        is: form,
        parts: value.items.map((part) => readExpression(part, { ...position, allowsOptional: false })),
      }
    case 'contains':
      return { is: form, parts: value.items.map((part) => readExpression(part, inside(position, form))) }
    case 'document':
      return { is: form, keys: readSelector(value, { ...position, allowsOptional: false }) }
    case 'open_question':
      return readQuestion(value, position)
    case 'actor':
    case 'any':
    case 'address':
    case 'user_agent':
      return { is: form }
  }
}

/** Deleting a question's entry must not be a way to switch the check on. */
function readQuestion(node: YamlNode, { scope }: ExpressionSite): Source {
  if (scope.questions.includes(node.text ?? '')) return { is: 'any' }
  const hint =
    'Write what the value must be in its place, or put the entry back under "open_questions" and accept it.'
  throw node.refusal('open-question', `the question "${node.text}" has no answer`, hint)
}

function inside(position: ExpressionSite, form: Form): ExpressionSite {
  const forms = position.forms.filter((allowed) => VALUE_FORMS.includes(allowed))
  return { ...position, forms, allowsOptional: false, where: `a ${form} in ${position.where}` }
}

function splitColumn(node: YamlNode, first: string): [string, string] {
  const [, left, column] = /^(.+)\.([^.]+)$/s.exec(node.text ?? '') ?? []
  if (left && column) return [left, column]
  throw invalid(node, `"${node.text}" names no column`, `Write ${first}.COLUMN.`)
}

function readLookup(node: YamlNode, position: ExpressionSite): Source {
  const target = node.get('lookup')
  position.scope.requireDatabase(target, 'a lookup')
  const [table, column] = splitColumn(target, 'TABLE')
  position.scope.mention(target, table, column)
  if (node.get('where').entries.length === 0) {
    throw invalid(node, 'the lookup does not say which row', 'Add where: {COLUMN: VALUE}.')
  }
  return {
    is: 'lookup',
    table,
    column,
    where: readSelector(node.get('where'), inside(position, 'lookup'), table),
  }
}

function readSameAs(
  node: YamlNode,
  before: boolean,
  { scope, owner, allowsOptional }: ExpressionSite,
): Source {
  const [name, column] = splitColumn(node, 'NAME')
  if (allowsOptional && name !== owner?.name && scope.referToLater(node, name, column))
    return { is: 'same_as', rule: name, column, before, isLater: true }
  const rows = owner && (name === 'self' || name === owner.name) ? owner : scope.earlier(name, node)
  if (before && rows.change === 'added') {
    throw invalid(
      node,
      `the rows of "${rows.name}" are new, so they have no earlier value`,
      'Remove "before".',
    )
  }
  scope.mention(node, rows.table, column)
  return { is: 'same_as', rule: rows.name, column, before }
}

function readItem(node: YamlNode, { scope, owner }: ExpressionSite): Source {
  const count = owner && scope.governingCount(owner.count)
  if (count?.kind !== 'each_item' && count?.kind !== 'each_row') {
    throw invalid(
      node,
      'there is no list to take an item from',
      'Add count: {each: {param: NAME}} or {each: RULE}.',
    )
  }
  if (node.text === undefined) return { is: 'item' }
  if (count.kind === 'each_row') scope.mention(node, scope.find(count.rule)?.table, node.text)
  else if (!count.beside?.includes(node.text)) {
    throw invalid(
      node,
      `no list "${node.text}" runs beside this one`,
      `Add beside: [${node.text}] to the count.`,
    )
  }
  return { is: 'item', column: node.text }
}

function readTemplate(node: YamlNode, position: ExpressionSite): Expression[] {
  const template = node.get('template')
  const given = node.get('with')
  // Splitting on a pattern with one group leaves the slots at the odd places.
  const pieces = template.text?.split(SLOT) ?? []
  const slots = new Set(pieces.filter((_, index) => index % 2 === 1))
  const unused = given.entries.find(([slot]) => !slots.has(slot))
  if (unused)
    throw invalid(unused[1], `the template has no slot {${unused[0]}}`, 'Add the slot, or remove this entry.')
  if (template.isList) return template.items.map((part) => readExpression(part, position))
  const filled = new Map(
    [...slots].map((slot) => [
      slot,
      readExpression(given.has(slot) ? given.get(slot) : spelledOut(slot, template), position),
    ]),
  )
  return pieces.flatMap((piece, index): Expression[] => {
    if (index % 2 === 0) return piece === '' ? [] : [{ is: 'literal', value: piece }]
    const part = filled.get(piece)!
    position.scope.countTemplateParts(template, within(part).length)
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

function readZone(node: YamlNode): string {
  const zone = node.text ?? 'UTC'
  if (zone === 'UTC' || zone === 'local') return zone
  const [, hours, minutes = '00'] = /^([+-](?:0\d|1[0-4]))(?::?([0-5]\d))?$/.exec(zone) ?? []
  if (hours) return `${hours}:${minutes}`
  try {
    new Intl.DateTimeFormat('en', { timeZone: zone })
    return zone
  } catch {
    throw invalid(
      node,
      `"${zone}" is not a time zone`,
      'Use a name such as Europe/Oslo, an offset such as "+02:00", or local.',
    )
  }
}
