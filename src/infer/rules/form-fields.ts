import { unmoved } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { spelledColumns } from './explain-columns.js'
import { dateAndTime } from './explain-moment.js'
import { type Explanation, fitsAll, fromSource, isNamedFor, isTelling, valuesIn } from './explanation.js'
import { paramOf } from './param-sources.js'
import { followingField, ifSent } from './rival-readings.js'
import { distinctCount, isDistinctive, type Sample, storedIn } from './indexed-save.js'

/** A form posts fields that did not move in the recordings. They must hold all the same, and may move next time. */
export function formFields(
  evidence: KindEvidence,
  table: Table,
  samples: readonly Sample[],
  known: readonly string[],
): [string, Explanation][] {
  const columns = table.columns.filter(({ name }) => !known.includes(name) && !table.key.includes(name))
  const own = columns.flatMap((column): [string, Explanation][] => {
    const question = { evidence, table, column, samples, isEffect: true }
    const fields = evidence.params.filter(
      (one) =>
        (!one.transformed || one.spelled.transform === 'flag') &&
        !evidence.isSegment(one) &&
        isNamedFor(one, question),
    )
    // A field that the app converts counts where its values differ and agree all the same.
    const isShown = isTelling(question) && distinctCount(valuesIn(question)) > 1
    const converted = evidence.params.filter(
      (one) => isShown && !evidence.isSegment(one) && isNamedFor(one, question),
    )
    const source = [...fields, ...converted].find((one) => fitsAll(one, question))
    const explanation = source ? fromSource(source, column, 'sent') : dateAndTime(question, fields)
    return explanation ? [[column.name, ifSent(question, explanation) ?? explanation]] : []
  })
  const still = own.flatMap(([, { source }]) => (source ? [paramOf(source)] : []))
  const following = columns.flatMap((column): [string, Explanation][] => {
    const isOwn = own.some(([name]) => name === column.name)
    const explanation =
      !isOwn &&
      followingField(
        { evidence, table, column, samples, isEffect: true },
        still,
        known.filter((name) =>
          samples.some(({ row }) => !sameValue(cell(row.before, name), cell(row.after, name))),
        ),
      )
    return explanation ? [[column.name, explanation]] : []
  })
  return [...own, ...following]
}

/** Where a form changed only a list, the row that owns the list did not move, though the form sent its fields. */
export function ownerOfList(evidence: KindEvidence): DraftRule[] {
  const [record] = evidence.named
  const references = evidence.rows.filter(
    ({ named, kind, name }) => named === record && kind === 'same_as' && record?.sentColumns.has(name),
  )
  return references.flatMap((reference) => {
    const table = reference.space
    if (!record?.listed || !table || evidence.named.some((named) => named.table === table)) return []
    const samples = evidence.saves.flatMap((save) => {
      const row = save.find(table, reference.at({ save, row: {} })[0])
      return row ? [{ save, row: unmoved(row) }] : []
    })
    const fields = samples.length === evidence.saves.length ? formFields(evidence, table, samples, []) : []
    const telling = fields.filter(([column]) =>
      samples.every((sample) => isDistinctive(storedIn(sample, column))),
    )
    if (telling.length < 2) return []
    const link = { [table.key[0] ?? '']: reference.spelled }
    return {
      keys: {
        name: evidence.newName(table.name),
        table: table.name,
        change: 'changed',
        link,
        present: true,
        columns: spelledColumns(fields),
      },
      comment: 'It did not move in the recordings, but the form sends its fields too.',
    }
  })
}
