// By its values, a stamp of activity cannot be told from a `deleted_at` or a `password_changed_at`. So each word of the
// column's name must be a harmless one, and a clock with any other word needs the usual evidence.
import type { Contract } from '../../contract/contract.js'
import { cell } from '../../model/value.js'
import { wordsOf } from '../rules/names.js'
import type { EpisodeMove } from './episode.js'
import { columnsOf } from './named-columns.js'
import type { Users } from './proposal-format.js'

const TIME = /^(at|on|time|date|datetime|timestamp|ts|unix|utc|gmt)$/
const ACTIVITY =
  'seen|active|activity|access(ed)?|visit(ed)?|used?|request|online|ping|heartbeat|log(ged)?in|sign(ed)?in'
/** Without "last", it may be an event that happens once, as a voucher's `used_at` is. */
const LAST_ACTIVITY = new RegExp(`^(last|latest)(${ACTIVITY})$`)
/** On any other row of the actor's, this would say that the wrong record was saved. */
const ACCOUNT_TOUCHED = /^(last)?(activity|heartbeat|touched|updated?|modified|write)$/

/** Whether nothing moved in the row but clocks that say when it was last in use. */
export function isRoutineStamp(
  { table, change, target, columns, shapes }: EpisodeMove,
  users: Users | null,
  contracts: readonly Contract[],
): boolean {
  const meant = contracts
    .flatMap(({ effects }) => effects)
    .filter(({ place }) => 'table' in place && place.table === table)
    .flatMap(columnsOf)
  const isRoutine = (column: string): boolean => {
    const words = wordsOf(column).filter(
      (word, at) => !TIME.test(word) && !(at === 0 && wordsOf(table).includes(word)),
    )
    return (
      LAST_ACTIVITY.test(words.join('')) || (table === users?.table && ACCOUNT_TOUCHED.test(words.join('')))
    )
  }
  return (
    change === 'changed' &&
    !target &&
    columns.every(
      (column) => cell(shapes, column) === 'clock' && !meant.includes(column) && isRoutine(column),
    )
  )
}
