// A rule that moves every linked row may be too wide: the app may mean only the actor's rows, or only the open ones,
// and the recorded saves happened to find no others. Where other rows show that they might have, that is a precondition.
import { unmoved } from '../../judge/ledger.js'
import { distinct, groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Column } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms, isMoved, isStep, linkOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { fitsAll, isSpellable, type Question, valuesIn } from './explanation.js'
import { isUnique } from './identify.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { alike, soundsLikeState } from './names.js'
import { isState } from './regularities.js'
import { references } from './relatives.js'
import { anyOf } from './sent-choices.js'
import { otherThan } from './surroundings.js'
import type { Named } from './value-origin.js'

export function linkedAlike(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    const link = linkOf(rule)
    if (named?.change === 'added' && rule.keys.present) return noneThatDiffers(evidence, named, rule)
    if (!named || rule.keys.count !== 'all' || !['changed', 'removed'].includes(named.change)) return []
    const { table } = named
    if (table.key.length > 0 && table.key.every((key) => key in link)) return []
    if (wouldBeOrphans(evidence, named, link)) return []
    const samples = evidence.saves.flatMap((save) =>
      (named.rows[save.index] ?? []).flatMap(({ before }) => (before ? { save, row: unmoved(before) } : [])),
    )
    // Rows that refer to nothing are no family. A blank that the linked rows had too, such as `archived: 0`, is no such case.
    const filled = Object.keys(link).filter(
      (name) => !samples.some(({ row }) => isBlank(cell(row.before, name))),
    )
    const linked = (evidence.saves[0]?.before(table.name) ?? []).filter((row) =>
      filled.every((column) => !isBlank(cell(row, column))),
    )
    const families = [
      ...groupBy(linked, (row) =>
        JSON.stringify(Object.keys(link).map((column) => plain(cell(row, column)))),
      ).values(),
    ]
    return table.columns.flatMap((column): Condition[] => {
      const { name } = column
      if (name in link || name.includes('.') || samples.length === 0 || isStep(cell(allTerms(rule), name)))
        return []
      const isMixed = families.some((rows) => distinctCount(rows.map((row) => cell(row, name))) > 1)
      const question = { evidence, table, column, samples }
      const shared = (isMixed ? sharedValue(question, named) : undefined) ?? sharedProgress(question, named)
      if (!shared) return []
      const comment = `The linked rows were always alike in ${name}, as other rows are not, so the app may move only such ones.`
      const title = `${table.name}_with_other_${name}`
      return [{ table, link, columns: { [name]: otherThan(name, shared) }, count: 0, title, comment }]
    })
  })
}

/** A row is added only where there is none. An older one with another constant, such as a muted subscription, may count. */
function noneThatDiffers(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const { table } = named
  const terms = Object.entries(allTerms(rule))
  const isReference = ([name, term]: [string, unknown]): boolean =>
    isJsonObject(term) && references(evidence, table).includes(name)
  const ties = terms.filter(isReference)
  const isPlain = ties.every(([, term]) => isJsonObject(term) && ('same_as' in term || term.is === 'actor'))
  const isOnlyRule = evidence.named.filter((one) => one.table === table).length === 1
  if (
    ties.length < 2 ||
    !isPlain ||
    !isOnlyRule ||
    !isUnique(
      evidence,
      table,
      ties.map(([name]) => name),
    )
  )
    return []
  return terms
    .filter(([name, term]) => typeof term === 'string' && !(name in linkOf(rule)))
    .map(([name, term]) => ({
      table,
      link: Object.fromEntries(ties),
      columns: { [name]: otherThan(name, term) },
      count: 0,
      title: `${table.name}_with_other_${name}`,
      comment: `No recorded save found such a row with another ${name}, for which the app may add none.`,
    }))
}

/** The children of a deleted row must all go or be marked, whatever they hold. */
function wouldBeOrphans(
  { named: all, schema }: KindEvidence,
  { table }: Named,
  link: Readonly<Record<string, unknown>>,
): boolean {
  const gone = all.filter(({ change }) => change === 'removed')
  return gone.some(
    (one) =>
      Object.keys(link).some((column) => schema.targetOf(table, column) === one.table) ||
      one.table.key.some((key, _, { length }) => {
        const own = JSON.stringify({ same_as: `${one.name}.${key}` })
        return length === 1 && Object.values(link).some((term) => JSON.stringify(term) === own)
      }),
  )
}

/** What every linked row held: the actor, a cell of the record, or a constant in a state or in a column that it overwrites. */
function sharedValue(question: Question, named: Named): unknown {
  const { evidence, table, column, samples } = question
  const isOverwritten = named.change === 'changed' && isMoved(named, column.name)
  const refers = evidence.schema.refers(table, column)
  const source =
    (refers ? evidence.actorIn(table, column, samples) : undefined) ??
    evidence.rows.find(
      (one) =>
        one.named === evidence.named[0] &&
        (refers
          ? one.kind === 'same_as' && isSameSpace(question, one.space)
          : one.kind === 'before' && isOverwritten && alike(one.name, column.name)) &&
        (refers || distinctCount(valuesIn(question)) > 1) &&
        fitsAll(one, question),
    )
  if (source) return source.spelled
  return !refers && (isOverwritten || soundsLikeState(column.name))
    ? steadyState(question, named, column)
    : undefined
}

/** A row in a state that no recorded one had, as a finished task, may be spared. */
function sharedProgress(question: Question, named: Named): unknown {
  const { evidence, table, column } = question
  const isTaken = named.change === 'removed' || isMoved(named, column.name)
  const isStatus =
    soundsLikeState(column.name) &&
    !evidence.schema.refers(table, column) &&
    isState(evidence.schema.valuesOf(table, column.name))
  return isTaken && isStatus ? steadyState(question, named, column, Infinity) : undefined
}

function isSameSpace({ evidence, table, column }: Question, space: unknown): boolean {
  return space !== undefined && space === evidence.schema.spaceOf(table, column.name)
}

/** A row that has its new value already is no reason for doubt. */
function steadyState(question: Question, named: Named, { name }: Column, mostStates = 1): unknown {
  const found = distinct(valuesIn(question), plain)
  const set = distinct(
    named.rows.flat().map(({ after }) => cell(after, name)),
    plain,
  )
  const known = [...found, ...(named.change === 'changed' && set.length === 1 ? set : [])]
  const isWider = question.evidence.saves[0]
    ?.before(named.table.name)
    .some((row) => known.every((one) => plain(one) !== plain(cell(row, name))))
  return found.length <= mostStates && isWider && known.every(isSpellable) ? anyOf(known) : undefined
}
