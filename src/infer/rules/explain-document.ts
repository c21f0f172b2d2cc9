// A cell that holds a JSON or YAML mapping.
import { keysOfDocument } from '../../judge/values/documents.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, differingColumns } from '../../model/value.js'
import { type Explanation, type Question } from './explanation.js'
import { alike } from './names.js'
import { copyOfColumn, snapshotOf } from './snapshots.js'
import type { Spelled } from './value-origin.js'
import { type Sample, storedIn } from './indexed-save.js'
import { containing, holdsSource } from './explain-contents.js'

/** A stored mapping is explained key by key, as a row is column by column. Its other keys must stay. */
export function documentKeys(
  question: Question,
  explain: (key: Question) => Explanation,
): Explanation | undefined {
  const { table, column, samples } = question
  const asRow = (sample: Sample): Sample | undefined => {
    const [before, after] = [
      sample.row.before && keysOfDocument(cell(sample.row.before, column.name)),
      keysOfDocument(storedIn(sample, column.name)),
    ]
    return after && (before || !sample.row.before) ? { ...sample, row: { before, after } } : undefined
  }
  const rows = samples.flatMap((sample) => asRow(sample) ?? [])
  const moved = rows.map(({ row }) => differingColumns(row.before ?? {}, row.after ?? {}))
  const names = [...new Set(moved.flat())]
  const isWhole =
    rows.length === samples.length &&
    rows.every(({ row }) => names.every((name) => cell(row.after, name) !== undefined))
  if (!isWhole || names.length === 0 || names.includes('__proto__')) return undefined
  const columns = names.map(
    (name): Column => ({ name, type: 'other', default: { kind: 'value', value: null } }),
  )
  const document: Table = { name: `${table.name}.${column.name}`, columns, key: [], foreignKeys: [] }
  const original = snapshotOf(question.evidence, names)
  const keys = columns.map((key): [string, Explanation] => {
    const own = { ...question, table: document, column: key, samples: rows }
    const found = listOfIds(own) ?? explain(own)
    return [key.name, (found.kind === 'literal' && original && copyOfColumn(own, original)) || found]
  })
  if (keys.some(([, { kind }]) => kind === 'any')) return undefined
  const spelled: Record<string, Spelled> = Object.fromEntries(keys.map(([name, one]) => [name, one.spelled]))
  // Where the record's mapping had no other keys, to replace it and to edit it look the same.
  const mayReplace =
    question.isEffect &&
    rows.every(({ row }) => row.before && Object.keys(row.before).every((key) => names.includes(key)))
  return {
    spelled: mayReplace
      ? { agree: [{ document: spelled }, { document: spelled, only: true }] }
      : { document: spelled },
    kind: keys.some(([, { kind }]) => kind === 'form' || kind === 'set') ? 'form' : 'copy',
    holds: (sample) => {
      const row = asRow(sample)
      return row !== undefined && keys.every(([, { holds }]) => holds(row))
    },
  }
}

/** A key such as `recent_project_ids` lists the record's project, among others that earlier writes left there. */
function listOfIds(question: Question): Explanation | undefined {
  const { evidence, column, samples, isEffect } = question
  if (isEffect || !/ids$/i.test(column.name)) return undefined
  const source = evidence.rows.find(
    (one) =>
      one.space &&
      one.named?.single &&
      alike(one.space.name, column.name) &&
      samples.every((sample) => holdsSource(one, question, sample)),
  )
  return source && containing(question, [source])
}
