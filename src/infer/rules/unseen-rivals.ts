// Rows that would compete with the one which a rule reads or changes, and that no recorded save met: the stock of the
// same item in another warehouse, a special price beside the list price, the path of a folder above or below.
import { latest } from '../../judge/ledger.js'
import { isJsonObject } from '../../model/json.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms, hadAtMost, isMoved, linkOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf, spellLiteral } from './explanation.js'
import { distinctCount, isBlank, isDistinctive, plain } from './indexed-save.js'
import { alike, soundsLikeAmount } from './names.js'
import { references, sameAs } from './relatives.js'
import type { Named } from './value-origin.js'

export function unseenRivals(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || named.change === 'none') return []
    const isOne = !named.listed && named.rows.every(({ length }) => length === 1)
    return [
      ...(isOne && named.change !== 'added' && !named.isEffect ? halfLinked(evidence, named, rule) : []),
      ...(isOne && named.change === 'changed' && named.isEffect ? passedDown(evidence, named) : []),
      ...otherPrices(evidence, named, rule),
    ]
  })
}

/** One reference was enough to find the row, though it always shared a second, sent one with the record. */
function halfLinked(evidence: KindEvidence, { table, rows }: Named, rule: DraftRule): Condition[] {
  const [record] = evidence.named
  const link = linkOf(rule)
  if (!record?.single || table.key.every((key) => key in link)) return []
  return references(evidence, table).flatMap((column): Condition[] => {
    const target = evidence.schema.targetOf(table, column)
    const own = (
      target && !(column in allTerms(rule)) ? references(evidence, record.table, target) : []
    ).find(
      (name) =>
        record.sentColumns.has(name) &&
        rows.every(([row], at) => {
          const value = cell(record.rows[at]?.map(latest)[0], name)
          return !isBlank(value) && sameValue(cell(row?.before, column), value)
        }),
    )
    if (own === undefined) return []
    const comment = `The linked row always had the record's ${own} too.`
    return [{ table, link: { ...link, [column]: sameAs(record, own) }, count: 1, comment }]
  })
}

/** Older children begin a text with their parent's, as a path does. An edit of it then depends on both. */
function passedDown(evidence: KindEvidence, named: Named): Condition[] {
  const { table } = named
  const [save] = evidence.saves
  const [key = ''] = table.key
  const rows = named.rows.flat().map(({ before = {} }) => before)
  return references(evidence, table, table).flatMap((column): Condition[] => {
    const pairs = (save?.before(table.name) ?? []).flatMap((child) => {
      const parent = save?.find(table, cell(child, column))
      return parent ? [{ child, parent }] : []
    })
    const isPassed = ({ name }: { name: string }): boolean =>
      isMoved(named, name) &&
      pairs.every(({ child, parent }) => {
        const [own, above] = [cell(child, name), cell(parent, name)]
        return isDistinctive(above) && !sameValue(own, above) && plain(own).includes(plain(above))
      })
    if (pairs.length === 0 || !table.columns.some(isPassed)) return []
    const comment = `Older rows hold their parent's text in one that the save edits.`
    const roots = rows.map((row) => cell(row, column))
    const root = { [key]: sameAs(named, key), [column]: spellLiteral(roots[0]) }
    const below = ({ index }: { index: number }): Row => ({ [column]: cell(rows[index], key) ?? null })
    return [
      ...(roots.every(isBlank) && distinctCount(roots) === 1
        ? [{ table, link: root, count: 1, comment }]
        : []),
      ...(hadAtMost(evidence, table, 0, below)
        ? [{ table, link: { [column]: sameAs(named, key) }, count: 0, comment }]
        : []),
    ]
  })
}

/** A copied amount may give way to another table's for the same parent. A table of further copies is no such table. */
function otherPrices(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const { schema, saves } = evidence
  const lookups = Object.values(allTerms(rule)).flatMap(readingsOf).filter(isJsonObject)
  return lookups.flatMap(({ lookup, where }) => {
    const [, from = '', amount = ''] = /^(.*)\.(.*)$/.exec(String(lookup)) ?? []
    const source = schema.tables.get(from)
    const [, own] = /^\{"[^"]+":\{"same_as":"self\.([^"]+)"\}\}$/.exec(JSON.stringify(where ?? '')) ?? []
    if (!source || !own || !soundsLikeAmount(amount) || schema.targetOf(named.table, own) !== source)
      return []
    const others = [...schema.tables.values()].filter((one) => evidence.named.every((n) => n.table !== one))
    return others.flatMap((table) =>
      references(evidence, table, source).flatMap((column): Condition[] => {
        const older = schema.rowsOf(table)
        const differs = (name: string, row: Row): boolean =>
          !sameValue(cell(row, name), cell(saves[0]?.find(source, cell(row, column)), amount))
        const isRival =
          older.length > 0 &&
          table.columns.some(({ name }) => alike(name, amount) && older.every((row) => differs(name, row)))
        const isUnseen = saves.every((save) => {
          const met = new Set(named.rows[save.index]?.map((row) => plain(cell(latest(row), own))))
          return !save.before(table.name).some((row) => met.has(plain(cell(row, column))))
        })
        const comment = `Such a row holds another ${amount}, and no recorded save met one.`
        return isRival && isUnseen
          ? [{ table, link: { [column]: sameAs(named, own) }, count: 0, comment }]
          : []
      }),
    )
  })
}
