// A row may name the record by a text alone, as a redirect's path holds a page's slug. If no recorded save met such a
// row, an edit of that value, or the record's deletion, is INDETERMINATE where there is one.
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { editedColumns, forEachThat, isEdited, metNone, valueBefore } from './edited-rows.js'
import type { KindEvidence } from './evidence.js'
import { isBlank, isDistinctive, plain } from './indexed-save.js'
import { seldomMatch } from './regularities.js'
import { references } from './relatives.js'
import { plainColumns } from './surroundings.js'
import { type Written, writtenRows } from './written-rows.js'

/** What stands before and after the record's value in the text. */
type Affixes = readonly [string, string]
/** The record's older rows, by their value in one column. */
type Names = ReadonlyMap<string, Row>

export function followingTexts(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules)
    .filter(({ named }) => named.isEffect && (named.change === 'changed' || named.change === 'removed'))
    .flatMap((written) => {
      const { named } = written
      const isEdit = named.change === 'changed'
      const tables = [...evidence.schema.tables.values()].filter(
        (table) =>
          references(evidence, table, named.table).length === 0 &&
          evidence.named.every((one) => one === named || one.table !== table || one.change === 'added'),
      )
      return plainColumns(evidence, named.table)
        .filter((own) => !isEdit || editedColumns(written).includes(own))
        .flatMap((own) => {
          const names = namesIn(written.older, own)
          return forEachThat(written, isEdit ? isEdited(own) : {}, (name) =>
            names ? tables.flatMap((table) => noMentions(written, own, names, table, name)) : [],
          )
        })
    })
}

/** Only a text that no two rows share can name one. Numbers and times recur in other tables for other reasons. */
function namesIn(rows: readonly Row[], column: string): Names | undefined {
  const filled = rows.filter((row) => !isBlank(cell(row, column)))
  const names = new Map(filled.map((row) => [plain(cell(row, column)), row]))
  const isName = (text: string): boolean => isDistinctive(text) && !/^[-\d.:+ TZ]+$/.test(text)
  return names.size > 0 && names.size === filled.length && [...names.keys()].every(isName) ? names : undefined
}

function noMentions(written: Written, own: string, names: Names, table: Table, name: string): Condition[] {
  const { evidence, named } = written
  const older = evidence.saves[0]?.before(table.name) ?? []
  return plainColumns(evidence, table).flatMap((column): Condition[] => {
    const affixes = affixesOf(older, column, names)
    if (!affixes) return []
    // A parent that holds the very value of a child is left to `followingParents`.
    if (affixes.join('') === '' && references(evidence, named.table, table).length > 0) return []
    const hadNone = metNone(written, own, table, ({ before }) => ({
      [column]: affixes.join(plain(cell(before, own))),
    }))
    const value = valueBefore({ ...named, name }, own)
    const parts = [affixes[0], value, affixes[1]].filter((part) => part !== '')
    const link = { [column]: parts.length > 1 ? { template: parts } : value }
    const comment = `Each older ${column} holds the ${own} of a row of ${named.table.name}, and no recorded save met one.`
    return hadNone ? [{ table, link, count: 0, comment }] : []
  })
}

/** The affixes with which every filled cell of the column spells the name of another row. */
function affixesOf(older: readonly Row[], column: string, names: Names): Affixes | undefined {
  const rows = older.filter((row) => !isBlank(cell(row, column)))
  const texts = rows.map((row) => plain(cell(row, column)))
  const [first] = texts
  if (first === undefined) return undefined
  const spellsAll = ([start, end]: Affixes): boolean =>
    texts.every((text, at) => {
      const row = names.get(text.slice(start.length, text.length - end.length))
      return row !== undefined && row !== rows[at] && text.startsWith(start) && text.endsWith(end)
    })
  const affixes = [...names.keys()]
    .filter((one) => first.includes(one))
    .map((one): Affixes => [first.slice(0, first.indexOf(one)), first.slice(first.indexOf(one) + one.length)])
    .find(spellsAll)
  // Two tables may take their titles from one list, as seed data does.
  const isTitle =
    affixes?.join('') === '' && new Set(texts).size === texts.length && texts.some((one) => /\s/.test(one))
  return affixes && !isTitle && seldomMatch(texts) ? affixes : undefined
}
