import { unmoved } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isAttribute } from './attributes.js'
import { declare } from './declare.js'
import type { KindEvidence, Group } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { type Explanation, fromSource, fromValues } from './explanation.js'
import { formFields } from './form-fields.js'
import {
  describe,
  identifyingParams,
  isUnique,
  singlesOut,
  type Term,
  withoutFormFields,
} from './identify.js'
import { listEffect } from './list-effect.js'
import { listOfRecords, namingList } from './list-of-records.js'
import { hasRivals } from './rival-readings.js'
import { explains } from './value-origin.js'
import { bySave, distinctCount, isBlank, plain, type Sample, storedIn } from './indexed-save.js'

type Entries = [string, Explanation][]

export function recordEffect(evidence: KindEvidence, record: Group): DraftRule {
  const { table, change } = record
  const list = namingList(evidence, record)
  if (list && (list.samples.length > record.samples.length || !identifyingTerms(evidence, record)))
    return listOfRecords(evidence, record, list)
  const columns = explainColumns(evidence, record, { isEffect: true })
  const asList =
    change === 'added' ? listEffect(evidence, table, anchorOf(evidence, record, columns), false) : undefined
  if (asList) return asList
  const [match, rest] =
    change === 'added' ? splitNewRow(record, columns) : splitOldRow(evidence, record, columns)
  const name = evidence.newName(table.name)
  declare(evidence, name, record, new Map([...match, ...rest]), {
    isEffect: true,
    single: true,
    listed: false,
  })
  const sent = [...match, ...rest].filter(([, { kind }]) => kind === 'sent').map(([column]) => column)
  const kinds = { added: 'record_written', changed: 'record_updated', removed: 'record_deleted' }
  const recordings =
    evidence.saves.length === 1 ? 'the recording' : `each of ${evidence.saves.length} recordings`
  return {
    keys: {
      kind: kinds[change],
      name,
      table: table.name,
      ...(change === 'added' && { count_new_only: true }),
      match: spelledColumns(match),
      ...(rest.length > 0 && { columns: spelledColumns(rest) }),
    },
    comment: `The record: one row ${change} in ${recordings}${sent.length > 0 ? `, with sent values in ${sent.join(', ')}` : ''}.`,
  }
}

/** The references that all the new rows of one recording share, and that the request gave. */
function anchorOf(evidence: KindEvidence, { table }: Group, columns: Explanations): Explanations {
  const added =
    evidence.groups().find((group) => group.table === table && group.change === 'added')?.samples ?? []
  const isShared = ([name, explanation]: [string, Explanation]): boolean =>
    explanation.kind === 'sent' &&
    !hasRivals(explanation) &&
    table.columns.some((column) => column.name === name && evidence.schema.refers(table, column)) &&
    bySave(evidence.saves, added).every((own) => own.every((sample) => explanation.holds(sample)))
  return new Map([...columns].filter(isShared))
}

/** A new record is known by what the request gave it. The rest is what the app adds. */
function splitNewRow({ samples }: Group, columns: Explanations): [Entries, Entries] {
  const wasSent = ([column, { kind }]: [string, Explanation]): boolean =>
    kind === 'literal' &&
    samples.every((sample) =>
      sample.save.constants.some(
        (value) => !isBlank(value) && plain(value) === plain(storedIn(sample, column)),
      ),
    )
  const given = (entry: [string, Explanation]): boolean =>
    !hasRivals(entry[1]) && (entry[1].kind === 'sent' || entry[1].kind === 'actor' || wasSent(entry))
  return [[...columns].filter(given), [...columns].filter((entry) => !given(entry))]
}

/** The sent values that single out the older row. */
function identifyingTerms(evidence: KindEvidence, { table, samples }: Group): Term[] | undefined {
  const earlier = samples.map((sample) => ({ ...sample, row: unmoved(sample.row.before ?? {}) }))
  const actors = table.columns.flatMap((column): Term[] => {
    const source = evidence.actorIn(table, column, earlier)
    return source ? [{ column, source, inputs: [] }] : []
  })
  const described = describe(evidence, table, earlier, identifyingParams(evidence))
  const sure = described.filter(({ source }) => evidence.isSegment(source) || !isAttribute(evidence, source))
  // A form sends back the version or the time that it was shown, which the save then moves.
  const moved = table.columns.filter(({ name }) =>
    samples.some(({ row }) => row.after && !sameValue(cell(row.before, name), cell(row.after, name))),
  )
  const lasting = sure.filter(
    ({ column, source }) =>
      !moved.includes(column) &&
      (evidence.isSegment(source) ||
        table.key.includes(column.name) ||
        !moved.some((other) => earlier.every((sample) => explains(source, other, sample)))),
  )
  const all = [lasting, sure].find((terms) => singlesOut(table, terms, earlier)) ?? described
  const own = actors.filter(({ column }) => evidence.schema.isOwnKey(table, column.name))
  // A save by the record's author says nothing about who else may edit it, so the actor comes last.
  const ways = [
    withoutFormFields(
      evidence,
      table,
      own.length > 0 && !all.some(({ column }) => table.key.includes(column.name)) ? [...own, ...all] : all,
      earlier,
    ),
    [...all, ...actors],
  ]
  const terms = ways.find((way) => singlesOut(table, way, earlier))
  return terms && withOwner(evidence, table, terms, earlier)
}

/** A code that other tenants or users have too names a row only among the actor's own, though no recorded one was shared. */
function withOwner(evidence: KindEvidence, table: Table, terms: Term[], samples: readonly Sample[]): Term[] {
  const names = terms.map(({ column }) => column.name)
  if (isUnique(evidence, table, names)) return terms
  const owners = table.columns
    .filter(
      (column) => evidence.schema.refers(table, column) && isUnique(evidence, table, [...names, column.name]),
    )
    .flatMap((column) => {
      const source =
        evidence.actorIn(table, column, samples) ??
        evidence.actors.find(
          (one) => one.name === column.name && samples.every((sample) => explains(one, column, sample)),
        )
      return source ? [{ column, source, inputs: [] }] : []
    })
  return [...terms, ...owners.slice(0, 1)]
}

function splitOldRow(evidence: KindEvidence, record: Group, columns: Explanations): [Entries, Entries] {
  const { table, change, samples } = record
  const terms = identifyingTerms(evidence, record)
  const match: Entries = terms
    ? terms.map(({ column, source }) => [
        column.name,
        fromSource(source, column, source.kind === 'actor' ? 'actor' : 'sent'),
      ])
    : pinnedKey(evidence, record)
  if (change === 'removed') return [match, []]
  return [
    match,
    [
      ...columns,
      ...formFields(evidence, table, samples, [...columns.keys(), ...match.map(([name]) => name)]),
    ],
  ]
}

function pinnedKey(evidence: KindEvidence, { table, samples }: Group): Entries {
  const keys = table.columns.filter(({ name }) => table.key.includes(name))
  const same = keys.every(({ name }) => distinctCount(samples.map((sample) => storedIn(sample, name))) === 1)
  if (!same || samples.some(({ save }) => save.before(table.name).length > 1)) {
    evidence.misses.add(
      `nothing that the request sent says which row of ${table.name} is meant, so the check is pinned to a recorded one`,
    )
  }
  return keys.map((column) => [
    column.name,
    fromValues([cell(samples[0]?.row.before, column.name) ?? null], column),
  ])
}
