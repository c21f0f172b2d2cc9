// What a job's JSON payload must hold.
import type { Transform } from '../../contract/expression.js'
import { documentItems, keysOfDocument } from '../../judge/values/documents.js'
import { containsText } from '../../judge/values/text-tests.js'
import { jsonOf } from '../../model/json.js'
import { holdsMask } from '../../model/mask.js'
import { cell, isJson, type Value } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { withPattern } from './explain-contents.js'
import { clockBehind } from './explain-motion.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { distinctCount, plain, type Sample, storedIn } from './indexed-save.js'
import { likeness, WHOLE_NAME } from './names.js'
import { paramNames, paramSource } from './param-sources.js'
import { patternOf } from './text-pattern.js'
import type { Spelled, ValueOrigin } from './value-origin.js'

/** One member of a payload, as its text must hold it. */
interface Member {
  readonly spelled: Spelled
  /** Another reading that fits as well. */
  readonly rival?: Spelled
  /** The sent list that it holds, as joined there. */
  readonly list?: ValueOrigin
  textAt(sample: Sample): string
}

/** A JSON payload must hold each of its plain members, and the nested ones that follow the write. */
export function payloadOf(question: Question): Explanation | undefined {
  const { column, samples } = question
  const members = membersOf(question, valuesIn(question))
  if (!members.every((one) => one !== undefined)) return undefined
  const holds = (sample: Sample): boolean =>
    members.every(({ textAt }) => containsText(plain(storedIn(sample, column.name)), textAt(sample)))
  const lists = members.flatMap(({ list }) => list ?? [])
  if (members.length === 0 || !samples.every(holds)) return undefined
  const containing = (parts: readonly Spelled[]): Explanation => ({
    spelled: { contains: parts },
    kind: 'form',
    holds,
  })
  const rivals = members.some(({ rival }) => rival)
    ? [members.map(({ rival, spelled }) => rival ?? spelled)]
    : []
  const found = agreeing(containing(members.map(({ spelled }) => spelled)), rivals.map(containing))
  return withPattern(question, found, lists)
}

/** A nested mapping may carry the caller's context, so what is steady or random there is left to the pattern. */
function membersOf(
  question: Question,
  mappings: readonly (Value | undefined)[],
  isNested = false,
): (Member | undefined)[] {
  const documents = mappings.map(keysOfDocument)
  return [...new Set(documents.flatMap((one) => Object.keys(one ?? {})))].flatMap((key) => {
    const values = documents.map((one) => cell(one, key))
    if (values.every(isMapping)) return membersOf(question, values, true)
    if (!isNested) return [memberOf(question, key, values)]
    if (distinctCount(values) === 1) return []
    return memberOf(question, key, values) ?? (patternOf(question, values.map(plain), []) ? [] : [undefined])
  })
}

function memberOf(
  { evidence, column, samples }: Question,
  key: string,
  values: readonly (Value | undefined)[],
): Member | undefined {
  const stored = plain(storedIn(samples[0]!, column.name))
  const name = `${JSON.stringify(key)}:${stored.includes(`${JSON.stringify(key)}: `) ? ' ' : ''}`
  if (distinctCount(values) === 1) {
    const text = name + (holdsMask(plain(values[0])) ? '' : jsonOf(values[0] ?? null))
    return { spelled: text, textAt: () => text }
  }
  if (values.every((value) => documentItems(value))) return listMember(evidence, name, samples, values)
  const fitting = [
    ...evidence.rows.filter(({ named }) => named?.single),
    ...evidence.params,
    ...evidence.actors,
  ].filter((source) => samples.every((sample, at) => plain(source.at(sample)[0]) === plain(values[at])))
  const source = fitting.find((one) => likeness(key, one.space?.name ?? '') > WHOLE_NAME) ?? fitting[0]
  if (source && clockBehind(source, samples)) return { spelled: name, textAt: () => name }
  const quote = typeof values[0] === 'string' ? '"' : ''
  return (
    source && {
      spelled: { template: [name + quote, source.spelled, ...(quote ? [quote] : [])] },
      textAt: (sample) => name + quote + plain(source.at(sample)[0]) + quote,
    }
  )
}

/** A sent list of ids, in a payload that may keep their order or sort them. */
function listMember(
  { saves }: KindEvidence,
  name: string,
  samples: readonly Sample[],
  values: readonly (Value | undefined)[],
): Member | undefined {
  const quote = typeof documentItems(values[0])?.[0] === 'string' ? '"' : ''
  const [start, end] = [`${name}[${quote}`, `${quote}]`]
  const join: Extract<Transform, { name: 'join' }> = {
    name: 'join',
    separator: `${quote},${name.endsWith(' ') ? ' ' : ''}${quote}`,
  }
  const [first, ...rivals] = paramNames(saves)
    .flatMap((param) =>
      [[join], [{ name: 'sort' } as const, join]].flatMap((habit) => paramSource(saves, param, habit) ?? []),
    )
    .filter((source) =>
      samples.every(
        (sample, at) =>
          plain(source.at(sample)[0]) === documentItems(values[at])?.map(plain).join(join.separator),
      ),
    )
    .map((source) => ({
      spelled: { template: [start, source.spelled, end] },
      list: source,
      textAt: (sample: Sample) => start + plain(source.at(sample)[0]) + end,
    }))
  return first && { ...first, rival: rivals[0]?.spelled }
}

function isMapping(value: Value | undefined): boolean {
  return isJson(value) && value.json.startsWith('{')
}
