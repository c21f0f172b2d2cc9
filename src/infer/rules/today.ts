// Recordings are mostly made on one day, so its date looks like fixed text, as in the number `INV-20270131-7`.
import { todayAs } from '../../judge/values/time.js'
import type { ValueOrigin } from './value-origin.js'

/** The longest first. */
const FORMATS =
  'YYYY-MM-DD YYYY/MM/DD YYYYMMDD DD/MM/YYYY MM/DD/YYYY DD.MM.YYYY YYMMDD YYYY-MM YYYY/MM YYYYMM YYYY'

export const TODAYS: readonly ValueOrigin[] = FORMATS.split(' ').map((format) => ({
  spelled: { today: format },
  kind: 'lookup',
  name: 'today',
  at: ({ save }) => todayAs(format, save.database.period).slice(0, 1),
}))
