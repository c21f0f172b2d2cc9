import { digestOf } from '../model/digest.js'
import type { Count, Effect } from './contract.js'
import { type Selector, COLUMN_FORMS, VALUE_FORMS } from './expression.js'
import type { EffectKeys } from './file-schema.js'
import type { VerifierKeys } from './verifier-schema.js'
import { exactly, readCount } from './read-count.js'
import type { ExpressionSite } from './expression-site.js'
import { readExpression, readSelector } from './read-expression.js'
import type { Declarations } from './scope.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'

const invalid = refusalsWith('invalid-effect')

type Kind = Effect['kind']

const CHANGES = {
  record_written: 'added',
  record_updated: 'changed',
  record_deleted: 'removed',
  exact_new_set: 'added',
  field_equals: 'none',
} as const

/** The keys that only some kinds read. */
const KINDS_BY_KEY: Readonly<Record<string, readonly Kind[]>> = {
  columns: ['record_written', 'record_updated'],
  other_fields: ['record_written', 'record_updated'],
  filled_fields: ['record_written'],
  count_new_only: ['record_written'],
  replaces: ['record_written'],
  field: ['field_equals'],
  value: ['field_equals'],
  new_records: ['exact_new_set'],
}

export function readEffect(
  node: YamlNode,
  keys: EffectKeys,
  verifier: VerifierKeys,
  scope: Declarations,
): Effect {
  refuseForeignKeys(node, keys)
  const { kind, table } = keys
  const place = readPlace(node, verifier, scope)
  const name = keys.name ?? scope.defaultName(table ?? kind)
  const countNode = node.get(node.has('count') ? 'count' : 'expected_count')
  const count = readCount(countNode, scope, table, CHANGES[kind])
  const owner = { name, table, change: CHANGES[kind], count }
  const selectsOldRows = kind === 'record_updated' || kind === 'record_deleted'
  const tests: ExpressionSite = {
    scope,
    owner,
    where: `a ${kind} effect`,
    forms: [...VALUE_FORMS, 'clock', 'any'],
  }
  const matching: ExpressionSite = {
    ...tests,
    where: `the match of ${kind}`,
    ...(selectsOldRows && { forms: VALUE_FORMS }),
  }
  const base = {
    name,
    place,
    match: readMatch(node, keys, matching),
    identityField: keys.identity_field,
    ...(keys.other_fields && { otherFields: keys.other_fields }),
    ...(keys.filled_fields && { filledFields: keys.filled_fields }),
    requires: readSelector(node.get('requires'), {
      scope,
      where: '"requires"',
      forms: ['literal', 'one_of'],
    }),
    forbidCollateralLoss: keys.forbid_collateral_loss,
    forbidCollateralChange: keys.forbid_collateral_change,
    timeoutS: effectTimeout(keys.timeout_s, verifier),
    digest: digestOf(node.toExactData()),
  }
  for (const key of ['other_fields', 'filled_fields'] as const)
    if (keys[key] && table !== undefined)
      throw invalid(
        node.get(key),
        "it is for a read's records: the frame guards a table's columns",
        'Remove it.',
      )
  if (selectsOldRows) requireEntries(node.get('match'), base.match, `${kind} does not say which row`)
  const forms = [...tests.forms, ...COLUMN_FORMS, ...(kind === 'record_updated' ? ['step' as const] : [])]
  const columns = readSelector(node.get('columns'), { ...tests, forms, allowsOptional: true }, table)

  const effect = ((): Effect => {
    switch (kind) {
      case 'record_written':
        if (keys.replaces && !count.kind.startsWith('each')) {
          throw invalid(
            node.get('replaces'),
            'there is no list to replace with',
            'Add count: {each: {param: NAME}}.',
          )
        }
        return {
          ...base,
          kind,
          count,
          columns,
          newOnly: keys.count_new_only,
          replaces: keys.replaces,
          duplicateKey: [],
        }
      case 'record_updated':
        requireEntries(node.get('columns'), columns, 'record_updated does not say what changes')
        return { ...base, kind, count, columns }
      case 'record_deleted':
        return { ...base, kind, count }
      case 'field_equals':
        requireCount(countNode, count, 1, 'field_equals checks one record')
        if (!keys.field) throw invalid(node, 'field_equals names no field', 'Add "field".')
        scope.mention(node.get('field'), table, keys.field)
        return { ...base, kind, field: keys.field, value: readExpression(node.get('value'), tests) }
      case 'exact_new_set': {
        const newRecords = readNewRecords(node.get('new_records'), tests)
        requireCount(countNode, count, newRecords.length, `new_records lists ${newRecords.length}`)
        return { ...base, kind, newRecords }
      }
    }
  })()
  scope.declare({ ...owner, anchor: 'effect' })
  return effect
}

/** A database has no request to time out, so its `timeout_s` is how long effects wait. */
export function effectTimeout(own: number | undefined, verifier: VerifierKeys): number {
  return own ?? (verifier.kind === 'database' ? verifier.timeout_s : undefined) ?? 5
}

export function readPlace(node: YamlNode, verifier: VerifierKeys, scope: Declarations): Effect['place'] {
  const table = node.get('table').text
  const probed = /^surface=([^|]*)/.exec(node.get('probe').text?.trim() ?? '')?.[1]?.trim()
  const surface = node.get('surface').text ?? probed
  if (probed !== undefined && surface !== probed) {
    throw invalid(node, '"surface" and "probe" name different surfaces', 'Keep one of them.')
  }
  if (table !== undefined) {
    if (surface !== undefined) throw invalid(node, 'it names both a table and a surface', 'Keep one of them.')
    scope.requireDatabase(node.get('table'), 'an effect on a table')
    scope.mention(node.get('table'), table)
    return { table }
  }
  if (verifier.kind === 'database') {
    throw invalid(node, 'with "kind: database" every effect names its table', 'Add "table".')
  }
  return { surface: verifier.kind === 'surfaces' ? (surface ?? null) : '' }
}

function refuseForeignKeys(node: YamlNode, keys: EffectKeys): void {
  if (node.has('count') && node.has('expected_count')) {
    throw invalid(node.get('count'), '"count" and "expected_count" are one key', 'Keep one of them.')
  }
  for (const [key, kinds] of Object.entries(KINDS_BY_KEY)) {
    // OpenAdapt writes every key on every kind, the unused ones as null, false or an empty list.
    const value = keys[key as keyof EffectKeys]
    const unused =
      value === undefined || value === null || value === false || (Array.isArray(value) && value.length === 0)
    if (unused || kinds.includes(keys.kind)) continue
    throw invalid(node.get(key), `${keys.kind} does not take it`, `Remove it, or use ${kinds.join(' or ')}.`)
  }
}

function readMatch(node: YamlNode, keys: EffectKeys, position: ExpressionSite): Selector {
  const match = readSelector(node.get('match'), position, keys.table)
  const key = node.get('idempotency_key')
  if (!key.isSet) return match
  if (Object.hasOwn(match, keys.key_field)) {
    throw invalid(key, `"${keys.key_field}" is in "match" already`, 'Keep one of the two.')
  }
  position.scope.mention(key, keys.table, keys.key_field)
  return { ...match, [keys.key_field]: readExpression(key, { ...position, forms: VALUE_FORMS }) }
}

function readNewRecords(node: YamlNode, position: ExpressionSite): Selector[] {
  if (!node.isList) throw invalid(node, 'exact_new_set lists no records', 'Add "new_records".')
  return node.items.map((item) => {
    const selector = readSelector(item, position, position.owner?.table)
    requireEntries(item, selector, 'an empty selector fits any record')
    return selector
  })
}

function requireEntries(node: YamlNode, selector: Selector, problem: string): void {
  if (Object.keys(selector).length === 0) throw invalid(node, problem, 'Name at least one column.')
}

function requireCount(node: YamlNode, count: Count, needed: number, why: string): void {
  if (!node.isSet || digestOf(count) === digestOf(exactly(needed))) return
  throw node.refusal('invalid-count', `it must be ${needed}, as ${why}`, 'Correct it or remove it.')
}
