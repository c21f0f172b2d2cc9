// A cache shows by how it is kept: its rows have a text for a key, nothing refers to them, and they expire.
// Each entry that a save writes gets a rule for its key, so that no other entry can move with it.
import { wordsIn } from '../../judge/frame/full-text.js'
import { latest } from '../../judge/ledger.js'
import { readableTexts, unpacked } from '../../judge/values/packed.js'
import { containsText } from '../../judge/values/text-tests.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, isBytes, type Value } from '../../model/value.js'
import type { RulePlan } from './added-rows.js'
import { LEAST_SAVES } from './counters.js'
import type { Group, KindEvidence } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { containedValues, containing, heldSources } from './explain-contents.js'
import {
  agreeing,
  type Explanation,
  fromValues,
  isSpellable,
  optional,
  type Question,
  valuesIn,
} from './explanation.js'
import { bySave, distinctCount, isDistinctive, plain, type Sample, storedIn } from './indexed-save.js'
import { findTemplate } from './template.js'
import { explains } from './value-origin.js'

const LONGEST_TOKEN = 64
const PACKED: Explanation = { spelled: { is: 'fresh', format: 'bytes' }, kind: 'form', holds: () => true }

/** For each entry, the rule that adds it, and then the rule that renews it where it is there already. */
export function planCacheEntries(evidence: KindEvidence, table: Table): RulePlan[][] {
  const key = table.columns.find(({ name }) => name === table.key[0])
  if (!key || !isCache(evidence, table, key)) return []
  const written = evidence
    .groups()
    .filter((group) => group.table === table && group.change !== 'removed')
    .flatMap(({ samples }) => samples)
  const alike = groupBy(written, (sample) =>
    plain(storedIn(sample, key.name)).replace(/[\da-f]{16,}|\d+/g, '#'),
  )
  const isOneEach = (samples: readonly Sample[]): boolean =>
    bySave(evidence.saves, samples).every(({ length }) => length === 1)
  // Of two entries with like keys, one may be an older row's and the other a new row's.
  return [...alike.values()]
    .flatMap((samples) =>
      isOneEach(samples) ? [samples] : [...groupBy(samples, ({ row }) => String(!row.before)).values()],
    )
    .filter(isOneEach)
    .map((samples) => planEntry(evidence, table, key, samples))
    .filter(({ length }) => length > 0)
}

function isCache({ schema, saves }: KindEvidence, table: Table, key: Column): boolean {
  if (saves.length < LEAST_SAVES || table.key.length > 1 || !['text', 'char', 'bytes'].includes(key.type))
    return false
  const now = saves[0]!.database.period.closedAt
  const expires = ({ name }: Column): boolean => {
    const times = schema.valuesOf(table, name).map((value) => momentOf(plain(value)))
    return times.filter((time) => time > now).length * 2 > times.length
  }
  return (
    table.columns.some(expires) &&
    !table.columns.some((column) => schema.refers(table, column)) &&
    !isReferredTo({ schema }, table)
  )
}

export function isReferredTo({ schema }: Pick<KindEvidence, 'schema'>, table: Table): boolean {
  return [...schema.tables.values()].some((other) =>
    other.columns.some(({ name }) => schema.targetOf(other, name) === table),
  )
}

function momentOf(text: string): number {
  if (/^\d{10}(\d{3})?$/.test(text)) return Number(text.padEnd(13, '0'))
  return parseTime(text.replace(/^(\d{4})(\d\d)(\d\d)\d{6}$/, '$1-$2-$3'))?.wall ?? 0
}

function planEntry(evidence: KindEvidence, table: Table, key: Column, samples: Sample[]): RulePlan[] {
  const term = keyOf(evidence, key, samples)
  const asNew = samples.map((sample) => ({ ...sample, row: { after: latest(sample.row) } }))
  const cells = withContent(evidence, { table, change: 'added', samples: asNew }, key)
  if (!term || !cells) return []
  askIfEncrypted(evidence, table, cells, samples)
  const terms = new Map([[key.name, term]])
  const group = (change: Group['change']): Group => ({
    table,
    change,
    samples: samples.filter(({ row }) => Boolean(row.before) === (change === 'changed')),
  })
  const added: RulePlan = {
    group: group('added'),
    terms,
    explained: cells,
    columns: spelledColumns(cells),
    count: 1,
    suffix: 'entry',
    evidence: 'a cache entry, added where there is none',
  }
  const namesNewRow = evidence.named.some(
    ({ name, change, table }) =>
      change === 'added' && JSON.stringify(term.spelled).includes(JSON.stringify(`${name}.${table.key[0]}`)),
  )
  if (namesNewRow && added.group.samples.length === samples.length) return [added]
  // An entry for the whole site is the same after two saves in one second.
  const present = term.kind === 'literal'
  // Packed content that stands still may then be right or stale, unless only its times ever differed.
  const renewal = (name: string): Explanation =>
    holdsOnlyTimes(samples, name) ? optional(PACKED) : agreeing(optional(PACKED), [PACKED])
  const renewed = new Map(
    [...cells].map(([name, one]) => [name, present && one === PACKED ? renewal(name) : one]),
  )
  return [
    added,
    {
      ...added,
      group: group('changed'),
      explained: renewed,
      columns: spelledColumns(renewed),
      present,
      suffix: 'entry_again',
      evidence: 'renewed where there is one',
    },
  ]
}

/** Stale content that is encrypted anew is as fresh as the right content, so only a person can let it pass. */
function askIfEncrypted(
  evidence: KindEvidence,
  table: Table,
  cells: Explanations,
  samples: readonly Sample[],
): void {
  const isOpaque = (value: Value | undefined): boolean =>
    isBytes(value)
      ? unpacked(value).length === 0 && !/[ -~]{8}/.test(plain(value))
      : plain(value).length > LONGEST_TOKEN
  for (const [name, { spelled }] of cells)
    if (
      isJsonObject(spelled) &&
      spelled.is === 'fresh' &&
      samples.some((one) => isOpaque(storedIn(one, name)))
    )
      evidence.misses.add(
        `${table.name}.${name} holds a cache entry that cannot be read, so a stale one looks like a right one. Accept this if the entry need only be new`,
      )
}

/** Whether it can be unpacked, and is the same before and after every save but for its timestamps. */
function holdsOnlyTimes(samples: readonly Sample[], column: string): boolean {
  const texts = samples
    .flatMap(({ row }) => [row.before, row.after])
    .flatMap((row) => (row ? [cell(row, column)] : []))
    .map((value) => (isBytes(value) ? unpacked(value)[0] : undefined)?.replace(/\d{10,}(\.\d+)?/g, ''))
  return texts[0] !== undefined && new Set(texts).size === 1
}

/** The same key in each save, or one that names the record or a sent value. */
function keyOf(evidence: KindEvidence, key: Column, samples: readonly Sample[]): Explanation | undefined {
  const values = valuesIn({ column: key, samples })
  if (distinctCount(values) === 1) return isSpellable(values[0]) ? fromValues([values[0]], key) : undefined
  const isOwn = evidence.rows.filter(({ named, kind }) => named?.single && kind === 'same_as')
  const sources = [...isOwn, ...evidence.params.filter((source) => !evidence.isRouteWord(source))]
  const whole = sources.find((source) => samples.every((sample) => explains(source, key, sample)))
  const parts = whole ? undefined : findTemplate(key, samples, sources)
  return parts && { spelled: { template: parts }, kind: 'copy', holds: (sample) => samples.includes(sample) }
}

/** Every cell is explained, but for the entry's content, if that is packed so that nothing can be read from it. */
function withContent(evidence: KindEvidence, group: Group, key: Column): Explanations | undefined {
  const cells = new Map(explainColumns(evidence, group, { bound: [key.name] }))
  const isPacked = (name: string): boolean => {
    const values = group.samples.map((sample) => storedIn(sample, name))
    return distinctCount(values) === values.length && values.every((one) => isBytes(one) && !isSpellable(one))
  }
  const column = group.table.columns.find(({ name }) => cells.has(name) && isPacked(name))
  // Bytes in which the sent text can be read must go on holding it.
  if (column) {
    const question = { evidence, ...group, column }
    const held = containedValues(question) ?? containing(question, heldSources(question) ?? [])
    cells.set(column.name, held ?? packedTexts(question))
  }
  return [...cells.values()].every(({ kind, isConditional }) => kind !== 'any' && !isConditional)
    ? cells
    : undefined
}

/** The app may render a text before it packs it, so new content that lacks the text is only in doubt. */
function packedTexts({ evidence, column, samples }: Question): Explanation {
  const [record] = evidence.named
  const words = (value: Value | undefined): string => wordsIn(value).join(' ')
  const parts = evidence.params.filter((source) => {
    const sent = samples.map((sample) => source.at(sample)[0])
    // A stale entry holds the record's name as well.
    const isOld = ({ save }: Sample, at: number): boolean =>
      Object.values(record?.rows[save.index]?.[0]?.before ?? {}).some((old) => words(old) === words(sent[at]))
    const isHeld = (sample: Sample, at: number): boolean =>
      readableTexts(storedIn(sample, column.name)).some((text) => containsText(text, plain(sent[at])))
    const isTelling = !source.transformed && sent.every(isDistinctive) && distinctCount(sent) > 1
    return isTelling && samples.every(isHeld) && !samples.every(isOld)
  })
  const contains = parts.map(({ spelled }) => spelled)
  return parts.length > 0 ? { ...PACKED, spelled: { agree: [PACKED.spelled, { contains }] } } : PACKED
}
