// Counters that an app resets by the date.
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { isStep } from './earlier-states.js'
import { readingsOf } from './explanation.js'
import { ownRows, plainColumns } from './surroundings.js'
import { forEach, writtenRows } from './written-rows.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { daysAway, originOf, presentPeriods } from './today.js'

/** A count for the day, or of days in a row, starts again unless its row's date is as near as it always was. */
export function unbrokenRuns(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules).flatMap(({ named, terms, isMany, savedBy }) => {
    const own = isMany ? undefined : ownRows(named)
    const isRun = ([column, term]: [string, unknown]): boolean =>
      /streak|consecutive|today|daily|month|week/i.test(column) && readingsOf(term).some(isStep)
    if (!own || !Object.entries(terms).some(isRun)) return []
    const conditions = plainColumns(evidence, own.table).flatMap((column): Condition[] => {
      const sightings = own.met.map((row, at) => ({
        text: plain(cell(row, column)),
        when: savedBy[at]!.database.period,
      }))
      const today = [...daysAway(sightings), ...presentPeriods(column, sightings)].find(
        ({ plusDays = 0 }) => plusDays === 0 || plusDays === -1,
      )
      const comment = `A count was stepped only where ${column} lay this near, and may else start again.`
      return today
        ? [
            {
              table: own.table,
              link: own.link,
              columns: { [column]: originOf(today).spelled },
              count: 1,
              comment,
            },
          ]
        : []
    })
    return forEach(named, conditions)
  })
}
