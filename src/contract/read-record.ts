import { digestOf } from '../model/digest.js'
import type { Effect } from './contract.js'
import { type Expression, type Selector, VALUE_FORMS } from './expression.js'
import type { RecordKeys } from './file-schema.js'
import type { VerifierKeys } from './verifier-schema.js'
import { suggest } from './nearest-name.js'
import { exactly } from './read-count.js'
import { effectTimeout, readPlace } from './read-effects.js'
import type { ExpressionSite } from './expression-site.js'
import { readExpression } from './read-expression.js'
import type { Declarations } from './scope.js'
import type { YamlNode } from './yaml-node.js'

/** The effects that the `record:` shorthand stands for. */
export function readRecord(
  node: YamlNode,
  keys: RecordKeys,
  verifier: VerifierKeys,
  scope: Declarations,
): Effect[] {
  const place = readPlace(node, verifier, scope)
  const name = node.has('name') ? keys.name : scope.defaultName(keys.name)
  const count = exactly(keys.expected_count)
  const owner = { name, table: keys.table, change: 'added', count } as const
  const fields = readFields(node.get('fields'), {
    scope,
    owner,
    where: 'a record',
    forms: [...VALUE_FORMS, 'clock', 'any'],
  })
  scope.declare({ ...owner, anchor: 'effect' })

  const duplicateKey = fieldNames(node.get('duplicate_key'), fields)
  const identifying = new Set([...fieldNames(node.get('match'), fields), ...duplicateKey])
  const identity = Object.fromEntries(Object.entries(fields).filter(([field]) => identifying.has(field)))
  // field_equals speaks of one record, so any other number of them is matched on every field.
  const match = keys.expected_count === 1 ? identity : fields
  const written = digestOf(node.toExactData())
  const base = (effectName: string): Omit<Effect, 'kind'> => ({
    name: effectName,
    place,
    match,
    identityField: keys.identity_field,
    requires: {},
    timeoutS: effectTimeout(keys.timeout_s, verifier),
    digest: digestOf([written, effectName]),
  })

  const effects: Effect[] = [
    {
      ...base(name),
      kind: 'record_written',
      count,
      newOnly: true,
      columns: {},
      replaces: false,
      duplicateKey,
    },
  ]
  if (keys.exact_new_set) {
    const newRecords = Array.from({ length: keys.expected_count }, () => fields)
    effects.push({
      ...base(scope.defaultName(`${name}.new_set`)),
      kind: 'exact_new_set',
      match: identity,
      newRecords,
    })
  }
  for (const [field, value] of Object.entries(fields)) {
    if (Object.hasOwn(match, field)) continue
    effects.push({ ...base(scope.defaultName(`${name}.${field}`)), kind: 'field_equals', field, value })
  }
  return effects
}

function readFields(node: YamlNode, position: ExpressionSite): Selector {
  return Object.fromEntries(
    node.entries.map(([field, child]): [string, Expression] => {
      position.scope.mention(child, position.owner?.table, field)
      if (typeof child.scalar !== 'string') return [field, readExpression(child, position)]
      if (child.scalar !== '') return [field, { is: 'param', name: child.scalar }]
      throw child.refusal(
        'invalid-expression',
        'bare text here names a param',
        'For empty text, write {literal: ""}.',
      )
    }),
  )
}

function fieldNames(node: YamlNode, fields: Selector): string[] {
  return node.oneOrMore.map((item) => {
    const field = item.text ?? ''
    if (Object.hasOwn(fields, field)) return field
    throw item.refusal(
      'invalid-effect',
      `"${field}" is not among record.fields`,
      suggest(field, Object.keys(fields)),
    )
  })
}
