import { z } from 'zod'
import type { Rule } from '../../contract/contract.js'
import { paramsIn } from '../../contract/expression.js'
import { name } from '../../contract/expression-schema.js'
import { accountedParams, requiredParams, rulesOf, termsOf } from '../../contract/inputs.js'
import { suggest } from '../../contract/nearest-name.js'
import type { CheckedRoute, Route } from '../../contract/route.js'
import { positiveInteger } from '../../contract/value-schemas.js'
import { readYaml } from '../../contract/yaml-document.js'
import { refusalsWith, type YamlNode } from '../../contract/yaml-node.js'
import { parseNode } from '../../contract/yaml-schema.js'
import { readText } from '../../files/read-text.js'
import { digestOf } from '../../model/digest.js'
import { toValue } from '../../model/json.js'
import { cell, type Value } from '../../model/value.js'

/** A column of the record that an earlier entry made. */
export interface RecordReference {
  /** The entry's position in the task. */
  readonly entry: number
  readonly table: string
  readonly column: string
}

/** The name under which a landed write keeps that value. */
export function referenceName({ table, column }: RecordReference): string {
  return `${table}.${column}`
}

export type PinnedItem = { readonly value: Value } | RecordReference

export interface Pin {
  readonly items: readonly PinnedItem[]
  readonly isList: boolean
}

export interface TaskEntry {
  readonly kind: string
  readonly name?: string | undefined
  readonly pins: Readonly<Record<string, Pin>>
  readonly free: readonly string[]
  readonly min: number
  readonly max: number
}

/** What the operator wants done. */
export interface Task {
  readonly file: string
  readonly digest: string
  /** The only account that may write. */
  readonly actor?: string | undefined
  readonly entries: readonly TaskEntry[]
}

const referenceSchema = z.strictObject({ record: name, table: name.optional(), column: name.default('id') })

const entrySchema = z.strictObject({
  kind: name,
  name: name.optional(),
  params: z.record(z.string(), z.unknown()).nullish(),
  free: z.array(name).default([]),
  max: positiveInteger.optional(),
})

export const taskSchema = z.strictObject({
  schema_version: z.literal('readback.task/v1').optional(),
  actor: name.optional(),
  writes: z.array(entrySchema),
})

const invalid = refusalsWith('invalid-task')

/** Reads a task file. An entry that no write could ever meet is refused. */
export async function loadTask(file: string, routes: readonly Route[]): Promise<Task> {
  const root = readYaml(await readText(file, 'task'), file)
  const { actor, writes } = parseNode(root, taskSchema)
  const checked = routes.filter((route): route is CheckedRoute => 'contract' in route)
  const entries: TaskEntry[] = []
  for (const [at, keys] of writes.entries())
    entries.push(readEntry(root.get('writes').get(at), keys, entries, checked))
  return { file, digest: digestOf([actor, entries]), actor, entries }
}

function readEntry(
  node: YamlNode,
  { kind, name, free, max }: z.infer<typeof entrySchema>,
  earlier: readonly TaskEntry[],
  routes: readonly CheckedRoute[],
): TaskEntry {
  const own = routes.filter((route) => route.name === kind)
  if (own.length === 0) {
    const kinds = routes.map((route) => route.name)
    throw invalid(node.get('kind'), `"${kind}" is no approved kind`, suggest(kind, kinds))
  }
  if (own.every(({ followedBy }) => followedBy)) {
    const problem = `"${kind}" is a save of several requests, which the guard cannot check before the first is sent`
    throw invalid(node.get('kind'), problem, 'Give each request a check and an entry of its own.')
  }
  if (name !== undefined && earlier.some((entry) => entry.name === name))
    throw invalid(node.get('name'), `two entries are named "${name}"`, 'Give each its own name.')

  const pinned = node.get('params').entries
  const known = own.flatMap((route) => [...accountedParams(route.contract), ...Object.keys(route.params)])
  const named = [...pinned, ...free.map((param, at): [string, YamlNode] => [param, node.get('free').get(at)])]
  for (const [at, [param, place]] of named.entries()) {
    if (!known.includes(param))
      throw invalid(place, `the kind "${kind}" has no param "${param}"`, suggest(param, [...new Set(known)]))
    if (named.findIndex(([other]) => other === param) < at)
      throw invalid(
        place,
        `"${param}" is named twice`,
        'Either pin it under "params", or list it under "free".',
      )
  }
  const lacking = own.map((route) =>
    mustBeNamed(route).filter((param) => !named.some(([one]) => one === param)),
  )
  if (lacking.every((params) => params.length > 0)) {
    const hint = 'Give each a value under "params", or list it under "free" to leave it to the agent.'
    throw invalid(node, `it says nothing of ${lacking[0]!.join(', ')}, which every "${kind}" sends`, hint)
  }
  const pins = pinned.map(([param, value]) => [param, readPin(value, earlier, routes)] as const)
  return { kind, name, pins: Object.fromEntries(pins), free, min: max === undefined ? 1 : 0, max: max ?? 1 }
}

function mustBeNamed({ contract, params }: CheckedRoute): string[] {
  return requiredParams(contract).filter((param) => {
    const source = cell(params, param)
    const isFixed = contract.effects.some(({ requires }) => Object.hasOwn(requires, param))
    return !isFixed && source?.from !== 'literal' && source?.default === undefined
  })
}

function readPin(node: YamlNode, earlier: readonly TaskEntry[], routes: readonly CheckedRoute[]): Pin {
  const items = (node.isList ? node.items : [node]).map((item) =>
    item.has('record') ? readReference(item, earlier, routes) : { value: toValue(item.toExactData()) },
  )
  return { items, isList: node.isList }
}

function readReference(
  node: YamlNode,
  earlier: readonly TaskEntry[],
  routes: readonly CheckedRoute[],
): RecordReference {
  const { record, table, column } = parseNode(node, referenceSchema)
  const isMeant = ({ name, kind }: TaskEntry): boolean => (name ?? kind) === record
  const [found, other] = earlier.filter(isMeant)
  if (!found || other) {
    const problem = `${found ? 'more than one' : 'no'} earlier entry is named "${record}"`
    throw invalid(node, problem, `Give the entry that makes the record "name: ${record}", and put it first.`)
  }
  const rules = routes.flatMap((route) => (route.name === found.kind ? rulesOf(route.contract) : []))
  const tablesOf = (some: readonly Rule[]): string[] => [
    ...new Set(
      some
        .map((rule) => ('place' in rule ? rule.place : rule))
        .flatMap((place) => ('table' in place ? place.table : [])),
    ),
  ]
  // A new customer may be a row of `users` and one of `customers`, each with an id of its own.
  const meant = tablesOf(
    rules.filter((rule) => 'place' in rule || termsOf(rule).flatMap(paramsIn).length > 0),
  )
  const chosen = table ?? (meant.length === 1 ? meant[0] : undefined)
  if (chosen === undefined || !tablesOf(rules).includes(chosen)) {
    const hint =
      meant.length > 0 ? `Give "table" one of: ${meant.join(', ')}.` : 'Pin the value, or leave it free.'
    throw invalid(node, `it is not clear which row of "${found.kind}" is meant`, hint)
  }
  return { entry: earlier.indexOf(found), table: chosen, column }
}

/** An entry as messages name it. */
export function entryName({ entries }: Task, at: number): string {
  return `entry ${at + 1} (${entries[at]!.name ?? entries[at]!.kind})`
}
