// PostgreSQL's `money`, which readback's sessions print as `-$1,200.10`.
import { type Decimal, parseDecimal, sameDecimal } from '../../model/decimal.js'

const AMOUNT = /^(?:([+-]?)\$?|\$([+-]))(\d{1,3}(?:,\d{3})+|\d*)(\.\d*)?$/

/** Undefined where a spelling cannot be read, as `19,50` cannot without the locale of the app's session. */
export function sameMoney(stored: string, sent: string): boolean | undefined {
  const amount = amountOf(sent)
  if (amount && sameDecimal(amountOf(stored), amount)) return true
  // The server rounds a third decimal place, and in some locales the point before three digits marks thousands.
  return !amount || /\.\d{3}/.test(sent) ? undefined : false
}

function amountOf(text: string): Decimal | undefined {
  const signed = text.trim().replace(/^\((.*)\)$/, '-$1')
  const [, before = '', after = '', whole = '', fraction = ''] = AMOUNT.exec(signed) ?? []
  return parseDecimal(`${before}${after}${whole.replaceAll(',', '')}${fraction}`)
}
