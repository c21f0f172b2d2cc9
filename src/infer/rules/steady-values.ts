// Values that no source explains, and that are steady enough for a check to name them.
import { distinct } from '../../model/collections.js'
import { cell, fingerprint, type Value } from '../../model/value.js'
import { holdsDates } from './calendar-values.js'
import { type Explanation, fromValues, isSpellable, type Question, valuesIn } from './explanation.js'
import {
  bySave,
  distinctCount,
  isBlank,
  isDistinctive,
  plain,
  type Sample,
  storedIn,
} from './indexed-save.js'

const LONGEST_FROM_ONE_SIGHTING = 32
const LARGEST_SET = 24

/** Recipients that never include the actor are the same few users, less whoever acts. */
function othersThanActor(
  { evidence, table, column, samples }: Question,
  values: readonly Value[],
): Explanation | undefined {
  const [actor] = evidence.actors
  const isActor = (sample: Sample): boolean => plain(storedIn(sample, column.name)) === sample.save.actor
  const isUser = actor?.space !== undefined && evidence.schema.targetOf(table, column.name) === actor.space
  if (!isUser || samples.some(isActor) || evidence.actors.filter(({ kind }) => kind === 'actor').length > 1)
    return undefined
  // Whoever got nothing when another user acted is none of them.
  const actors = [...new Set(evidence.saves.map((save) => save.actor ?? ''))]
  const members = actors.filter((one) => actors.length === 1 || values.some((value) => plain(value) === one))
  if (members.length === 0) return undefined
  const users = new Set([...values.map(plain), ...members])
  return {
    spelled: { one_of: [...users].sort(), except: actor.spelled },
    kind: 'set',
    holds: (sample) => users.has(plain(storedIn(sample, column.name))) && !isActor(sample),
  }
}

/** The few values that a fan-out's rows hold in that column, if they are much the same in every recording. */
export function steadySet(question: Question): Explanation | undefined {
  const values = distinct(valuesIn(question), fingerprint)
  if (values.length < 2 || !values.every(isSpellable) || !isSteadySet(question) || holdsDates(question))
    return undefined
  return othersThanActor(question, values) ?? fromValues(values, question.column)
}

/** A number that the app hands out itself: no two rows have the same. */
export function isNumbered({ evidence, table, column, samples }: Question): boolean {
  const values = evidence.schema.valuesOf(table, column.name)
  const isNew = samples.every(({ row }) => !row.before) && !evidence.schema.targetOf(table, column.name)
  return isNew && values.length > 3 && distinctCount(values) === values.length
}

export function isConstant(question: Question): boolean {
  const { evidence, table, column, samples } = question
  const [value] = valuesIn(question)
  if (isBlank(value) || new Set(samples.map(({ save }) => save)).size > 1) return true
  const text = plain(value)
  const [first] = samples
  const older = first?.save.before(table.name).map((row) => plain(cell(row, column.name))) ?? []
  if (
    first?.save.constants.some((sent) => plain(sent) === text) ||
    older.filter((one) => one === text).length > 1
  )
    return true
  const letters = (part: string): string => part.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
  const echoesParam = evidence.params.some((source) => {
    const [sent] = first && !evidence.isRouteWord(source) ? source.at(first) : []
    return (
      isDistinctive(sent) && letters(plain(sent)).length > 3 && letters(text).includes(letters(plain(sent)))
    )
  })
  const numbered = older.length > 1 && new Set(older).size === older.length && !older.includes(text)
  const particular = text.length > LONGEST_FROM_ONE_SIGHTING || (/\d/.test(text) && isDistinctive(value))
  return !echoesParam && !numbered && !particular
}

/** The rows of a fan-out go to much the same few values in every recording. */
function isSteadySet({ evidence, column, samples }: Question): boolean {
  const sets = bySave(evidence.saves, samples)
    .filter((own) => own.length > 0)
    .map((own) => new Set(own.map((sample) => plain(storedIn(sample, column.name)))))
  const union = new Set(sets.flatMap((set) => [...set]))
  const largest = Math.max(...sets.map(({ size }) => size))
  const particular = sets.length === 1 && [...union].some((text) => text.length > LONGEST_FROM_ONE_SIGHTING)
  return largest > 1 && !particular && union.size <= Math.min(largest + 1, LARGEST_SET)
}
