import { isReferenceName } from '../../judge/faults/terms.js'
import { cell, differingColumns, sameValue, textOf } from '../../model/value.js'
import type { DraftRule } from '../draft.js'
import type { WriteKind } from '../write-kind.js'
import { type Binding, pinnedFields } from './bind-fields.js'
import type { Found } from './find-record.js'

export interface SurfaceEffect extends DraftRule {
  /** The fields that it names. */
  readonly fields: readonly string[]
  readonly misses: readonly string[]
  readonly notes: readonly string[]
}

type Terms = readonly (readonly [field: string, expression: unknown])[]

const termsOf = (bindings: readonly Binding[]): Terms =>
  bindings.map(({ field, expression }) => [field, expression])
const namesOf = (terms: Terms): string[] => terms.map(([field]) => field)

/** The effect on the saved record. */
export function recordEffect(found: Found, name: string, kind: WriteKind): SurfaceEffect {
  const head = { name, surface: name }
  return found.change === 'added' ? created(found, head, kind) : existing(found, head, kind)
}

function created({ bindings, moves, list }: Found, head: { name: string }, kind: WriteKind): SurfaceEffect {
  const records = moves.map(({ after }) => after ?? {})
  const bound = termsOf(bindings)
  const pinned = pinnedFields(records, kind, namesOf(bound))
  // With no request to say what was sent, a reference is all that tells whose record it is.
  const owners = Object.entries(kind.path || list.reviewed ? {} : (records[0] ?? {})).flatMap(
    ([field, value]): Terms => {
      const isSteady = value !== null && records.every((record) => sameValue(cell(record, field), value))
      return isSteady && isReferenceName(field) && !namesOf(bound).includes(field)
        ? [[field, textOf(value)]]
        : []
    },
  )
  const match = [...bound, ...pinned, ...owners]
  const baseline = list.sightings.every(({ before }) => before)
    ? 'was not in the list before'
    : 'is in the list after the save'
  return {
    keys: {
      kind: 'record_written',
      ...head,
      match: Object.fromEntries(match),
      expected_count: 1,
      count_new_only: true,
      forbid_collateral_loss: true,
    },
    comment: `The record: it ${baseline}, with the recorded values in ${namesOf(bound).join(', ')}${pinned.length > 0 ? `, and what the save always sent in ${namesOf(pinned).join(', ')}` : ''}.`,
    fields: namesOf(match),
    misses: [],
    notes: namesOf(owners).map(
      (field) => `${field} is pinned to the demonstrated value; if it varies, make it a param`,
    ),
  }
}

function existing(
  { bindings, moves, change }: Found,
  head: { name: string },
  kind: WriteKind,
): SurfaceEffect {
  const moved = [
    ...new Set(
      moves.flatMap(({ before, after }) => (before && after ? differingColumns(before, after) : [])),
    ),
  ]
  const steady = bindings.filter(({ field }) => !moved.includes(field))
  const keys = steady.filter(({ field, param }) => field === 'id' || param.carrier?.from === 'segment')
  const selecting = change === 'changed' && keys.length > 0 ? keys : steady
  const match = termsOf(selecting)
  const misses = match.length > 0 ? [] : [`no param says which record of ${head.name} the save is about`]
  const found = `found by ${namesOf(match).join(', ') || 'nothing'}`
  if (change === 'removed') {
    const comment = `The record: ${found}, it was in the list before the save and is gone after it.`
    return {
      keys: { kind: 'record_deleted', ...head, match: Object.fromEntries(match) },
      comment,
      fields: namesOf(match),
      misses,
      notes: [],
    }
  }
  const set = termsOf(bindings.filter((binding) => !selecting.includes(binding)))
  const pinned = pinnedFields(
    moves.map(({ after }) => after ?? {}),
    kind,
    [...namesOf(match), ...namesOf(set)],
  )
  const loose = moved.filter((field) => ![...namesOf(set), ...namesOf(pinned)].includes(field))
  const columns = [
    ...set,
    ...pinned,
    ...loose.filter((field) => !isReferenceName(field)).map((field) => [field, { is: 'any' }] as const),
  ]
  if (set.length + pinned.length === 0)
    misses.push(`no field of ${head.name} took a value that the save sent`)
  return {
    keys: {
      kind: 'record_updated',
      ...head,
      match: Object.fromEntries(match),
      columns: Object.fromEntries(columns),
    },
    comment: `The record: ${found}, it changed in ${moved.join(', ')}.`,
    fields: [...namesOf(match), ...namesOf(columns)],
    misses,
    notes: [],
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
