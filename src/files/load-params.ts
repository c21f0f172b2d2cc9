import { readYaml } from '../contract/yaml-document.js'
import { InputError } from '../model/errors.js'
import { isJsonObject, parseExactJson, requireJsonWithinLimits, toParams } from '../model/json.js'
import type { Params } from '../model/value.js'
import { COMMENT, CURLY_QUOTES, jsonFault } from './json-text.js'
import { readText } from './read-text.js'

const STARTS_AS_JSON = /^\s*(\{|\/[/*]\s)/

/** The params of a JSON or YAML file, with `NAME=VALUE` assignments over them. */
export async function loadParams(file: string | undefined, assignments: readonly string[]): Promise<Params> {
  const assigned = parseAssignments(assignments)
  if (file === undefined) return assigned
  return { ...parseParams(await readText(file, 'params file'), file), ...assigned }
}

/** JSON goes first because YAML would read its `1e3` as text, and has a lower limit of size. */
export function parseParams(text: string, file: string): Params {
  const yaml = (): Params => toParams(readYaml(text, file).toExactData() as Record<string, unknown>)
  if (!STARTS_AS_JSON.test(text)) return yaml()
  requireJsonWithinLimits(text, { file })
  let data: unknown
  try {
    data = parseExactJson(text)
  } catch {
    // Other faults are left to YAML, but it would read a comment or curly quotes as part of a name.
    const { problem, hint = '', line } = jsonFault(text)
    if ([COMMENT, CURLY_QUOTES].some((cause) => cause.problem === problem))
      throw new InputError('params-syntax', `the params file ${problem}`, hint, { file, line })
  }
  return isJsonObject(data) ? toParams(data) : yaml()
}

function parseAssignments(assignments: readonly string[]): Params {
  const values = new Map<string, string[]>()
  for (const [index, assignment] of assignments.entries()) {
    const split = assignment.indexOf('=')
    if (split < 1) {
      throw new InputError(
        'param-syntax',
        `--param number ${index + 1} is not NAME=VALUE`,
        'Write --param NAME=VALUE.',
      )
    }
    const name = assignment.slice(0, split)
    values.set(name, [...(values.get(name) ?? []), assignment.slice(split + 1)])
  }
  return Object.fromEntries([...values].map(([name, list]) => [name, list.length === 1 ? list[0]! : list]))
}
