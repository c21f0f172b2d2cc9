import { z } from 'zod'
import {
  countSchema,
  expressionKeys,
  expressionSchema,
  selectorSchema,
} from '../../dist/contract/expression-schema.js'
import { fileSchema } from '../../dist/contract/file-schema.js'
import { shadowSchema } from '../../dist/contract/shadow-config.js'
import { descriptions } from './descriptions.js'

const NUMBER = '^-?(\\d+\\.?\\d*|\\.\\d+)$'
const FLAG = '^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$'
const VARIABLE = '\\$\\{'

/** What has an id is written once, under `definitions`. */
const metadata = z
  .registry()
  .add(fileSchema.shape.verifier.unwrap(), { id: 'verifier' })
  .add(countSchema, { id: 'count' })
  .add(selectorSchema, { id: 'selector' })
  .add(expressionSchema, { id: 'expression' })
  .add(expressionKeys, { id: 'expression_keys' })

/** The JSON Schemas, by the name of their file in schemas/. */
export function deriveSchemas() {
  return {
    'verify.schema.json': derive(fileSchema, 'readback contract', descriptions.verify, [VARIABLE]),
    'shadow.schema.json': derive(shadowSchema, 'readback shadow configuration', descriptions.shadow, []),
  }
}

function derive(source, title, texts, anyText) {
  const { $schema, ...schema } = z.toJSONSchema(source, { io: 'input', target: 'draft-7', metadata })
  for (const [path, description] of Object.entries(texts)) {
    const keys = path
      .split('.')
      .reduce((found, key) => found.flatMap((one) => under(one, key, schema)), [schema])
    if (keys.length === 0) throw new Error(`${title}: there is no key ${path} to describe`)
    for (const key of keys) key.description = description
  }
  return { $schema, title, ...asTyped(schema, anyText) }
}

function under(schema, key, root) {
  const target = schema.$ref && root.definitions[schema.$ref.split('/').at(-1)]
  const inner = [target, schema.items, schema.anyOf, schema.oneOf, schema.allOf].flat().filter(Boolean)
  return [schema.properties?.[key] ?? [], ...inner.map((one) => under(one, key, root))].flat()
}

/** zod sees a file after readback has made its numbers text and filled in its variables. An editor sees it before. */
function asTyped(schema, anyText) {
  if (typeof schema !== 'object') return schema
  const result = { ...schema }
  for (const key of ['items', 'additionalProperties'])
    if (schema[key]) result[key] = asTyped(schema[key], anyText)
  for (const key of ['anyOf', 'oneOf', 'allOf'])
    if (schema[key]) result[key] = schema[key].map((one) => asTyped(one, anyText))
  for (const key of ['properties', 'definitions']) {
    const entries = Object.entries(schema[key] ?? {}).map(([name, one]) => [name, asTyped(one, anyText)])
    if (schema[key]) result[key] = Object.fromEntries(entries)
  }
  return widened(result, anyText)
}

function widened(schema, anyText) {
  const types = [schema.type ?? []].flat()
  const or = (type, pattern) => ({
    ...schema,
    type: [...new Set([...types, type])],
    pattern: pattern && [pattern, ...anyText].join('|'),
  })
  if ('const' in schema) return schema
  if (schema.enum) {
    const { type: _, enum: choices, ...rest } = schema
    const variables = anyText.map((pattern) => ({ type: 'string', pattern }))
    return variables.length > 0 ? { ...rest, anyOf: [{ enum: choices }, ...variables] } : schema
  }
  if (types.includes('string')) return or('number', schema.pattern)
  if (types.includes('number') || types.includes('integer')) return or('string', NUMBER)
  return types.includes('boolean') ? or('string', FLAG) : schema
}
