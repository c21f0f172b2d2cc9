import { latest, unmoved } from '../../judge/ledger.js'
import { folded } from '../../judge/values/fold.js'
import type { RowChange } from '../../model/observation.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, isBytes, type Value } from '../../model/value.js'
import { isReferredTo } from './caches.js'
import type { KindEvidence, Group } from './evidence.js'
import { isNamedFor } from './explanation.js'
import { describe, identifyingParams, singlesOut } from './identify.js'
import { namingList } from './list-of-records.js'
import { likeness, WHOLE_NAME } from './names.js'
import { paramOf } from './param-sources.js'
import { explains, type ValueOrigin } from './value-origin.js'
import {
  bySave,
  isBlank,
  isDistinctive,
  plain,
  type Sample,
  storedIn,
  type IndexedSave,
} from './indexed-save.js'

/** The signs that a row is the record. Sent values alone do not decide, since a history row holds them too. */
const WEIGHT = {
  newValue: 1,
  oldValue: 0.4,
  likeNamed: 0.5,
  pathId: 0.3,
  identified: 0.4,
  unnamed: -0.2,
  /** An index's copy is made after the answer. */
  late: -0.3,
  namedTable: 0.15,
  perParam: 0.05,
  removed: 0.1,
  changed: 0.05,
  referredTo: 0.01,
}

/** The write's own record in each recording: the moved row that is best explained by what was sent, then its rivals. */
export function possibleRecords(evidence: KindEvidence): Group[] {
  const places = evidence.saves.map((save) => placesOfSentValues(evidence, save))
  const items = evidence.saves.map(itemsByFold)
  const groups = evidence.groups()
  const candidates = groups.flatMap((group) => {
    const best = bySave(evidence.saves, group.samples).flatMap((own) =>
      own
        .map((sample) => ({
          sample,
          score: sentScore(
            evidence,
            group.table,
            sample,
            places[sample.save.index] ?? new Map(),
            items[sample.save.index] ?? new Map(),
          ),
        }))
        .map((one) => ({
          ...one,
          score:
            one.score +
            (own.length > 1 ? identityScore(evidence, { ...group, samples: [one.sample] }) / 10 : 0),
        }))
        .sort((a, b) => b.score - a.score)
        .slice(0, 1),
    )
    if (best.length < evidence.saves.length) return []
    const record = { ...group, samples: best.map(({ sample }) => sample) }
    if (isSharedText(evidence, record)) return []
    const merit =
      best.reduce((sum, { score }) => sum + score, 0) / best.length +
      Math.max(identityScore(evidence, record), namingList(evidence, record) ? WEIGHT.identified : -Infinity)
    const isLate = evidence.saves.some(({ database }) => database.lateTables.includes(group.table.name))
    return [{ record, score: merit + tieBreak(evidence, record) + (isLate ? WEIGHT.late : 0) }]
  })
  const [first, ...others] = candidates.sort((a, b) => b.score - a.score)
  if (!first) return []
  // A reason or a note holds more of what was sent than the older row that the request names, and is about.
  const named = others.filter(({ record }) => identityScore(evidence, record) >= WEIGHT.identified)
  const [about] = named
  if (about && isApart(evidence, first.record)) return [about.record, first.record]
  return [newParentOf(evidence, first.record, groups) ?? first.record, ...named.map(({ record }) => record)]
}

/** A new row that refers to nothing, and to which nothing refers, only holds content for another. */
function isApart(evidence: KindEvidence, { table, change }: Group): boolean {
  return (
    change === 'added' &&
    !table.columns.some((column) => evidence.schema.refers(table, column)) &&
    !isReferredTo(evidence, table)
  )
}

/** A row with nothing but one sent text and its hash serves all who use that text. The request's other values say what it is about. */
function isSharedText(evidence: KindEvidence, { table, change, samples }: Group): boolean {
  if (change !== 'added') return false
  const sources = table.columns
    .filter(({ name }) => !evidence.schema.isOwnKey(table, name))
    .filter(({ name }) => samples.some((sample) => !isBlank(storedIn(sample, name))))
    .map((column) =>
      evidence.params.find((source) => samples.every((sample) => explains(source, column, sample))),
    )
  const [first] = sources
  const isHash = (source: ValueOrigin | undefined): boolean =>
    /^(md5|sha|crc)/.test(String(source?.spelled.transform))
  if (!first || sources.some((one) => !one || paramOf(one) !== paramOf(first))) return false
  const storesMore = evidence.params.some(
    (source) =>
      paramOf(source) !== paramOf(first) &&
      samples.every((sample) =>
        source.at(sample).some((one) => isDistinctive(one) && sample.save.holds(one)),
      ),
  )
  return storesMore && sources.some(isHash) && !sources.every(isHash)
}

function fold(value: Value | undefined): string {
  return folded(plain(value), 'text') ?? ''
}

/** For each param, its first item with each folded text. */
function itemsByFold(save: IndexedSave): Map<string, Map<string, Value>> {
  const byFold = (name: string) =>
    new Map(
      save
        .items(name)
        .toReversed()
        .map((item) => [fold(item), item]),
    )
  return new Map(Object.keys(save.params).map((name) => [name, byFold(name)]))
}

/** For each sent text, the tables that held it before the save. */
function placesOfSentValues(evidence: KindEvidence, save: IndexedSave): Map<string, Set<string>> {
  const sent = Object.keys(save.params).flatMap((name) => save.items(name))
  const places = new Map(sent.filter(isDistinctive).map((value) => [plain(value), new Set<string>()]))
  // A stored image takes long to read as text, of which each letter is at most 8 hex digits.
  const longest = [...places.keys()].reduce((most, { length }) => Math.max(most, length), 0)
  for (const table of places.size > 0 ? evidence.schema.tables.keys() : []) {
    for (const row of save.before(table))
      for (const value of Object.values(row))
        if (!isBytes(value) || value.hex.length <= 8 * longest) places.get(plain(value))?.add(table)
  }
  return places
}

function sentScore(
  evidence: KindEvidence,
  table: Table,
  sample: Sample,
  places: ReadonlyMap<string, ReadonlySet<string>>,
  items: ReadonlyMap<string, ReadonlyMap<string, Value>>,
): number {
  const { change, columns } = sample.row as RowChange
  const weightOf = (column: Column): number => {
    const stored = storedIn(sample, column.name)
    if (isBlank(stored) || evidence.schema.isOwnKey(table, column.name)) return 0
    const text = fold(stored)
    const weights = evidence.params.map((source) => {
      const sent = source.transformed
        ? source.at(sample).find((one) => fold(one) === text)
        : items.get(paramOf(source))?.get(text)
      const item = sent ?? (explains(source, column, sample) ? stored : undefined)
      if (item === undefined || evidence.isRouteWord(source)) return 0
      const named = isNamedFor(source, { evidence, table, column })
      if (evidence.isSegment(source))
        return change === 'added' && (named || isDistinctive(item)) ? WEIGHT.pathId : 0
      // The 2 of a name such as `clerk2` is some id by chance.
      const isCutOut = /"(after|amount)":/.test(JSON.stringify(source.spelled))
      if (!isDistinctive(item)) return named && !isCutOut ? WEIGHT.likeNamed : 0
      const [raw] = source.transformed ? sample.save.items(paramOf(source)) : [item]
      const held = places.get(plain(raw)) ?? new Set()
      return held.size === 0 || (held.has(table.name) && held.size === 1) ? WEIGHT.newValue : WEIGHT.oldValue
    })
    return Math.max(0, ...weights)
  }
  if (change === 'removed') return 0
  return table.columns
    .filter(({ name }) => columns.includes(name))
    .reduce((sum, column) => sum + weightOf(column), 0)
}

function identityScore(evidence: KindEvidence, { table, change, samples }: Group): number {
  if (change === 'added') return 0
  const earlier = samples.map((sample) => ({ ...sample, row: unmoved(sample.row.before ?? {}) }))
  const terms = describe(evidence, table, earlier, identifyingParams(evidence))
  // A row that the request does not name, such as a banner, is at best a copy of the record.
  const isActors = table.columns.some((column) => evidence.actorIn(table, column, earlier))
  const isOnlyRow = samples.every(({ save }) => save.before(table.name).length === 1)
  const byChance =
    isOnlyRow &&
    !terms.some(({ column, source }) => table.key.includes(column.name) || evidence.isSegment(source))
  if (byChance || !singlesOut(table, terms, earlier)) return isActors ? 0 : WEIGHT.unnamed
  const inputs = terms.flatMap((term) => term.inputs)
  const byName = terms.some(
    ({ source }) =>
      source.kind === 'param' &&
      !evidence.isRouteWord(source) &&
      likeness(source.name, table.name) > WHOLE_NAME,
  )
  const byKey = terms.some(({ column }) => evidence.schema.isOwnKey(table, column.name))
  const varying = inputs.some((input) => !evidence.isRouteWord(input))
  return (
    (varying ? WEIGHT.identified : WEIGHT.pathId) +
    WEIGHT.perParam * (inputs.length + Number(byKey)) +
    (byName ? WEIGHT.namedTable : 0)
  )
}

function tieBreak(evidence: KindEvidence, { table, change, samples }: Group): number {
  const [sample] = samples
  const key = sample && plain(storedIn(sample, table.key[0] ?? ''))
  const referrers = (sample?.save.changes ?? []).filter((other) => {
    const from = evidence.schema.tables.get(other.table)
    return from?.columns.some(
      (column) =>
        other !== sample?.row &&
        evidence.schema.refers(from, column) &&
        [undefined, table].includes(evidence.schema.targetOf(from, column.name)) &&
        plain(cell(latest(other), column.name)) === key,
    )
  })
  // Without a key, a row that goes while another comes was only renewed, as an index's copy is.
  const isRenewed = change === 'removed' && table.key.length === 0 && sample?.save.added(table.name).length
  return (
    (change === 'added' || isRenewed ? 0 : WEIGHT[change]) +
    WEIGHT.referredTo * Math.min(referrers.length, 4) +
    table.columns.length / 1e5
  )
}

/** An order's lines may hold more of what was sent than the order does. The order is still the record. */
function newParentOf(
  evidence: KindEvidence,
  { table, change, samples }: Group,
  groups: readonly Group[],
): Group | undefined {
  for (const column of change === 'added' ? table.columns : []) {
    const target = evidence.schema.targetOf(table, column.name)
    const group = groups.find(
      (other) => other.table === target && other.table !== table && other.change === 'added',
    )
    const parents = samples.flatMap(
      (child) =>
        group?.samples.find(
          (one) =>
            one.save === child.save &&
            plain(storedIn(one, target?.key[0] ?? '')) === plain(storedIn(child, column.name)),
        ) ?? [],
    )
    // A page refers to its latest revision, which holds the page's id in turn.
    const pointsBack = target?.columns.some(
      (one) =>
        !target.key.includes(one.name) &&
        evidence.schema.refers(target, one) &&
        [undefined, table].includes(evidence.schema.targetOf(target, one.name)) &&
        parents.every(
          (parent, at) =>
            plain(storedIn(parent, one.name)) === plain(storedIn(samples[at]!, table.key[0] ?? '')),
        ),
    )
    const isSole = bySave(
      evidence.saves,
      groups.find((one) => one.table === table && one.change === change)?.samples ?? [],
    ).every(({ length }) => length === 1)
    if (group && parents.length === samples.length && !(pointsBack && isSole))
      return { ...group, samples: parents }
  }
  return undefined
}
