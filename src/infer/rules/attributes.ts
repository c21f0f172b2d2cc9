// Tables of names and values, in which one row is what a column would be elsewhere.
import { groupBy, memoized } from '../../model/collections.js'
import type { Column } from '../../model/schema.js'
import { cell, fingerprint, sameValue } from '../../model/value.js'
import type { RulePlan } from './added-rows.js'
import type { KindEvidence, Group } from './evidence.js'
import { explainColumns, spelledColumns } from './explain-columns.js'
import { type Explanation, fromSource, fromValues, optional } from './explanation.js'
import { type Link, selectedBefore } from './links.js'
import { movedColumns } from './loose-ends.js'
import { identifier } from './names.js'
import { planOldRows } from './old-rows.js'
import { explains, type ValueOrigin } from './value-origin.js'
import { bySave, plain, type Sample, storedIn } from './indexed-save.js'

const NAME = /^[\p{L}_][\p{L}\w.:-]{0,63}$/u

/** A rule for each name, so that saving one setting does not leave all of its owner's settings open. */
export function planAttributes(evidence: KindEvidence, group: Group, link: Link): RulePlan[] | undefined {
  // Rows that the link selects by their ids, such as the articles of an order, are records and have no names.
  if (
    group.change !== 'changed' ||
    [...link.terms.keys()].some((name) => evidence.schema.isOwnKey(group.table, name))
  )
    return undefined
  const linked = selectedBefore(evidence, group.table, link.terms)
  const column = group.table.columns.find(
    (one) => !link.terms.has(one.name) && namesRows(evidence, group, one, linked),
  )
  if (!column) return undefined
  const nameOf = (sample: Sample): string => plain(storedIn(sample, column.name))
  const moves = explainColumns(evidence, group)
  const moved = groupBy(group.samples, nameOf)
  const older = linked.map((rows) => groupBy(rows, nameOf))
  const attributes = [...new Set([...group.samples, ...linked.flat()].map(nameOf))].map((name) => {
    const part = { ...group, samples: moved.get(name) ?? [] }
    const afterwards = older.map(
      (rows, at) => part.samples.find(({ save }) => save.index === at) ?? rows.get(name)?.[0],
    )
    return { name, part, sent: sentValue(evidence, group, name, afterwards) }
  })
  if (![...moves.values()].some(isOpen) && !attributes.some(({ sent }) => sent)) return undefined

  const others = [...moves].map(([other, one]) => [other, one.kind === 'any' ? one : optional(one)] as const)
  return attributes.flatMap(({ name, part, sent }): RulePlan[] => {
    const terms = new Map([...link.terms, [column.name, fromValues([name], column)]])
    if (sent) {
      const explained = new Map([...others, sent])
      const plan = { group: part, terms, explained, columns: spelledColumns(explained) }
      return [{ ...plan, count: 1, present: true, suffix: name, evidence: 'named as a sent field is' }]
    }
    // Rule names appear in receipts, so they must not include a user's data.
    const suffix = part.samples.length > 2 ? name : column.name
    return part.samples.length > 0 ? [{ ...planOldRows(evidence, part, { ...link, terms }), suffix }] : []
  })
}

function isOpen({ kind }: Explanation): boolean {
  return kind === 'any' || kind === 'set' || kind === 'form'
}

/** Whether the column tells the linked rows apart, by words or field ids that come back in every recording. */
function namesRows(
  evidence: KindEvidence,
  { table, samples }: Group,
  column: Column,
  linked: readonly (readonly Sample[])[],
): boolean {
  const { schema, saves, actors } = evidence
  if (linked.every((rows) => rows.length < 2)) return false
  const isField =
    schema.refers(table, column) &&
    saves.length > 1 &&
    !(actors[0]?.space && schema.targetOf(table, column.name) === actors[0].space)
  const byValue = memoized((rows: readonly Sample[]) =>
    groupBy(rows, (row) => fingerprint(storedIn(row, column.name))),
  )
  const ownSamples = bySave(saves, samples)
  return samples.every((sample) => {
    const name = storedIn(sample, column.name)
    const isOnceIn = (rows: readonly Sample[]): boolean => byValue(rows).get(fingerprint(name))?.length === 1
    const isName = isField ? ownSamples.every(isOnceIn) : typeof name === 'string' && NAME.test(name)
    return isName && sameValue(cell(sample.row.before, column.name), name) && linked.every(isOnceIn)
  })
}

/** The column in which the row of that name holds the field of that name, in every recording. */
function sentValue(
  evidence: KindEvidence,
  group: Group,
  name: string,
  rows: readonly (Sample | undefined)[],
): [string, Explanation] | undefined {
  const columns = group.table.columns.filter((column) => movedColumns(group).includes(column.name))
  for (const source of evidence.params.filter((one) => isFieldNamed(evidence, one, name))) {
    const column = columns.find((one) => rows.every((row) => row && explains(source, one, row)))
    if (column) return [column.name, fromSource(source, column, 'sent')]
  }
  return undefined
}

function isFieldNamed(evidence: KindEvidence, source: ValueOrigin, name: string): boolean {
  return !evidence.isSegment(source) && NAME.test(name) && source.name === identifier(name)
}

/** Whether a row holds the field's name beside its value. Any other column that agrees does so by chance. */
export function isAttribute(evidence: KindEvidence, source: ValueOrigin): boolean {
  return [...evidence.schema.tables.keys()].some((table) =>
    evidence.saves.every((save) => {
      const sent = plain(source.at({ save, row: {} })[0])
      return save.before(table).some((row) => {
        const values = Object.values(row)
        return values.includes(sent) && values.includes(source.name) && sent !== source.name
      })
    }),
  )
}
