import { z } from 'zod'
import type { InputError } from '../model/errors.js'
import { nearestName, suggest } from './nearest-name.js'
import type { YamlNode } from './yaml-node.js'

type Issue = z.core.$ZodIssue

/** A numeric setting. Schemas see numbers as typed text, so a variable may supply one as well. */
export function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess(
    (data) => (typeof data === 'string' && /^-?(\d+(\.\d*)?|\.\d+)$/.test(data) ? Number(data) : data),
    schema,
  )
}

/** A boolean setting, also in the spellings of YAML 1.1. */
export const flag: z.ZodType<boolean> = z.preprocess((data) => {
  if (typeof data !== 'string' || !/^(true|yes|on|false|no|off)$/i.test(data)) return data
  return /^(true|yes|on)$/i.test(data)
}, z.boolean())

/** Checks a node against a schema, and turns what is wrong into an `InputError` on its line. */
export function parseNode<T>(node: YamlNode, schema: z.ZodType<T>): T {
  // A file is parsed once, so code that is generated for its schema would cost more than it saves.
  const result = schema.safeParse(node.toData(String), { error: keepKnownKeys, jitless: true })
  if (result.success) return result.data
  throw refusalOf(node, result.error.issues)
}

/** Zod's final issue has no schema, so the allowed keys are passed on as its message, for the hint. */
function keepKnownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'unrecognized_keys') return undefined
  return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(' ') : ''
}

function refusalOf(parent: YamlNode, issues: readonly Issue[]): InputError {
  // A misspelt key also makes the right one missing, and is the better thing to report.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!
  const node = issue.path.reduce<YamlNode>((at, step) => at.get(step as string | number), parent)
  if (issue.code === 'unrecognized_keys') {
    const key = issue.keys[0]!
    return node
      .get(key)
      .refusal(
        'unknown-key',
        `the key "${key}" is not supported here`,
        suggest(key, issue.message.split(' ')),
      )
  }
  if (issue.code === 'invalid_union') {
    const fitting = issue.errors.filter((branch) => !branch.every((inner) => isOtherShape(inner, node)))
    const [meant] = fitting.sort((a, b) => unknownKeyCost(a) - unknownKeyCost(b))
    if (meant) return refusalOf(node, meant)
  }
  const choices = choicesOf(issue)
  const wanted = choices ? `one of: ${choices.join(', ')}` : expectationOf(issue)
  if (node.content === undefined)
    return node.refusal('missing-value', 'a value is required', `Set it to ${wanted}.`)
  if (choices && node.text !== undefined) {
    return node.refusal('invalid-value', `"${node.text}" is not supported`, suggest(node.text, choices))
  }
  return node.refusal('invalid-value', `expected ${wanted}`, `Set it to ${wanted}.`)
}

/** Whether a branch of a union failed only because it is meant for another kind of value. */
function isOtherShape(issue: Issue, node: YamlNode): boolean {
  if (issue.path.length > 0) return false
  if (issue.code === 'invalid_union') return issue.errors.flat().every((inner) => isOtherShape(inner, node))
  if (issue.code === 'invalid_type') return issue.expected !== 'int'
  if (issue.code !== 'invalid_value') return false
  return node.text === undefined || nearestName(node.text, issue.values.map(String)) === undefined
}

/** A misspelt key costs half an unknown one, so that the union's branch that was meant is reported. */
function unknownKeyCost(issues: readonly Issue[]): number {
  const costs = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' && issue.path.length === 0
      ? issue.keys.map((key) => (nearestName(key, issue.message.split(' ')) ? 1 : 2))
      : [],
  )
  return costs.reduce((sum, cost) => sum + cost, 0)
}

function choicesOf(issue: Issue): string[] | undefined {
  if (issue.code === 'invalid_value') return issue.values.map(String)
  return 'options' in issue && Array.isArray(issue.options) ? issue.options.map(String) : undefined
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
}

function expectationOf(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return TYPE_NAMES[issue.expected] ?? issue.expected
    case 'invalid_value':
      return issue.values.join(' or ')
    case 'invalid_union':
      return [...new Set(issue.errors.flat().map(expectationOf))].join(' or ')
    case 'too_small':
      if (issue.origin === 'string') return 'text that is not empty'
      if (issue.origin === 'array') return `a list of ${issue.minimum} or more`
      return `a number ${issue.inclusive ? 'of at least' : 'above'} ${issue.minimum}`
    case 'too_big':
      return `at most ${issue.maximum}`
    default:
      return issue.message
  }
}
