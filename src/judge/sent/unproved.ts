// A check may cover requests that no recording showed, where its rules follow from a convention. It confirms such a
// write if all of it holds. It never refutes one, since the app may rightly treat that field in a way of its own.
import type { Selector } from '../../contract/expression.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, sameValue } from '../../model/value.js'
import type { WriteContext } from '../write-context.js'
import type { Write } from '../write.js'
import { otherDays } from './other-days.js'
import { cutCopies, unrecordedFeatures } from './unrecorded-texts.js'

function isSent({ params, unsent }: Write, name: string): boolean {
  return cell(params, name) !== undefined && !unsent?.includes(name)
}

/** How the write differs from every recording. */
export function departures(context: WriteContext): Reason[] {
  const { write, named, effectsHeld } = context
  const { sent = [], unsent = [], moved = [], unmoved = [] } = write.contract.accounts.unproved ?? {}
  const reason = (name: string, did: string): Reason =>
    because(
      'pin-differs',
      `no recorded save ${did} ${name}, and this one did not go as the check assumes. Record such a save too`,
      name,
    )
  const hasMoved = (name: string): boolean => {
    const [rule = '', column = ''] = name.split(/\.(.*)/s)
    const rows = named.get(rule)?.rows ?? []
    return rows.some(({ before, after }) => !sameValue(cell(before, column), cell(after, column)))
  }
  return [
    ...moved.filter(hasMoved).map((name) => reason(name, 'changed')),
    // A column that should have moved, and did not, fails its effect.
    ...unmoved.filter((name) => effectsHeld && !hasMoved(name)).map((name) => reason(name, 'kept')),
    ...sent.filter((name) => isSent(write, name)).map((name) => reason(name, 'sent')),
    ...unsent.filter((name) => !isSent(write, name)).map((name) => reason(name, 'left out')),
    ...cutCopies(context),
    ...otherDays(context),
    ...unrecordedFeatures(context, true),
  ]
}

/** A column whose field no recording sent, and this write neither, is like any that the check does not name. */
export function withoutIdleTerms(columns: Selector, write: Write): Selector {
  const idle = write.contract.accounts.unproved?.sent.filter((name) => !isSent(write, name)) ?? []
  if (idle.length === 0) return columns
  return Object.fromEntries(
    Object.entries(columns).filter(
      ([, term]) => !(term.is === 'param' && term.ifSent && idle.includes(term.name)),
    ),
  )
}
