// A reference or a second address that was always empty, or never, may decide whom a write concerns. Its name is the only sign.
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isBlank } from './indexed-save.js'
import { alike, soundsLikeAssignee, soundsLikeStandIn } from './names.js'
import { references } from './relatives.js'
import { type Nearby, ownRows, parentsOf, plainColumns } from './surroundings.js'
import { among, anyOther, conditions, type Seen, type Test } from './unmet-states.js'
import { writtenRows } from './written-rows.js'

export function unmetReferences(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const spelled = JSON.stringify(rules.map(({ keys }) => keys))
  return writtenRows(evidence, rules)
    .filter(({ named }) => named.single || named.isEffect)
    .flatMap(({ named, rule, terms, sent }) => {
      const isActors = JSON.stringify(rule.keys.link ?? '').includes('"actor"')
      const own = named.change === 'changed' && !isActors ? ownRows(named) : undefined
      const parents = named.isEffect ? parentsOf(evidence, named) : []
      const holders = parents.filter(({ reference, isHolder }) => isHolder || sent.has(reference))
      return [
        ...[...(own ? [own] : []), ...holders].flatMap((rows) => unassigned(evidence, rows)),
        ...(own && JSON.stringify(terms).includes('"times"') ? underAnother(evidence, own) : []),
        ...(named.change === 'added' ? parents : []).flatMap((rows) => standIns(evidence, rows, spelled)),
      ]
    })
}

function ifFilled(seen: Seen): Test | undefined {
  return seen.met.every(isBlank) && !seen.unmet.every(isBlank) ? anyOther(seen) : undefined
}

/** Work that nobody has may go to whoever acts on it first. */
function unassigned(evidence: KindEvidence, rows: Nearby): Condition[] {
  const columns = references(evidence, rows.table).filter(
    (column) =>
      soundsLikeAssignee(column) &&
      !evidence.named.some((one) => one.table === rows.table && isMoved(one, column)),
  )
  const testOf = ({ column, met, unmet }: Seen): Test | undefined =>
    met.some(isBlank) ? undefined : among(column, unmet.filter(isBlank))
  return conditions(evidence, rows, testOf, columns)
}

/** An amount that goes to a subtask or a subaccount may go to its parent too, or in its place. */
function underAnother(evidence: KindEvidence, rows: Nearby): Condition[] {
  const columns = references(evidence, rows.table, rows.table).filter((column) => /parent/i.test(column))
  return conditions(evidence, rows, ifFilled, columns)
}

/** A delegate may take an approver's place, and a `billing_email` that of the `email` which a rule copies. */
function standIns(evidence: KindEvidence, rows: Nearby, rules: string): Condition[] {
  const { table } = rows
  const plainOnes = plainColumns(evidence, table)
  const copied = plainOnes.filter(
    (column) =>
      /(email|phone|address)$/i.test(column) && rules.includes(`"lookup":"${table.name}.${column}"`),
  )
  const columns = [
    ...references(evidence, table, table).filter(soundsLikeStandIn),
    ...plainOnes.filter((column) => copied.some((one) => one !== column && alike(one, column))),
  ]
  return conditions(evidence, rows, ifFilled, columns)
}
