// The date of a write, as apps spell it: `2027-01-31`, `202701`, `2027-W04`.
import { ANY_OFFSET, type Interval, zoneOffset } from './time.js'

const DAY_MS = 864e5
const TOKEN = /\[([^\]]*)\]|YYYY|GGGG|YY|M{1,4}|dddd?|DD?|HH?|WW?|Q/g
const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
)
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

export interface Today {
  readonly format: string
  readonly zone?: string
  readonly plusDays?: number
}

/** There are two if the date turned within the window. The later comes first. */
export function todayAs({ format, zone = 'UTC', plusDays = 0 }: Today, window: Interval): string[] {
  const texts = [window.closedAt, window.openedAt].flatMap((at) =>
    (zone === 'any' ? ANY_OFFSET : [zoneOffset(zone, at)]).map((offset) =>
      spellDate(format, new Date(at + offset + plusDays * DAY_MS)),
    ),
  )
  return [...new Set(texts)]
}

function spellDate(format: string, date: Date): string {
  const { year, week } = isoWeek(date)
  const numbers: Record<string, number> = {
    Y: date.getUTCFullYear(),
    G: year,
    Q: Math.floor(date.getUTCMonth() / 3) + 1,
    M: date.getUTCMonth() + 1,
    W: week,
    D: date.getUTCDate(),
    H: date.getUTCHours(),
  }
  return format.replace(TOKEN, (token, text?: string) => {
    if (text !== undefined) return text
    if (isName(token)) {
      const name = token[0] === 'M' ? MONTHS[date.getUTCMonth()]! : WEEKDAYS[date.getUTCDay()]!
      return token.length === 3 ? name.slice(0, 3) : name
    }
    return String(numbers[token[0]!])
      .padStart(token.length, '0')
      .slice(token === 'YY' ? -2 : 0)
  })
}

function isName(token: string): boolean {
  return /^(MMM|ddd)/.test(token)
}

/** The source of a regular expression that every date in this format fits. */
export function datePattern(format: string): string {
  return format
    .replace(/[.+]/g, '\\$&')
    .replace(
      TOKEN,
      (token, text?: string) =>
        text ?? (isName(token) ? '[A-Z][a-z]{2,8}' : `\\d{${token.length},${Math.max(2, token.length)}}`),
    )
}

/** An ISO week belongs to the year of its Thursday. */
export function isoWeek(date: Date): { year: number; week: number } {
  const thursday = new Date(date.getTime() + (4 - (date.getUTCDay() || 7)) * DAY_MS)
  const year = thursday.getUTCFullYear()
  return { year, week: Math.floor((thursday.getTime() - Date.UTC(year, 0, 1)) / DAY_MS / 7) + 1 }
}
