import { clockOf } from '../../judge/values/time.js'
import type { Column } from '../../model/schema.js'
import type { Value } from '../../model/value.js'
import type { RulePlan } from './added-rows.js'
import { chosenRows } from './chosen-rows.js'
import type { Condition } from './condition.js'
import type { KindEvidence, Group } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { steadySet } from './steady-values.js'
import { spellClock } from './explain-motion.js'
import {
  type Explanation,
  fromSource,
  fromValues,
  isSpellable,
  optional,
  spellLiteral,
} from './explanation.js'
import { isUnique } from './identify.js'
import { type Link, linksTo, STRENGTH, selectedBefore } from './links.js'
import { bySave, distinctCount, isBlank, plain, storedIn } from './indexed-save.js'

const LONG_AGO = Date.UTC(2000, 0, 1)

interface Upsert {
  readonly plans: readonly [added: RulePlan, changed: RulePlan]
  readonly link: Link
  /** How many rows each save added or changed. */
  readonly total: number
}

/**
 * Rows that are added where there was none and changed where there was one, so that only their sum is
 * steady. One row for each of the other users is of this kind even if the recordings show only one half.
 */
export function planUpsert(evidence: KindEvidence, { table, change }: Group): Upsert | undefined {
  const [added, changed] = (['added', 'changed'] as const).map(
    (kind): Group =>
      evidence.groups().find((group) => group.table === table && group.change === kind) ?? {
        table,
        change: kind,
        samples: [],
      },
  )
  if (!added || !changed || change === 'removed') return undefined
  const both: Group = { table, change: 'changed', samples: [...added.samples, ...changed.samples] }
  const own = bySave(evidence.saves, both.samples)
  const total = own[0]?.length ?? 0
  if (own.some((rows) => rows.length !== total)) return undefined
  const [oncePer, set] = setOf(evidence, both) ?? []
  const isForOthers = typeof set?.spelled === 'object' && 'except' in set.spelled
  // A save that closes one row and adds the next does both, so neither may stand in for the other.
  const additions = bySave(evidence.saves, added.samples).map(({ length }) => length)
  const areAlternatives =
    new Set(additions).size > 1 &&
    (oncePer !== undefined || additions.every((count) => count === 0 || count === total))
  if (!areAlternatives && !isForOthers) return undefined
  const link = sharedLink(evidence, both)
  if (!link || !(areAlternatives || isUnique(evidence, table, [...link.terms.keys(), oncePer ?? ''])))
    return undefined

  const member: [string, Explanation][] = oncePer !== undefined && set ? [[oncePer, set]] : []
  const bound = [...link.terms.keys(), ...member.map(([column]) => column)]
  const moves = explainColumns(evidence, changed)
  const fresh =
    added.samples.length > 0
      ? explainColumns(evidence, added, { bound })
      : guessNewRow(evidence, changed, bound, moves)
  const stamp = [...fresh].filter(
    ([name, { kind }]) => kind === 'clock' && changed.samples.length === 0 && /updat|modif|chang/i.test(name),
  )
  // A row that is used again may be set to whatever a new one would hold.
  const reset = [...fresh]
    .filter(([, { kind }]) => kind !== 'any')
    .map(([name, one]) => [name, optional(one)] as const)
  const again = new Map([...(isForOthers ? reset : []), ...stamp, ...moves])
  const explained = new Map([...member, ...fresh])
  const count = oncePer === undefined ? total : { exactly: total, once_per: oncePer }
  const plans: [RulePlan, RulePlan] = [
    {
      group: added,
      terms: link.terms,
      explained,
      columns: spelledColumns(explained),
      count,
      evidence: 'added where there is none',
    },
    {
      group: changed,
      terms: new Map([...link.terms, ...member]),
      explained: again,
      columns: spelledColumns(again),
      count: undefined,
      present: moves.size + stamp.length > 0,
      suffix: 'again',
      evidence: 'changed where there is one',
    },
  ]
  return { plans, link, total }
}

/** A shared count does not say which linked row must change, nor that several new rows have no older ones. */
export function upsertGuards(
  evidence: KindEvidence,
  { plans: [added, changed], total }: Upsert,
  [addedName = '', changedName = '']: readonly string[],
): Condition[] {
  const { table } = changed.group
  const link = spelledColumns(changed.terms)
  const selected = selectedBefore(evidence, table, changed.terms)
  const guards = chosenRows(evidence, changedName, changed, total)
  if (selected.some(({ length }) => length > total)) return guards
  if (!isUnique(evidence, table, [...changed.terms.keys()])) {
    const comment = 'The link never selected a row that stood still, and elsewhere it may.'
    guards.push({ table, link, count: { max: total }, comment })
  }
  // The judge can tell an added row's older twin only if it is the one row, or by `once_per`.
  if (typeof added.count === 'number' && total > 1)
    guards.push({
      table,
      link,
      count: 0,
      each: addedName,
      comment: 'Rows were added only where there was none.',
    })
  return guards
}

function setOf(evidence: KindEvidence, { table, samples }: Group): [string, Explanation] | undefined {
  const own = bySave(evidence.saves, samples)
  const sets = table.columns.flatMap((column): [string, Explanation][] => {
    const tellsApart = own.every(
      (rows) => distinctCount(rows.map((sample) => storedIn(sample, column.name))) === rows.length,
    )
    const question = { evidence, table, column, samples }
    const set = tellsApart && evidence.schema.refers(table, column) ? steadySet(question) : undefined
    return set ? [[column.name, set]] : []
  })
  return sets[0]
}

/** The narrowest link that selects them all, through a row that is older than the write. */
function sharedLink(evidence: KindEvidence, both: Group): Link | undefined {
  const isNewKey = ({ source }: Link): boolean =>
    source.named?.change === 'added' && source.space === source.named.table
  const links = linksTo(evidence, both).filter(
    (link) =>
      link.strength >= STRENGTH.sentValue && link.samples.length === both.samples.length && !isNewKey(link),
  )
  const selected = (link: Link): number => selectedBefore(evidence, both.table, link.terms).flat().length
  return links.sort((a, b) => selected(a) - selected(b))[0]
}

/** What a new row would hold, going by the older ones. A wrong guess can only make the rule stricter. */
function guessNewRow(
  evidence: KindEvidence,
  changed: Group,
  bound: readonly string[],
  moves: Explanations,
): Explanations {
  const { table } = changed
  const held = explainColumns(evidence, { ...changed, change: 'added' }, { bound })
  const guesses = table.columns.flatMap((column): [string, Explanation][] => {
    const known = held.get(column.name)
    if (!known) return []
    const values = evidence.schema.valuesOf(table, column.name)
    const guess =
      moves.get(column.name)?.kind === 'clock'
        ? known
        : (guessColumn(evidence, changed, column, values) ??
          (known.kind === 'copy' ? known : commonest(column, values)))
    return guess ? [[column.name, guess]] : []
  })
  return new Map(guesses)
}

function guessColumn(
  evidence: KindEvidence,
  { table }: Group,
  column: Column,
  values: readonly (Value | undefined)[],
): Explanation | undefined {
  const { schema, saves } = evidence
  const set = values.filter((value) => !isBlank(value))
  if (set.length === 0) return undefined
  if (!schema.refers(table, column)) {
    const past = {
      openedAt: LONG_AGO,
      closedAt: Math.max(...saves.map((save) => save.database.period.closedAt)),
    }
    const clock = set.every((value) => clockOf(value, past)) ? clockOf(set[0], past) : undefined
    return clock && { spelled: spellClock(clock), kind: 'clock', holds: () => true }
  }
  const target = schema.targetOf(table, column.name)
  const newRow = evidence.rows.find(
    ({ kind, named, space }) =>
      kind === 'same_as' &&
      named?.change === 'added' &&
      named.single &&
      space === target &&
      named.table === target,
  )
  const blanks = values.filter(isBlank).slice(0, 1).map(spellLiteral)
  if (newRow)
    return {
      ...fromSource(newRow, column, 'copy'),
      spelled: blanks.length > 0 ? { one_of: [...blanks, newRow.spelled] } : newRow.spelled,
    }
  const [actor] = evidence.actors
  const users = actor?.space
  const holdsUsers =
    users &&
    (target ?? users) === users &&
    set.every((value) => saves.some((save) => save.find(users, value)))
  return actor && holdsUsers ? fromSource(actor, column, 'actor') : undefined
}

function commonest(column: Column, values: readonly (Value | undefined)[]): Explanation | undefined {
  const times = new Map<string, number>()
  for (const value of values) times.set(plain(value), (times.get(plain(value)) ?? 0) + 1)
  const value = values.find((one) => (times.get(plain(one)) ?? 0) * 2 > values.length)
  return isSpellable(value) ? fromValues([value], column) : undefined
}
