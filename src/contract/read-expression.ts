import {
  COLUMN_FORMS,
  type Expression,
  type ExpressionForm,
  type Selector,
  type Source,
  type Transform,
  VALUE_FORMS,
} from './expression.js'
import { type ExpressionKeys, expressionKeys } from './expression-schema.js'
import { type ExpressionSite, inside, invalid } from './expression-site.js'
import { readItem, readPer, readQuestion, readSameAs, readTotal, splitColumn } from './read-references.js'
import { readTemplate } from './read-template.js'
import { readZone } from './read-zone.js'
import { readMap, readTransform, readValue } from './transforms.js'
import type { YamlNode } from './yaml-node.js'
import { parseNode } from './yaml-schema.js'

/** The forms that are spelled `is: FORM`. */
const BY_IS = ['clock', 'actor', 'any', 'fresh', 'random', 'address', 'user_agent']
const FORMS: readonly string[] = [...VALUE_FORMS, 'step', 'like', 'is', ...COLUMN_FORMS]
/** Every other form is named by its own key. */
const SOURCE_KEYS = FORMS.filter((form) => !BY_IS.includes(form))
const COMPANIONS: Readonly<Record<string, string | readonly string[]>> = {
  default: 'param',
  where: 'lookup',
  before: 'same_as',
  passed: 'same_as',
  with: 'template',
  times: 'step',
  min: 'step',
  except: 'one_of',
  unit: 'clock',
  zone: ['clock', 'today'],
  plus_days: 'today',
  skew_s: 'clock',
  plus_s: 'clock',
  format: 'fresh',
  length: 'fresh',
  shared: 'fresh',
  below: 'random',
  ending: 'words',
  if_sent: 'param',
  was_less: ['param', 'same_as', 'lookup', 'clock', 'today', 'agree'],
  deep: 'merge',
  only: 'document',
  round: ['product', 'percent'],
  down: ['product', 'percent'],
  first: 'next',
  per: ['total', 'count_of'],
}
const MODIFIERS = ['transform', 'map', 'stored', 'number', 'kind', 'date_order']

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
  const misplaced =
    keys.optional && !position.allowsOptional
      ? 'optional'
      : (['if_sent', 'passed', 'was_empty', 'was_less'] as const).find(
          (key) => keys[key] && !position.forms.includes('agree'),
        )
  if (misplaced) {
    throw node.refusal(
      'misplaced-expression',
      `"${misplaced}" cannot stand in ${position.where}`,
      'Put it on an entry of "columns".',
    )
  }
  for (const [key, needed] of Object.entries(COMPANIONS)) {
    const forms = [needed].flat()
    if (node.has(key) && !forms.includes(form))
      throw invalid(node.get(key), `it goes with "${forms.map(spelling).join('" or "')}" only`, 'Remove it.')
  }
  if (keys.round === undefined && (form === 'percent' || keys.down))
    throw invalid(node, 'it does not say how many decimal places are kept', 'Add "round: 0" for none.')
  if (form === 'random' && keys.below === undefined)
    throw invalid(node, 'it does not say how large the number may be', 'Add "below: 1" for a fraction.')
  const transforms = transformsOf(node, keys)
  const modifier = MODIFIERS.find((key) => node.get(key).isSet)
  if (modifier && (form === 'any' || form === 'step' || form === 'like' || COLUMN_FORMS.includes(form))) {
    throw invalid(node.get(modifier), `"${spelling(form)}" has no expected value to modify`, 'Remove it.')
  }
  return {
    ...sourceOf(form, node, keys, position),
    ...(keys.per && { per: readPer(node.get('per'), keys.per, position) }),
    ...(transforms.length > 0 && { transforms }),
    ...(keys.kind && { fold: keys.kind }),
    ...(keys.date_order && { dateOrder: keys.date_order }),
    ...(keys.absent_is_null && { absentIsNull: true }),
    ...(keys.optional && { optional: true }),
    ...(keys.was_empty && { wasEmpty: true }),
    ...(keys.was_less && { wasLess: true }),
    ...(node.has('except') && { except: readExpression(node.get('except'), inside(position, form)) }),
  }
}

/** A limit is a value, a sum of values, or the time of the write. */
function readLimit(node: YamlNode, position: ExpressionSite): Expression {
  if (node.isMap && node.has('sum') && !node.has('round'))
    return readExpression(node, { ...position, forms: [...position.forms, 'sum'] })
  if (!node.isMap || node.get('is').content !== 'clock') return readExpression(node, position)
  const shift = ['plus_s', 'skew_s', ...MODIFIERS].find((key) => node.has(key))
  if (shift)
    throw invalid(node.get(shift), 'a clock that is a limit takes only "unit" and "zone"', 'Remove it.')
  return readExpression(node, { ...position, forms: ['clock'] })
}

function spelling(form: string): string {
  return BY_IS.includes(form) ? `is: ${form}` : form
}

function formOf(node: YamlNode, keys: ExpressionKeys): ExpressionForm {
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
  return key === 'is' ? (keys.is ?? 'literal') : (key as ExpressionForm)
}

function transformsOf(node: YamlNode, keys: ExpressionKeys): Transform[] {
  const transforms = node.get('transform').oneOrMore.map(readTransform)
  if (keys.map) transforms.push(readMap(node.get('map')))
  if (keys.stored) transforms.push({ name: keys.stored })
  if (keys.number) transforms.push({ name: 'number' })
  return transforms
}

function sourceOf(
  form: ExpressionForm,
  node: YamlNode,
  keys: ExpressionKeys,
  position: ExpressionSite,
): Source {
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
      return { ...readSameAs(value, keys.before ?? false, position), ...(keys.passed && { passed: true }) }
    case 'template':
      return {
        is: form,
        parts: readTemplate(node, position.scope, (part) => readExpression(part, inside(position, form))),
      }
    case 'item':
      return readItem(value, position)
    case 'step':
      return {
        is: form,
        by: value.text!,
        ...(keys.min !== undefined && { min: keys.min }),
        ...(node.has('times') && { times: readExpression(node.get('times'), inside(position, form)) }),
      }
    case 'clock':
      return {
        is: form,
        unit: keys.unit ?? 's',
        zone: readZone(node.get('zone')),
        skewS: keys.skew_s ?? 2,
        ...(keys.plus_s && { plusS: keys.plus_s }),
      }
    case 'fresh':
      return { is: form, format: keys.format, length: keys.length, ...(keys.shared && { shared: true }) }
    case 'random':
      return { is: form, below: keys.below! }
    case 'words':
      return { is: form, sent: readExpression(value, inside(position, form)), ending: keys.ending }
    case 'agree':
      return {
        is: form,
        parts: value.items.map((part) => readExpression(part, position)),
      }
    case 'like':
      return { is: form, sample: keys.like! }
    case 'contains':
    case 'pattern':
    case 'difference':
      return { is: form, parts: value.items.map((part) => readExpression(part, inside(position, form))) }
    case 'document':
      return {
        is: form,
        keys: readSelector(value, { ...position, allowsOptional: false, isInDocument: true }),
        ...(keys.only && { only: true }),
      }
    case 'sum':
    case 'product':
    case 'percent':
      return {
        is: form,
        parts: value.items.map((part) => readExpression(part, inside(position, form))),
        round: keys.round,
        ...(keys.down && { down: true }),
      }
    case 'total':
      return readTotal(value, position)
    case 'today':
      return {
        is: form,
        format: keys.today!,
        zone: readZone(node.get('zone'), ['any']),
        plusDays: keys.plus_days ?? 0,
      }
    case 'count_of':
      return { is: form, rule: position.scope.earlier(keys.count_of!, value).name }
    case 'at_least':
    case 'at_most':
      return { is: form, limit: readLimit(value, inside(position, form)) }
    case 'next':
      position.scope.requireDatabase(value, '"next"')
      return {
        is: form,
        among: readSelector(value, inside(position, form), position.owner?.table),
        first: keys.first,
      }
    case 'merge':
      return { is: form, sent: readExpression(value, inside(position, form)), deep: keys.deep ?? false }
    case 'open_question':
      return readQuestion(value, position)
    case 'actor':
    case 'any':
    case 'address':
    case 'user_agent':
      return { is: form }
  }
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
