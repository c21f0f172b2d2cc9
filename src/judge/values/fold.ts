import type { Fold } from '../../contract/expression.js'
import { formatDecimal, parseDecimal } from '../../model/decimal.js'
import { parseDate } from './time.js'

const GROUPED = /^[+-]?\d{1,3}(,\d{3})+(\.\d+)?$/

/** Text that is equal for two values of that kind, or undefined for one that is not of the kind. */
export function folded(text: string, fold: Fold, dateOrder?: 'mdy' | 'dmy'): string | undefined {
  switch (fold) {
    case 'text':
      return text.normalize('NFC').trim().replace(/\s+/g, ' ').toLowerCase()
    case 'code':
      return text.replace(/[\s./-]/g, '').toLowerCase()
    case 'email':
      return text.trim().toLowerCase()
    case 'phone':
      return text.replace(/\D/g, '') || undefined
    case 'number':
      return amount(text.trim())
    case 'currency':
      return amount(text.replace(/[\p{Sc}\s]/gu, ''))
    case 'date': {
      const time = parseDate(text, dateOrder)
      return time && new Date(time.wall).toISOString().slice(0, 10)
    }
  }
}

function amount(text: string): string | undefined {
  const decimal = parseDecimal(GROUPED.test(text) ? text.replaceAll(',', '') : text)
  return decimal && formatDecimal(decimal)
}

/** `$5` is not `€5`, though either is `5`. */
export function currenciesConflict(a: string, b: string): boolean {
  const [first, second] = [a, b].map((text) => /\p{Sc}/u.exec(text)?.[0])
  return first !== undefined && second !== undefined && first !== second
}
