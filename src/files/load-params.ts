import { readYaml } from '../contract/yaml-document.js'
import { InputError } from '../model/errors.js'
import { isJsonObject, parseExactJson, toParams } from '../model/json.js'
import type { Params } from '../model/value.js'
import { readText } from './read-text.js'

/** The params of a JSON or YAML file, with `NAME=VALUE` assignments over them. */
export async function loadParams(file: string | undefined, assignments: readonly string[]): Promise<Params> {
  const assigned = parseAssignments(assignments)
  if (file === undefined) return assigned
  return { ...toParams(parseObject(await readText(file, 'params file'), file)), ...assigned }
}

function parseObject(text: string, file: string): Record<string, unknown> {
  try {
    // JSON goes first because YAML would read its `1e3` as text, and has a size limit.
    const data = parseExactJson(text)
    if (isJsonObject(data)) return data
  } catch {
    // JSON is also YAML, whose reader names the line of a fault.
  }
  return readYaml(text, file).toExactData() as Record<string, unknown>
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
