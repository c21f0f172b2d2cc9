// Recordings can fit two readings of a column at once. The check then demands both, and is INDETERMINATE where they part.
import { toPlain } from '../../model/json.js'
import { cell, sameValue } from '../../model/value.js'
import { isChoice } from '../sent-values.js'
import { explainStep } from './explain-motion.js'
import {
  type Explanation,
  fitsAll,
  fromSource,
  isNamedFor,
  isTelling,
  neverVaried,
  type Question,
  valuesIn,
} from './explanation.js'
import { parentColumns } from './inherited.js'
import { alike } from './names.js'
import { paramOf } from './param-sources.js'
import type { Source, Spelled } from './source.js'
import { distinctCount, isBlank, plain, type Sample } from './world.js'

function agreeing(first: Explanation, rivals: readonly Explanation[]): Explanation {
  if (rivals.length === 0) return first
  const all = [first, ...rivals]
  return {
    ...first,
    spelled: { agree: all.map(({ spelled }) => spelled) },
    holds: (sample) => all.every(({ holds }) => holds(sample)),
  }
}

/** A constant of a new row may be a copy from its parent or its author, as a tenant or a currency is. */
export function withInherited(question: Question, constant: Explanation): Explanation {
  const { evidence, table, column } = question
  if (valuesIn(question).every(isBlank)) return constant
  const target = evidence.schema.targetOf(table, column.name)
  const isLike = ({ name, space }: Source): boolean =>
    name === column.name || (target !== undefined && space === target && alike(name, column.name))
  const candidates = [parentColumns(question), evidence.actors.filter(({ kind }) => kind === 'actor_row')]
  const rivals = candidates.flatMap(
    (sources) => sources.find((source) => isLike(source) && fitsAll(source, question)) ?? [],
  )
  return agreeing(
    constant,
    rivals.map((source) => fromSource(source, column, 'copy')),
  )
}

/** Where a column was always 0 before, to set it to a sent amount and to add that amount look the same. */
export function withAddition(question: Question, sent: Explanation): Explanation {
  const step = sent.kind === 'sent' && sent.source ? explainStep(question, [sent.source]) : undefined
  const isAdded = typeof step?.spelled === 'object' && step.spelled.times === sent.source?.spelled
  return agreeing(sent, step && isAdded ? [step] : [])
}

/**
 * A number or a word that never varied may decide other cells: with a quantity of 1, a total looks like a copy of
 * the price. It is pinned, though a rule reads it. A field that a form only sent back is not.
 */
export function steadyInput(
  question: Question,
  { kind, source }: Explanation,
): [string, Spelled] | undefined {
  const { evidence, table, column, samples } = question
  if (
    kind !== 'sent' ||
    source?.kind !== 'param' ||
    evidence.schema.refers(table, column) ||
    evidence.isSegment(source)
  )
    return undefined
  const [sent = null, other] = evidence.worlds[0]?.items(paramOf(source)) ?? []
  const isOne = evidence.worlds.length === 1 && plain(sent) === '1' && column.type !== 'boolean'
  const moved = samples.some(
    ({ row }) => !sameValue(cell(row.before, column.name), cell(row.after, column.name)),
  )
  if (sent === null || other !== undefined || !moved || !(isOne || neverVaried(source, question)))
    return undefined
  return sent !== '' && isChoice(sent) ? [paramOf(source), plain(sent)] : undefined
}

/**
 * Two sources may have been equal in every recording, as a billing and a shipping address often are. Unless the
 * column's name tells which one it holds, they must stay equal.
 */
export function withEqualSources(question: Question, found: Explanation): Explanation {
  const { evidence, table, column } = question
  const { source } = found
  if (!source || valuesIn(question).every(isBlank)) return found
  const varies = distinctCount(valuesIn(question)) > 1
  const isRival = (other: Source): boolean =>
    other !== source &&
    fitsAll(other, question) &&
    (isNamedFor(other, question) || !isNamedFor(source, question)) &&
    source.name !== column.name
  if (source.kind === 'same_as') {
    const isSent = ({ kind, named, name }: Source): boolean =>
      kind === 'same_as' && named === source.named && named?.sentColumns.has(name) === true
    const rivals =
      varies && isSent(source)
        ? evidence.rows.filter((other) => isSent(other) && isRival(other) && other.space === source.space)
        : []
    return agreeing(
      found,
      rivals.map((other) => fromSource(other, column, 'copy')),
    )
  }
  if (source.kind !== 'param' && source.kind !== 'actor') return found
  const target = evidence.schema.targetOf(table, column.name)
  // A constant fits many small numbers, so it needs a sign that the param is an id of the same sort.
  const isSameSort = ({ name }: Source): boolean =>
    target !== undefined &&
    table.columns.some(
      (other) => alike(other.name, name) && evidence.schema.targetOf(table, other.name) === target,
    )
  const rivals = evidence.params.filter(
    (other) =>
      paramOf(other) !== paramOf(source) &&
      JSON.stringify(other.spelled.transform) === JSON.stringify(source.spelled.transform) &&
      (varies || isSameSort(other)) &&
      isRival(other),
  )
  const own = source.kind === 'param' ? { param: paramOf(source) } : source.spelled
  const demands = [...(source.demands ?? []), ...rivals.map((other) => [paramOf(other), own] as const)]
  return { ...found, source: { ...source, demands } }
}

/** A column that stood still, and that a field which also stood still would give: a slug beside its title. */
export function followingField(question: Question, fields: readonly string[]): Explanation | undefined {
  const { evidence, column } = question
  if (!isTelling(question) || distinctCount(valuesIn(question)) < 2 || column.name.includes('.'))
    return undefined
  const source = evidence.params.find((one) => fields.includes(paramOf(one)) && fitsAll(one, question))
  const still: Explanation = {
    spelled: { same_as: `self.${column.name}`, before: true },
    kind: 'copy',
    holds: () => true,
  }
  return source && agreeing(still, [fromSource(source, column, 'copy')])
}

/**
 * A field that some saves left out, and whose column then stood still, lands if it is sent and otherwise moves
 * nothing. If the column was blank already, the app may as well blank it, as it does for an unticked box.
 */
export function ifSent({ column, samples }: Question, found: Explanation): Explanation | undefined {
  const { source } = found
  if (found.kind !== 'sent' || source?.kind !== 'param') return undefined
  const isUnsent = ({ world }: Sample): boolean => world.save.unsent?.includes(paramOf(source)) ?? false
  const isStill = ({ row }: Sample): boolean =>
    sameValue(cell(row.before, column.name), cell(row.after, column.name))
  const holds = (sample: Sample): boolean => (isUnsent(sample) ? isStill(sample) : found.holds(sample))
  const unsent = samples.find(isUnsent)
  if (!unsent || !samples.every(holds)) return undefined
  const stays = { ...found, spelled: { ...source.spelled, default: undefined, if_sent: true }, holds }
  const [fallback = null] = unsent.world.items(paramOf(source))
  const blanks = { ...found, spelled: { ...source.spelled, default: toPlain(fallback) } }
  return agreeing(stays, samples.every((sample) => found.holds(sample)) ? [blanks] : [])
}
