import { isReferenceName } from '../../../prove/faults/terms.js'
import { unnamedValues } from '../../../judge/other-fields.js'
import type { Interval } from '../../../judge/values/time.js'
import { isJsonObject } from '../../../model/json.js'
import { cell, differingColumns, sameValue, textOf } from '../../../model/value.js'
import type { DraftRule } from '../draft.js'
import { type FieldBinding, pinnedFields } from './bind-fields.js'
import type { Found, RecordMove } from './find-record.js'
import { addedElement, isNumbering, ownChange, ownElement, ownValue, stampedFields } from './app-fields.js'
import { keptLabels } from './shown-fields.js'

export interface SurfaceEffect extends DraftRule {
  /** The fields that its read must show. */
  readonly fields: readonly string[]
  readonly misses: readonly string[]
  readonly notes: readonly string[]
}

export type Terms = readonly (readonly [field: string, expression: unknown])[]

const termsOf = (bindings: readonly FieldBinding[]): Terms =>
  bindings.map(({ field, expression }) => [field, expression])
const namesOf = (terms: Terms): string[] => terms.map(([field]) => field)

const VERSION = 'meta.versionId'

export interface EffectContext {
  readonly name: string
  readonly surface: string
  /** Its references to other new records of the save. */
  readonly links: Terms
  /** In the order of the recordings. */
  readonly windows: readonly Interval[]
}

/** The effect on the saved record. */
export function recordEffect(found: Found, context: EffectContext): SurfaceEffect {
  return found.change === 'added' ? created(found, context) : existing(found, context)
}

function created(found: Found, { name, surface, links, windows }: EffectContext): SurfaceEffect {
  const { bindings, moves, list, part } = found
  const records = moves.map(({ after }) => after ?? {})
  const bound = [...termsOf(bindings), ...links]
  const pinned = pinnedFields(records, part, namesOf(bound))
  // With no request to say what was sent, a reference is all that tells whose record it is.
  const owners = Object.entries(part.isSent || list.reviewed ? {} : (records[0] ?? {})).flatMap(
    ([field, value]): Terms => {
      const isSteady = value !== null && records.every((record) => sameValue(cell(record, field), value))
      return isSteady && isReferenceName(field) && !namesOf(bound).includes(field)
        ? [[field, textOf(value)]]
        : []
    },
  )
  const match = [...bound, ...pinned, ...owners]
  const isOwned = list.scope.length > 0 || namesOf(bound).some(isReferenceName)
  const columns = Object.keys(part.isSent ? (records[0] ?? {}) : {})
    .filter((field) => !namesOf(match).includes(field))
    .map((field) => {
      // A reference says whose record this is, whoever adds it.
      const isElement = list.resourceType !== undefined && !field.endsWith('.reference')
      const test = isElement
        ? addedElement(field, moves, windows)
        : ownValue(field, moves, windows, `${name}.${field}`)
      return [field, test] as const
    })
    // If nothing that was sent says whose record it is, a person must, and the proof asks for that.
    .filter(
      ([field, test]) =>
        test !== undefined &&
        (isOwned || field.includes('.') || !isReferenceName(field) || !isJsonObject(test) || !test.agree),
    )
  const baseline = list.sightings.every(({ before }) => before)
    ? 'was not in the list before'
    : 'is in the list after the save'
  return {
    keys: {
      kind: 'record_written',
      name,
      surface,
      match: Object.fromEntries(match),
      ...(columns.length > 0 && { columns: Object.fromEntries(columns) }),
      ...(part.isSent && list.source !== 'sql' && unnamedFields(found, [...match, ...columns])),
      expected_count: 1,
      count_new_only: true,
      forbid_collateral_loss: true,
    },
    comment: `The record: it ${baseline}, with the recorded values in ${namesOf(bound).join(', ')}${pinned.length > 0 ? `, and what the save always sent in ${namesOf(pinned).join(', ')}` : ''}.`,
    fields: namesOf([...match, ...(list.resourceType === undefined ? [] : columns)]),
    misses: [],
    notes: namesOf(owners).map(
      (field) => `${field} is pinned to the demonstrated value; if it varies, make it a param`,
    ),
  }
}

function existing(found: Found, { name, surface, links, windows }: EffectContext): SurfaceEffect {
  const { bindings, moves, change, list, part } = found
  const head = { name, surface }
  const moved = [
    ...new Set(
      moves.flatMap(({ before, after }) => (before && after ? differingColumns(before, after) : [])),
    ),
  ]
  const steady = bindings.filter(({ field }) => !moved.includes(field))
  const keys = steady.filter(({ field, param }) => field === 'id' || param.carrier?.from === 'segment')
  const selecting = change === 'changed' && keys.length > 0 ? keys : steady
  const match = termsOf(selecting)
  const misses = match.length > 0 ? [] : [`no param says which record of ${surface} the save is about`]
  const foundBy = `found by ${namesOf(match).join(', ') || 'nothing'}`
  if (change === 'removed') {
    const comment = `The record: ${foundBy}, it was in the list before the save and is gone after it.`
    return {
      keys: { kind: 'record_deleted', ...head, match: Object.fromEntries(match) },
      comment,
      fields: namesOf(match),
      misses,
      notes: [],
    }
  }
  const set = [...termsOf(bindings.filter((binding) => !selecting.includes(binding))), ...links]
  const pinned = pinnedFields(
    moves.map(({ after }) => after ?? {}),
    part,
    [...namesOf(match), ...namesOf(set)],
  )
  const named = [...namesOf(set), ...namesOf(pinned)]
  const isSearch = list.resourceType !== undefined
  // With no search before a PUT, only its value shows that a stamp moved.
  const stamped =
    isSearch && list.sightings.some(({ before }) => !before) ? stampedFields(moves, windows) : []
  const loose = [...new Set([...moved, ...stamped])].filter((field) => !named.includes(field))
  const isPut = isSearch && part.resource?.isUpdate
  const testOf = (field: string): unknown =>
    field === VERSION
      ? { is: 'fresh' }
      : ((isSearch ? ownElement : ownChange)(field, moves, windows) ?? { open_question: `${name}.${field}` })
  const columns = [...set, ...pinned, ...loose.map((field) => [field, testOf(field)] as const)]
  const fields = [...namesOf(match), ...namesOf(columns)]
  if (set.length + pinned.length === 0) misses.push(`no field of ${surface} took a value that the save sent`)
  return {
    keys: {
      kind: 'record_updated',
      ...head,
      match: Object.fromEntries(match),
      columns: Object.fromEntries(columns),
      // A PUT sends the whole resource, so an older element that it leaves in place is one too many.
      ...(isPut && { other_fields: otherFields(moves, [...match, ...columns]) }),
    },
    comment: `The record: ${foundBy}, it took the sent values in ${named.join(', ') || 'no field'}.`,
    fields: [...fields, ...keptLabels(found)],
    misses,
    notes: [],
  }
}

/** What the recorded records held beside the fields that the effect tests. */
function otherFields(moves: readonly RecordMove[], terms: Terms): string[] {
  return [...new Set(moves.flatMap(({ after = {} }) => unnamedValues(after, ['id', ...namesOf(terms)])))]
}

/** What every new record held must be in the next one too. The rest may be. */
function unnamedFields({ moves, sightings }: Found, terms: Terms): object {
  const paths = otherFields(moves, terms)
  const held = moves.map((move) => otherFields([move], terms))
  const filled = paths.filter((path) => held.every((own) => own.includes(path)))
  const testOf = (path: string): string => (isNumbering(path, moves, sightings) ? 'unique' : 'present')
  return {
    ...(filled.length > 0 && {
      filled_fields: Object.fromEntries(filled.map((path) => [path, testOf(path)])),
    }),
    other_fields: paths.filter((path) => !filled.includes(path)),
  }
}

const NO_NEW = { expected_count: 0, count_new_only: true }

export function guardEffect(name: string): DraftRule {
  return {
    keys: { kind: 'record_written', name, surface: name, match: {}, ...NO_NEW },
    comment: 'A list that the save does not touch: no record may be added, edited or removed.',
  }
}

export function twinEffect(name: string, surface: string): DraftRule {
  return {
    keys: {
      kind: 'record_written',
      name,
      surface,
      match: { _openadapt_no_such_field: '-' },
      ...NO_NEW,
      forbid_collateral_loss: true,
    },
    comment: 'The same list without ids: whatever an older record held must still be there.',
  }
}
