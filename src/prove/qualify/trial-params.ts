import { randomInt } from 'node:crypto'
import type { Contract } from '../../contract/contract.js'
import { expressionsOf } from '../../contract/inputs.js'
import { parseJsonText } from '../../files/json-text.js'
import { parseParams } from '../../files/load-params.js'
import { readText } from '../../files/read-text.js'
import { InputError } from '../../model/errors.js'
import { isJsonObject, parseExactJson, toParams } from '../../model/json.js'
import type { Params } from '../../model/value.js'

/** A word or two may be a name or a choice from a list, which the app would refuse if it changed. */
const FREE_TEXT = /\S+\s+\S+\s+\S/

/** The params of each trial: a JSON list of objects, JSON lines, or one JSON or YAML object for all. */
export async function loadParamSets(file: string): Promise<Params[]> {
  const text = await readText(file, 'params file')
  const lines = text.split(/\r\n?|\n/)
  const filled = lines.filter((line) => line.trim() !== '')
  const isLines = filled.length > 1 && filled.every((line) => /^\s*\{.*\}\s*$/s.test(line))
  if (!isLines && !/^\s*\[/.test(text)) return [parseParams(text, file)]
  const parse = (json: string, line?: number): unknown => {
    parseJsonText(json, { file, line }, ({ problem, hint = 'Save it again.' }, place) => {
      return new InputError('params-syntax', `the params file ${problem}`, hint, place)
    })
    try {
      return parseExactJson(json)
    } catch {
      throw new InputError('params-syntax', 'a key has two values', 'Keep one of the two.', { file, line })
    }
  }
  const sets = isLines ? lines.flatMap((line, at) => (line.trim() ? [parse(line, at + 1)] : [])) : parse(text)
  if (Array.isArray(sets) && sets.length > 0 && sets.every(isJsonObject)) return sets.map(toParams)
  throw new InputError(
    'params-syntax',
    'it is not a JSON list of objects',
    'Give one object for each trial.',
    { file },
  )
}

/** The params that hold a sentence, but for those by which the contract finds a row or which it must parse. */
export function freeTextParams(contract: Contract, params: Params): string[] {
  const finding = [
    ...contract.effects.flatMap((effect) =>
      /^record_(updated|deleted)$/.test(effect.kind) ? Object.values(effect.match) : [],
    ),
    ...expressionsOf(contract).flatMap((expression) =>
      expression.is === 'lookup' ? Object.values(expression.where) : [],
    ),
    ...expressionsOf(contract).filter(({ transforms }) =>
      transforms?.some(({ name }) => /map|date|duration|json/.test(name)),
    ),
  ]
  const findsARow = (name: string): boolean => finding.some((one) => one.is === 'param' && one.name === name)
  const isPinned = (name: string): boolean =>
    contract.effects.some(({ requires }) => Object.hasOwn(requires, name))
  return Object.entries(params).flatMap(([name, value]) => {
    const isSentence = typeof value === 'string' && FREE_TEXT.test(value) && !/^[\d{[]/.test(value)
    return isSentence && !findsARow(name) && !isPinned(name) ? [name] : []
  })
}

/** The text with a new random tag, so that a check or a writer that froze the old one fails. */
export function freshened(text: string): string {
  const tag = Array.from({ length: 6 }, () => String.fromCharCode(97 + randomInt(26))).join('')
  if (/^\S+@\S+$/.test(text)) return text.replace('@', `${tag}@`)
  return /\s/.test(text) ? `${text} ${tag}` : text + tag
}
