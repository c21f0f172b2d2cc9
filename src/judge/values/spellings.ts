// Ids, amounts and lists, which a request and a column often spell differently. Undefined means that it is none.
import type { Transform } from '../../contract/expression.js'
import { formatDecimal, parseDecimal } from '../../model/decimal.js'
import { withDashes } from '../../model/uuid.js'
import { isBytes, textOf, type Value } from '../../model/value.js'

const AMOUNT = /^([+-]?)([^\d+.,-]{0,8})(-?)(\d[\d.,'’\s]{0,60}?)([^\d.,]{0,8})$/
const GROUPED = /^\d{1,3}([.,'’\s])(\d{2,3}\1)*\d{3}$/

export function uuidAs(value: NonNullable<Value>, form: 'text' | 'hex' | 'bytes'): Value | undefined {
  const hex = isBytes(value) ? value.hex : textOf(value).toLowerCase().replaceAll('-', '')
  if (!/^[\da-f]{32}$/.test(hex)) return undefined
  if (form === 'text') return withDashes(hex)
  return form === 'hex' ? hex : { hex }
}

export function fromBase64(text: string): string | undefined {
  const decoded = Buffer.from(text, 'base64').toString()
  const bare = text.replace(/=+$/, '').replaceAll('+', '-').replaceAll('/', '_')
  return Buffer.from(decoded).toString('base64url') === bare ? decoded : undefined
}

/** The currency or the unit beside an amount. */
export function symbolOf(text: string): string | undefined {
  const [whole, , before = '', , , after = ''] = AMOUNT.exec(text.trim()) ?? []
  return whole === undefined ? undefined : (before + after).trim()
}

/** Another symbol is another currency, which the number alone would not show. */
export function amountOf(
  text: string,
  { mark, symbol }: Extract<Transform, { name: 'amount' }>,
): Value | undefined {
  const [, sign = '', , minus = '', digits] = AMOUNT.exec(text.trim()) ?? []
  if (digits === undefined || ![symbol, ''].includes(symbolOf(text) ?? '')) return undefined
  const [whole = '', fraction = '0', more] = digits.trim().split(mark)
  if (more !== undefined || !(/^\d+$/.test(whole) || GROUPED.test(whole))) return undefined
  const number = parseDecimal(`${sign}${minus}${whole.replace(/\D/g, '')}.${fraction}`)
  return number && { num: formatDecimal(number) }
}

/** As PostgreSQL prints an array. */
export function arrayText(items: readonly Value[]): string {
  const spelled = items.map((item) => {
    if (item === null) return 'NULL'
    const text = typeof item === 'boolean' ? String(item).slice(0, 1) : textOf(item)
    return /^$|^null$|[{}",\\ \t\n\r\v\f]/i.test(text) ? `"${text.replace(/["\\]/g, '\\$&')}"` : text
  })
  return `{${spelled.join(',')}}`
}
