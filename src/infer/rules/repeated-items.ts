// An app may merge two lines for one article, or refuse a seat that another reservation of the screening holds. Where
// no recording and no older row shows such a repeat, the check does not cover one.
import { latest } from '../../judge/ledger.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { isBlank, plain } from './indexed-save.js'
import { soundsLikeAmount, soundsLikeIdentifier } from './names.js'
import { BY_CHANCE, pairsAmong } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { hasPlainKey } from './surroundings.js'
import type { Named } from './value-origin.js'
import { forEach, requestedRows, type Written } from './written-rows.js'

export function repeatedItems(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules)
    .filter(({ named }) => named.change === 'added')
    .flatMap((one) => [...(one.named.listed ? notTwiceInList(one) : []), ...notAmongCousins(one)])
}

/** What each row that has these columns filled holds in them. */
function keysIn(rows: readonly Row[], columns: readonly string[]): string[] {
  return rows
    .filter((row) => columns.every((column) => (cell(row, column) ?? '') !== ''))
    .map((row) => JSON.stringify(columns.map((column) => plain(cell(row, column)))))
}

/** Whether values that are dealt at random to the rows would seldom leave so many pairs of them without a repeat. */
function seldomDiffer(rows: readonly Row[], column: string, pairs: number): boolean {
  const all = (rows.length * (rows.length - 1)) / 2
  return Math.exp((-pairs * pairsAmong(keysIn(rows, [column]))) / all) < BY_CHANCE
}

function isOfItem({ terms }: Written, column: string): boolean {
  return JSON.stringify(cell(terms, column) ?? '').includes('"item"')
}

function notTwiceInList(list: Written): Condition[] {
  const { evidence, named, rule, terms, sent, older, replacedUnder } = list
  const { table } = named
  const own = [...sent].filter((column) => isOfItem(list, column) && !column.includes('.'))
  const targets = own.filter((column) => evidence.schema.targetOf(table, column))
  const parents = references(evidence, table).filter((column) => column in terms && !own.includes(column))
  // A nested list is several lists, one under each outer item.
  const { under } = isJsonObject(rule.keys.count) ? rule.keys.count : {}
  const outer = parents.filter(
    (column) => JSON.stringify(terms[column]) === JSON.stringify({ same_as: under }),
  )
  // Several saves may each have added an id to an older parent, which does not show that one list can.
  const mayBeOfSeveral = own.length === 1 && named.isEffect && replacedUnder === undefined
  const isNeverRepeated = (key: readonly string[]): boolean =>
    named.rows.every((rows) => pairsAmong(keysIn(rows.map(latest), [...outer, ...key])) === 0) &&
    (mayBeOfSeveral || pairsAmong(keysIn(older, [...parents, ...key])) === 0)
  const isKey = (column: string): boolean =>
    soundsLikeIdentifier(column) ||
    (!(soundsLikeAmount(column) && isNumber(cell(older[0], column))) &&
      pairsAmong(keysIn(older, [...parents, column])) === 0 &&
      seldomDiffer(older, column, pairsAmong(keysIn(older, parents))))
  const singles = (targets.length > 0 ? targets : own.filter(isKey))
    .map((one) => [one])
    .filter(isNeverRepeated)
  const keys = singles.length === 0 && targets.length > 1 ? [targets].filter(isNeverRepeated) : singles
  return keys.map((key) => notTwice(named, [...outer, ...key]))
}

function notTwice(named: Named, key: readonly string[]): Condition {
  return {
    table: named.table,
    among: named.name,
    link: Object.fromEntries(key.map((column) => [column, sameAs(named, column)])),
    each: named.name,
    count: { max: 1 },
    title: `repeated_${named.table.name}`,
    comment: `No recorded list had one ${key.join(' and ')} twice.`,
  }
}

/** A value recurs, but never under one grandparent. */
function notAmongCousins(subject: Written): Condition[] {
  const { evidence, named, sent, older, saved, savedBy, replaces } = subject
  const { schema, saves } = evidence
  if (replaces) return []
  const holders = references(evidence, named.table).filter((column) => !isOfItem(subject, column))
  return holders.flatMap((reference) => {
    const parent = schema.targetOf(named.table, reference)
    if (!parent || !hasPlainKey(parent) || parent === evidence.actors[0]?.space) return []
    const head = evidence.named.find((one) => one.table === parent && one.change === 'added' && one.single)
    const metAt = (at: number): Row | undefined =>
      head?.rows[savedBy[at]!.index]?.[0]?.after ?? savedBy[at]!.find(parent, cell(saved[at], reference))
    const scopes = references(evidence, parent).filter(
      (scope) =>
        ![undefined, evidence.actors[0]?.space].includes(schema.targetOf(parent, scope)) &&
        saved.every((_, at) => !isBlank(cell(metAt(at), scope))),
    )
    return scopes.flatMap((scope) => {
      // The grandparent takes the parent's place in each row.
      const lifted = (row: Row, above: Row | undefined): Row => ({
        ...row,
        [reference]: cell(above, scope) ?? null,
      })
      const rows = older.map((row) => lifted(row, saves[0]?.find(parent, cell(row, reference))))
      const all = [...rows, ...saved.map((row, at) => lifted(row, metAt(at)))]
      const cousins = pairsAmong(keysIn(rows, [reference])) - pairsAmong(keysIn(older, [reference]))
      const values = [...sent]
        .filter((column) => column !== reference && !column.includes('.'))
        .filter((column) => pairsAmong(keysIn(all, [reference, column])) === 0)
        .filter((column) => seldomDiffer(rows, column, cousins))
      if (values.length === 0) return []
      const [key, name] = [parent.key.join(), evidence.newName(`${parent.name}_with_same_${scope}`)]
      const own = head
        ? sameAs(head, scope)
        : { lookup: `${parent.name}.${scope}`, where: { [key]: sameAs(named, reference) } }
      const comment = `No two rows of ${named.table.name} under these share ${values.join(' or ')}.`
      return forEach(named, [
        { name, table: parent, link: { [scope]: own }, count: 'all', comment },
        ...values.map((column) => ({
          table: named.table,
          link: { [reference]: { same_as: `${name}.${key}` }, [column]: sameAs(named, column) },
          count: 0,
          title: `${named.table.name}_with_same_${column}`,
          comment: `No two rows share a ${column} under one ${parent.name}.${scope}.`,
        })),
        ...(named.listed ? values.map((column) => notTwice(named, [column])) : []),
      ])
    })
  })
}
