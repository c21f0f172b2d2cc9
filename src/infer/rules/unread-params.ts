// What the database says of the sent values that no rule reads.
import { isIntended } from '../../judge/values/compare.js'
import { containsText } from '../../judge/values/text-tests.js'
import { clockOf } from '../../judge/values/time.js'
import { formatOf } from '../../model/value-format.js'
import { cell, isList, type Value } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { spellClock } from './explain-motion.js'
import { alike } from './names.js'
import { paramNames, paramOf } from './param-sources.js'
import { respellings } from './snapshots.js'
import type { ValueOrigin, Spelled } from './value-origin.js'
import { distinctCount, isBlank, isDistinctive, plain } from './indexed-save.js'

/** A form may send back what it was shown, such as a version or the user's id. Each such param, with what it repeats. */
export function echoes(evidence: KindEvidence, used: ReadonlyMap<string, string>): Record<string, Spelled> {
  const { saves } = evidence
  const sources = [
    ...evidence.actors,
    ...evidence.lengths,
    ...evidence.rows.filter(({ named }) => named?.single),
  ]
  const older = sources.filter(({ named, kind }) => named?.change !== 'added' || kind === 'lookup')
  const found = paramNames(saves).flatMap((name): [string, Spelled][] => {
    const sent = saves.map((save) => cell(save.params, name) ?? null)
    const values = sent.flatMap((value) => (isList(value) ? [] : [value]))
    if (used.has(name) || values.length < sent.length || distinctCount(values) < 2) return []
    const fitting = [...sources, ...older.flatMap((source) => respellings(source, values[0]))].filter(
      (source) =>
        saves.every((save) =>
          source
            .at({ save, row: {} })
            .some((value) => isIntended(value, values[save.index] ?? null, 'other')),
        ),
    )
    const own = cell(saves[0]?.segments, name) ?? name
    const source = fitting.find((one) => alike(one.name, own) && one.named?.isEffect) ?? fitting[0]
    if (source) return [[name, asShown(source)]]
    // A stored time may be the server's, or the one that the client sent at the same moment.
    const clocks = saves.map(({ database, index }) => clockOf(values[index], database.period))
    return clocks[0] && clocks.every(Boolean) ? [[name, spellClock(clocks[0])]] : []
  })
  return Object.fromEntries(found)
}

/** If a later save sends something else, the column's old value still differs from it, whatever the app does. */
function asShown({ spelled, kind, named, name }: ValueOrigin): Spelled {
  const isStill = named?.rows
    .flat()
    .every(({ before, after }) => before && plain(cell(before, name)) === plain(cell(after, name)))
  return kind === 'same_as' && isStill ? { ...spelled, before: true } : spelled
}

/** The unread params that may well be stored, each with the sign of that. */
export function signsOfStoring(
  evidence: KindEvidence,
  used: ReadonlyMap<string, string>,
): Record<string, string> {
  const { saves, named, schema } = evidence
  const found = paramNames(saves).flatMap((name): (readonly [string, string])[] => {
    if (used.has(name)) return []
    const namesakes = named.flatMap(({ table }) =>
      table.columns
        .filter((column) => alike(column.name, name))
        .map((column) => `${table.name}.${column.name}`),
    )
    if (namesakes[0]) return [[name, `it is named as ${namesakes[0]} is`] as const]
    const sent = saves.flatMap((save) => save.items(name))
    if (
      named[0]?.change === 'changed' &&
      !sent.every((value) => formatOf(value)?.alphabet === 'uuid' || formatOf(value)?.alphabet === 'hex')
    )
      return [
        [name, 'a form may have sent back what it was shown, from a column that these edits left as it was'],
      ]
    const converted = evidence.params
      .filter((source) => paramOf(source) === name)
      .flatMap((source) => evidence.rows.filter((stored) => agree(evidence, source, stored)))
    if (converted[0])
      return [[name, `${converted[0].place?.table.name}.${converted[0].name} holds it in another form`]]
    const items = saves.map((save) => save.items(name).filter((item) => !isBlank(item)))
    const isList = saves.some((save) => Array.isArray(cell(save.params, name)))
    if (!items.flat().some((item) => isList || isDistinctive(item) || /^([2-9]|\d\d+)$/.test(plain(item))))
      return []
    const holder = [...schema.tables.keys()].find((table) =>
      saves.every((save) =>
        items[save.index]?.every((item) =>
          [...save.before(table), ...save.added(table)].some((row) =>
            Object.values(row).some((value) => plain(value) === plain(item)),
          ),
        ),
      ),
    )
    return holder === undefined ? [] : [[name, `rows of ${holder} hold what it sent`] as const]
  })
  return Object.fromEntries(found)
}

/** As an id is in `eq.42`. */
function isInside(stored: Value | undefined, sent: Value): boolean {
  return !isBlank(stored) && containsText(plain(sent), plain(stored))
}

function agree({ saves }: KindEvidence, sent: ValueOrigin, stored: ValueOrigin): boolean {
  const [ours = [], theirs = []] = [sent, stored].map((source) =>
    saves.map((save) => source.at({ save, row: {} })[0] ?? null),
  )
  return (
    distinctCount(ours) > 1 &&
    ours.every((value, at) => isIntended(theirs[at], value, 'other') || isInside(theirs[at], value))
  )
}
