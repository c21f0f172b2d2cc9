// Recordings are mostly made on one day, and at an hour when the app's date is that of UTC. A check must not refute a
// write only because it came at another time.
import { type Expression, within } from '../../contract/expression.js'
import { rulesOf, selectorsOf } from '../../contract/inputs.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, textOf } from '../../model/value.js'
import { type Today, todayAs } from '../values/calendar.js'
import { containsText } from '../values/text-tests.js'
import type { Interval } from '../values/time.js'
import type { WriteContext } from '../write-context.js'

export function otherDays({ contract, tables, scope: { window } }: WriteContext): Reason[] {
  return rulesOf(contract).flatMap((rule) => {
    const holder = 'place' in rule ? rule.place : rule
    const table = 'table' in holder ? holder.table : undefined
    return selectorsOf(rule).flatMap((selector) =>
      Object.entries(selector).flatMap(([column, term]): Reason[] => {
        const place = `${table ?? rule.name}.${column}`
        if (within(term).some((part) => isOutdated(part, window))) {
          const text = `the recordings do not show how ${place} follows the date. Record a save today too`
          return [because('pin-differs', text, place)]
        }
        const dates = within(term).flatMap((part) => datesElsewhere(part, window))
        const isHeld =
          dates.length > 0 &&
          tables.entries.some(
            ({ change }) =>
              change.table === table &&
              dates.some((date) => containsText(textOf(cell(change.after, column) ?? ''), date)),
          )
        const text = `${place} holds the date of another zone than UTC. If that is the app's, name it under "zone"`
        return isHeld ? [because('pin-differs', text, place)] : []
      }),
    )
  })
}

/** A constant and the calendar agreed when the saves were recorded, and no longer do. */
function isOutdated(term: Expression, window: Interval): boolean {
  const [first, ...rivals] = term.is === 'agree' ? term.parts : []
  if (first?.is !== 'literal' && first?.is !== 'template') return false
  const fixed = within(first).flatMap((part) => (part.is === 'literal' ? textOf(part.value ?? '') : []))
  const isFixed = (date: string): boolean => fixed.some((text) => containsText(text, date))
  return (
    !within(first).some(({ is }) => is === 'today') &&
    rivals.flatMap(within).some((one) => one.is === 'today' && !todayAs(one, window).some(isFixed))
  )
}

/** What the term would be in the other zones, or on the other side of a midnight within the window. */
function datesElsewhere(term: Expression, window: Interval): string[] {
  const today: Today | undefined =
    term.is === 'clock' && term.unit === 'day'
      ? { format: 'YYYY-MM-DD', zone: term.zone, plusDays: (term.plusS ?? 0) / 86_400 }
      : term.is === 'today'
        ? term
        : undefined
  if (today?.zone !== 'UTC') return []
  const [own, turned] = todayAs(today, window)
  return todayAs({ ...today, zone: 'any' }, window).filter((date) => turned !== undefined || date !== own)
}
