// A read has no schema that says what a record may and must hold. So an effect lists that, in `other_fields` and
// `filled_fields`. Any other record is undecided: the app may be right, or the record may mean something else.
import type { Effect } from '../contract/contract.js'
import { selectorsOf } from '../contract/inputs.js'
import { isJsonObject, parseExactJson } from '../model/json.js'
import { holdsPlaceholder } from '../model/placeholder.js'
import { because, type Reason } from '../model/reason.js'
import { cell, isJson, type Row, sameValue, textOf } from '../model/value.js'
import type { RowPair } from './ledger.js'
import type { Store } from './store.js'
import { hasField } from './surface-store.js'
import type { WriteContext } from './write-context.js'

const MOST_NAMED = 5

/** The paths of a record's values outside the named fields. A list's second item is `tags[1]`, and an empty value is none. */
export function unnamedValues(record: Row, named: readonly string[]): string[] {
  const paths = Object.entries(record).flatMap(([field, value]) =>
    named.includes(field)
      ? []
      : pathsIn(
          isJson(value) ? parseExactJson(value.json) : value === null || value === '' ? null : true,
          field,
          countedDepth(field, named),
        ),
  )
  return [...new Set(paths)]
}

function pathsIn(data: unknown, path: string, counted: number): string[] {
  if (Array.isArray(data))
    return data.flatMap((item, at) =>
      pathsIn(item, at === 0 || counted > 0 ? path : `${path}[${at}]`, counted - 1),
    )
  if (isJsonObject(data))
    return Object.entries(data).flatMap(([key, member]) => pathsIn(member, `${path}.${key}`, 0))
  return data === null || data === '' ? [] : [path]
}

/** A test of `lines.*.sku` counts the lines, so `lines.*.id` may have as many. */
function countedDepth(field: string, named: readonly string[]): number {
  const lists = [...field.matchAll(/\.\*\./g)].map(({ index }) => field.slice(0, index + 3))
  return lists.filter((list) => named.some((other) => other.startsWith(list))).length
}

function namedIn(effect: Effect): string[] {
  return [effect.identityField, ...selectorsOf(effect).flatMap(Object.keys)]
}

/** What an older FHIR resource had beyond the effect's lists, and has lost. A PUT removes whatever it does not send. */
function droppedElements(effect: Effect, { surface }: Store, { before, after }: RowPair): string[] {
  if (!effect.otherFields || surface?.kind !== 'fhir' || !after) return []
  const known = [...namedIn(effect), ...effect.otherFields]
  return Object.keys(before ?? {}).filter(
    (field) => !known.includes(field) && cell(after, field) === undefined,
  )
}

/** The moves of an edit that the frame leaves to `other_fields`: a listed field that is new, and what a PUT dropped. */
export function listedMoves(effect: Effect, store: Store, row: RowPair): string[] {
  const gained = (effect.otherFields ?? []).filter((field) => cell(row.before, field) === undefined)
  return [...gained, ...droppedElements(effect, store, row)]
}

/** The values of the write's records that their effects do not expect, and those that they miss. */
export function unlistedValues({ contract, named, span }: WriteContext): Reason[] {
  return contract.effects.flatMap((effect) => {
    const { name, otherFields, filledFields = {} } = effect
    const { store, rows = [] } = named.get(name) ?? {}
    if (!store || !(otherFields || effect.filledFields)) return []
    const records = rows.map(({ after = {} }) => after)
    const filled = Object.keys(filledFields)
    const ignored = [...namedIn(effect), ...contract.frame.ignoreFields]
    const held = records.map((record) => unnamedValues(record, ignored))
    const isLacking = (path: string): boolean =>
      records.some(
        (record, at) => !held[at]!.includes(path) || holdsPlaceholder(textOf(cell(record, path) ?? '')),
      )
    const isShared = (field: string): boolean =>
      records.some(
        (record) =>
          hasField(record, field) &&
          store.rows('after', span, {}).filter((one) => sameValue(cell(one, field), cell(record, field)))
            .length > 1,
      )
    const doubt = (paths: readonly string[], verb: string, advice: string): Reason[] => {
      const listed = paths.slice(0, MOST_NAMED).join(', ') + (paths.length > MOST_NAMED ? ' and more' : '')
      const text = `the record of ${store.label} ${verb} ${listed}, which the check does not expect. Look at the record. If that is right, record such a save too, or ${advice}`
      return paths.length > 0 ? [because('pin-differs', text, name)] : []
    }
    return [
      ...doubt(
        held.flat().filter((path) => otherFields && !otherFields.includes(path) && !filled.includes(path)),
        'has',
        'add each to "other_fields"',
      ),
      ...doubt(
        rows.flatMap((row) => droppedElements(effect, store, row)),
        'lost',
        'give each {is: null} in "columns"',
      ),
      ...doubt(
        filled.filter((path) => !ignored.includes(path) && isLacking(path)),
        'lacks',
        'move each from "filled_fields" to "other_fields"',
      ),
      ...doubt(
        filled.filter((field) => filledFields[field] === 'unique' && isShared(field)),
        "repeats another record's",
        'make each "present" in "filled_fields"',
      ),
    ]
  })
}
