// An app sends no notice to people who have opted out, nor about what they did themselves. If every recorded save sent
// one, the check covers only writes whose addressee is neither.
import { latest } from '../../judge/ledger.js'
import { containsText } from '../../judge/values/text-tests.js'
import { distinct } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { spellLiteral } from './explanation.js'
import { type IndexedSave, plain } from './indexed-save.js'
import { soundsLikeConsent, soundsLikeNotices } from './names.js'
import { isState } from './regularities.js'
import { references } from './relatives.js'
import { hasPlainKey, type Nearby, plainColumns } from './surroundings.js'
import { otherSides } from './unmet-states.js'
import type { Named } from './value-origin.js'

export function willingAddressees(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const notices = evidence.named.filter(
    ({ change, isEffect, table }) => change === 'added' && !isEffect && soundsLikeNotices(table.name),
  )
  if (notices.length === 0) return []
  // A check that has no other use for the actor must not need one.
  const knowsActor = JSON.stringify(rules).includes('"is":"actor"')
  const ofRecord = namedByRecord(evidence).flatMap((rows) => [
    ...otherSides(evidence, rows, soundsLikeConsent),
    ...(knowsActor && notices.some((notice) => isSentToOthers(evidence, notice, rows))
      ? [notTheActor(rows)]
      : []),
  ])
  const sparesActor = ({ name }: Named): boolean =>
    rules.some(({ keys }) => keys.name === name && JSON.stringify(keys).includes('"except"'))
  return [
    ...ofRecord,
    ...notices.flatMap((notice) => fixedAudience(evidence, notice, knowsActor && !sparesActor(notice))),
  ]
}

/** Notices that always went to the same users may go to all who have some role, and may skip one who acts. */
function fixedAudience(
  evidence: KindEvidence,
  { table, rows, sentColumns }: Named,
  doubtsActor: boolean,
): Condition[] {
  const users = evidence.actors[0]?.space
  if (!users || !hasPlainKey(users)) return []
  const key = users.key.join()
  const all = evidence.saves[0]!.before(users.name)
  const textOf = (some: readonly Row[], column: string): string[] =>
    some.map((row) => plain(cell(row, column))).sort()
  return references(evidence, table, users)
    .filter((column) => !sentColumns.has(column))
    .flatMap((column): Condition[] => {
      const [ids = [], other] = distinct(rows.map((own) => textOf(own.map(latest), column)))
      const members = all.filter((row) => ids.includes(plain(cell(row, key))))
      if (other || members.length === 0 || evidence.saves.some(({ actor = '' }) => ids.includes(actor)))
        return []
      const roles = plainColumns(evidence, users).flatMap((role): Condition[] => {
        const value = cell(members[0], role)
        const holders = all.filter((row) => sameValue(cell(row, role), value))
        const isRole =
          isState(all.map((row) => cell(row, role))) && textOf(holders, key).join() === ids.join()
        const comment = `Just the users with this ${role} got a row of ${table.name}.`
        const link = { [role]: spellLiteral(value) }
        return isRole ? [{ table: users, link, count: { max: ids.length }, comment }] : []
      })
      return doubtsActor ? [...roles, notTheActor({ table: users, link: { [key]: { one_of: ids } } })] : roles
    })
}

/** The older rows that the record or its parents refer to. */
function namedByRecord({ rows, named: [record], saves }: KindEvidence): Nearby[] {
  const found = rows.flatMap(({ named, kind, space: table, spelled, at }): Nearby[] => {
    if (!named?.single || named !== record || kind === 'before' || !table || !hasPlainKey(table)) return []
    const met = saves.map((save) => save.find(table, at({ save, row: {} })[0]))
    return met.every((row) => row !== undefined)
      ? [{ table, link: { [table.key.join()]: spelled }, met }]
      : []
  })
  return distinct(found, ({ table, link }) => JSON.stringify([table.name, link]))
}

/** Whether each save's notice names that user, who never was the actor. */
function isSentToOthers(evidence: KindEvidence, notice: Named, { table, met }: Nearby): boolean {
  if (table !== evidence.actors[0]?.space) return false
  return evidence.saves.every((save) => {
    const user = met[save.index]!
    return (
      plain(cell(user, table.key.join())) !== save.actor && namesUser(evidence, notice, save, table, user)
    )
  })
}

/** By a reference, or in a text by id or address. */
function namesUser(
  evidence: KindEvidence,
  notice: Named,
  save: IndexedSave,
  users: Table,
  user: Row,
): boolean {
  const id = plain(cell(user, users.key.join()))
  const names = [
    id,
    ...Object.values(user)
      .map(plain)
      .filter((text) => text.includes('@')),
  ]
  const own = references(evidence, notice.table, users)
  return (notice.rows[save.index] ?? []).some(({ after = {} }) =>
    Object.entries(after).some(([column, value]) =>
      own.includes(column)
        ? plain(value) === id
        : /[a-z]/i.test(plain(value)) && names.some((name) => containsText(plain(value), name)),
    ),
  )
}

function notTheActor({ table, link }: Pick<Nearby, 'table' | 'link'>): Condition {
  return {
    table,
    link,
    columns: { [table.key.join()]: { is: 'actor' } },
    count: 0,
    title: 'actor_as_addressee',
    comment: 'No recorded save sent a notice to its own actor, which the app may skip.',
  }
}
