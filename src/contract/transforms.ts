import { z } from 'zod'
import type { Value } from '../model/value.js'
import { PLAIN_TRANSFORMS, type Transform } from './expression.js'
import { readZone } from './read-zone.js'
import type { YamlNode } from './yaml-node.js'
import { numeric, parseNode } from './yaml-schema.js'

export const scalarSchema = z.union([z.string(), z.number(), z.boolean(), z.null()])
export const dateOrderSchema = z.enum(['mdy', 'dmy'])
export const mapSchema = z.record(z.string(), scalarSchema)

const plain = z.enum(PLAIN_TRANSFORMS)

interface Form {
  readonly schema: z.ZodType
  readonly read: (node: YamlNode) => Transform
}

function form<T>(schema: z.ZodType<T>, build: (options: T, node: YamlNode) => Transform): Form {
  return { schema, read: (node) => build(parseNode(node, schema), node) }
}

/** The transforms that take options, by the key that names each. One without options goes in `plain`. */
const FORMS: Readonly<Record<string, Form>> = {
  cut: form(
    z.strictObject({
      cut: numeric(z.number().int().min(1)),
      unit: z.enum(['chars', 'bytes']).default('chars'),
      ellipsis: z.string().default(''),
    }),
    ({ cut, unit, ellipsis }, node) => {
      const taken = unit === 'bytes' ? Buffer.byteLength(ellipsis) : Array.from(ellipsis).length
      if (taken <= cut) return { name: 'cut', length: cut, unit, ellipsis }
      throw node.refusal(
        'invalid-value',
        'the ellipsis is longer than the cut',
        'Count the ellipsis in "cut".',
      )
    },
  ),
  date: form(
    z.strictObject({
      date: z.enum(['year', 'month', 'day', 'week', 'weekday', 'date', 'time', 'unix']),
      order: dateOrderSchema.optional(),
    }),
    ({ date, order }) => ({ name: 'date', part: date, ...(order && { order }) }),
  ),
  replace: form(z.strictObject({ replace: z.string().min(1), with: z.string() }), (keys) => ({
    name: 'replace',
    from: keys.replace,
    to: keys.with,
  })),
  split: form(
    z.strictObject({ split: z.string().min(1), take: numeric(z.number().int().min(1)) }),
    ({ split, take }) => ({
      name: 'split',
      on: split,
      take,
    }),
  ),
  duration: form(z.strictObject({ duration: z.enum(['hours', 'minutes', 'seconds']) }), ({ duration }) => ({
    name: 'duration',
    unit: duration,
  })),
  scale: form(z.strictObject({ scale: numeric(z.number()) }), ({ scale }) => ({
    name: 'scale',
    factor: String(scale),
  })),
  round: form(z.strictObject({ round: numeric(z.number().int().min(0).max(100)) }), ({ round }) => ({
    name: 'round',
    places: round,
  })),
  join: form(z.strictObject({ join: z.string() }), ({ join }) => ({ name: 'join', separator: join })),
  after: form(z.strictObject({ after: z.string(), before: z.string().default('') }), ({ after, before }) => ({
    name: 'after',
    prefix: after,
    suffix: before,
  })),
  between: form(z.strictObject({ between: z.string().min(1), and: z.string().min(1) }), (keys) => ({
    name: 'between',
    start: keys.between,
    end: keys.and,
  })),
  keep: form(z.strictObject({ keep: z.string() }), ({ keep }) => ({ name: 'keep', characters: keep })),
  member: form(z.strictObject({ member: z.string() }), ({ member }) => ({ name: 'member', key: member })),
  uuid: form(z.strictObject({ uuid: z.enum(['text', 'hex', 'bytes']) }), ({ uuid }) => ({
    name: 'uuid',
    form: uuid,
  })),
  amount: form(
    z.strictObject({ amount: z.enum(['.', ',']), symbol: z.string().default('') }),
    ({ amount, symbol }) => ({
      name: 'amount',
      mark: amount,
      symbol,
    }),
  ),
  time: form(
    z.strictObject({
      time: z.string().regex(/^(iso|unix|unix_ms)$|YYYY|HH/),
      from: z.string().optional(),
      to: z.string().optional(),
      order: dateOrderSchema.optional(),
    }),
    ({ time, order }, node) => ({
      name: 'time',
      format: time,
      from: readZone(node.get('from'), ['unix', 'unix_ms']),
      to: readZone(node.get('to'), ['UTC']),
      ...(order && { order }),
    }),
  ),
  map: form(z.strictObject({ map: mapSchema }), (_, node) => readMap(node.get('map'))),
}

export const transformSchema = z.union([plain, ...Object.values(FORMS).map(({ schema }) => schema)])

/** The node has passed `transformSchema`. */
export function readTransform(node: YamlNode): Transform {
  if (!node.isMap) return { name: parseNode(node, plain) }
  const [, { read }] = Object.entries(FORMS).find(([key]) => node.has(key))!
  return read(node)
}

export function readMap(node: YamlNode): Transform {
  if (node.entries.length === 0)
    throw node.refusal('invalid-value', 'the map is empty', 'Write {typed: stored}.')
  const values = node.entries.map(([typed, stored]) => [typed, readValue(stored)] as const)
  return { name: 'map', values: Object.fromEntries(values) }
}

export function readValue(node: YamlNode): Value {
  if (node.scalar !== undefined) return node.scalar
  const hint = 'Give the value: "" for empty text, null for NULL, or {is: any} to leave it unchecked.'
  throw node.refusal('no-expected-value', 'there is no expected value', hint)
}
