import { createRequire } from 'node:module'
import type { FieldNode, OperationDefinitionNode, SelectionSetNode, ValueNode } from 'graphql'
import type * as Parser from 'graphql/language/parser.js'
import { LosslessNumber } from 'lossless-json'
import { isJsonObject, parseExactJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { cell } from '../../model/value.js'
import {
  type Decoded,
  type Decoder,
  type Decoding,
  type Fields,
  isBelow,
  join,
  leavesAt,
  namesAt,
} from './decoding.js'

const MAX_TOKENS = 200_000

/** Few routes read GraphQL, so the parser is loaded by the first that does. */
const library = (): typeof Parser => createRequire(import.meta.url)('graphql/language/parser.js')

type Members = Record<string, unknown>

/**
 * A GraphQL request by what it asks, however it is written. `query.operation` is `mutation addTask`, or just `query`.
 * `query.addTask.input.title` is that argument, whether it stands in the text or in a variable.
 */
export const graphqlDocuments: Decoder = (fields) => {
  const envelopes = new Map([['', fields.params as unknown], ...fields.trees])
  const found = [...envelopes].flatMap(([path, envelope]) =>
    isJsonObject(envelope) ? [{ path, name: join(path, 'query'), envelope }] : [],
  )
  return [...found, { path: '', name: 'raw_body', envelope: {} }].flatMap(
    ({ path, name, envelope }): Decoding[] => {
      const text = cell(fields.params, name)
      if (typeof text !== 'string' || !text.includes('{')) return []
      const read = (): Decoded | undefined => orNothing(() => decoded(fields, path, name, text, envelope))
      return [{ kind: 'graphql', name, gives: (other) => isBelow(other, name), read }]
    },
  )
}

/** What one document asks, with its variables put in. */
export interface Operation {
  readonly type: string
  readonly calls: readonly string[]
  /** The arguments, by the field that takes them. */
  readonly data: Members
  /** The variables that some argument takes. */
  readonly used: ReadonlySet<string>
  /** A variable that no argument takes is still a value that was sent. */
  readonly unused: Members
}

/** `counts` says how often the operations before it have called each root field. Throws on bad syntax. */
export function operationIn(
  text: string,
  envelope: Members,
  counts?: Map<string, number>,
): Operation | undefined {
  const { definitions } = library().parse(text, { noLocation: true, maxTokens: MAX_TOKENS })
  const [operation, other] = definitions
    .filter((one): one is OperationDefinitionNode => one.kind === 'OperationDefinition')
    .filter((one) => !envelope.operationName || one.name?.value === envelope.operationName)
  if (!operation || other) return undefined
  const sent =
    typeof envelope.variables === 'string' ? parseExactJson(envelope.variables) : envelope.variables
  const variables = isJsonObject(sent) ? sent : {}
  const call = new Call(operation, variables)
  const isRead = operation.operation === 'query'
  // A fragment at the root would hide a field that writes.
  if (!isRead && operation.selectionSet.selections.some(({ kind }) => kind !== 'Field')) return undefined
  const data = call.argumentsIn(operation.selectionSet, isRead ? undefined : counts)
  return {
    type: operation.operation,
    calls: isRead ? [] : calledIn(operation.selectionSet),
    data,
    used: call.used,
    unused: Object.fromEntries(Object.entries(variables).filter(([variable]) => !call.used.has(variable))),
  }
}

function decoded(
  fields: Fields,
  path: string,
  name: string,
  text: string,
  envelope: Members,
): Decoded | undefined {
  const operation = operationIn(text, envelope)
  if (!operation) return undefined
  const { type, calls, data, used, unused } = operation
  const leaves = Object.keys(data).length > 0 ? leavesAt(name, data) : {}
  const all = join(path, 'variables')
  const taken = Object.keys(unused).length === 0 ? [all] : [...used].map((variable) => join(all, variable))
  return (
    leaves && {
      replaces: [name, join(path, 'operationName'), ...taken.flatMap((one) => namesAt(fields, one))],
      params: { ...leaves, [join(name, 'operation')]: [type, ...calls].join(' ') },
      tree: [name, data],
    }
  )
}

/** Whether a document that can be decoded may ask for more, or for something else, than its decoded fields say. */
export function hidesCalls(text: string): boolean {
  const repeats = (nodes: readonly { name: { value: string }; value: ValueNode }[] = []): boolean =>
    new Set(nodes.map(({ name }) => name.value)).size < nodes.length ||
    nodes.some(({ value }) => inside(value))
  const inside = (node: ValueNode): boolean =>
    node.kind === 'ObjectValue' ? repeats(node.fields) : node.kind === 'ListValue' && node.values.some(inside)
  const isCall = (field: FieldNode): boolean => Boolean(field.arguments?.length)
  // A root field with no arguments may group others, and then each of its selections is a call of its own.
  const groupsUnnamed = (root: FieldNode): boolean => {
    const inner = isCall(root) ? [] : fieldsOf(root.selectionSet)
    const hasSpread = root.selectionSet?.selections.some(({ kind }) => kind !== 'Field')
    return inner.some(isCall) && (hasSpread || !inner.every(isCall))
  }
  return library()
    .parse(text, { noLocation: true, maxTokens: MAX_TOKENS })
    .definitions.flatMap((one) => (one.kind === 'OperationDefinition' ? fieldsOf(one.selectionSet) : []))
    .some(
      (root) =>
        groupsUnnamed(root) || [root, ...fieldsOf(root.selectionSet)].some((one) => repeats(one.arguments)),
    )
}

function fieldsOf(selections: SelectionSetNode | undefined): FieldNode[] {
  return (selections?.selections ?? []).flatMap((one) => {
    if (one.kind === 'InlineFragment') return fieldsOf(one.selectionSet)
    return one.kind === 'Field' && one.name.value !== '__typename' ? [one] : []
  })
}

/** A root field with no arguments may only group others, as in `mutation { task { add(title: "A") } }`. */
function calledIn(selections: SelectionSetNode): string[] {
  return fieldsOf(selections).flatMap(({ name, arguments: own = [], selectionSet }) => {
    const inner = own.length > 0 ? [] : fieldsOf(selectionSet).filter((field) => field.arguments?.length)
    return inner.length > 0 ? inner.map((field) => `${name.value}.${field.name.value}`) : name.value
  })
}

/** An operation with its variables. */
class Call {
  readonly used = new Set<string>()
  readonly #operation: OperationDefinitionNode
  readonly #variables: Members

  constructor(operation: OperationDefinitionNode, variables: Members) {
    this.#operation = operation
    this.#variables = variables
  }

  /** The arguments of each field, at any depth. A field that is called again, under an alias, is `addTask_2`. */
  argumentsIn(selections: SelectionSetNode | undefined, calls = new Map<string, number>()): Members {
    const entries = fieldsOf(selections).flatMap((field) => {
      const name = field.name.value
      calls.set(name, (calls.get(name) ?? 0) + 1)
      const own = [
        ...Object.entries(this.#members(field.arguments)),
        ...(field.directives ?? []).map(
          (one) => [`@${one.name.value}`, this.#members(one.arguments)] as const,
        ),
      ]
      const inner = Object.entries(this.argumentsIn(field.selectionSet))
      if (inner.some(([key]) => own.some(([other]) => other === key)))
        throw new SyntaxError('two values for one name')
      const key = calls.get(name) === 1 ? name : `${name}_${calls.get(name)}`
      return own.length + inner.length > 0 ? [[key, Object.fromEntries([...own, ...inner])]] : []
    })
    return Object.fromEntries(entries)
  }

  /** An argument whose variable was not sent is itself not sent. */
  #members(nodes: readonly { name: { value: string }; value: ValueNode }[] = []): Members {
    const entries = nodes.map(({ name, value }) => [name.value, this.#valueOf(value)] as const)
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
  }

  #valueOf(node: ValueNode): unknown {
    switch (node.kind) {
      case 'Variable':
        return this.#variable(node.name.value)
      case 'IntValue':
      case 'FloatValue':
        return new LosslessNumber(node.value)
      case 'ListValue':
        return node.values.map((item) => this.#valueOf(item) ?? null)
      case 'ObjectValue':
        return this.#members(node.fields)
      default:
        return 'value' in node ? node.value : null
    }
  }

  #variable(name: string): unknown {
    this.used.add(name)
    if (Object.hasOwn(this.#variables, name)) return this.#variables[name]
    const declared = this.#operation.variableDefinitions?.find(({ variable }) => variable.name.value === name)
    return declared?.defaultValue && this.#valueOf(declared.defaultValue)
  }
}
