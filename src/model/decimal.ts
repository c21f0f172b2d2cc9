/** `digits` × 10^`exponent`, with no trailing zero in `digits`, so that equal numbers look alike. */
export interface Decimal {
  readonly digits: bigint
  readonly exponent: number
}

const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?$/i
const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/

/** Whether text is a number as a program prints it. `007` and `1e3` are codes, not numbers. */
export function isPlainNumber(text: string): boolean {
  return PLAIN_NUMBER.test(text)
}

export function parseDecimal(text: string): Decimal | undefined {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? []
  if (whole + fraction === '') return undefined
  return normalised(`${sign}${whole}${fraction}`, Number(exponent) - fraction.length)
}

function normalised(digits: string, exponent: number): Decimal {
  let end = digits.length
  while (digits[end - 1] === '0') end--
  const kept = digits.slice(0, end)
  if (!/\d/.test(kept)) return { digits: 0n, exponent: 0 }
  return { digits: BigInt(kept), exponent: exponent + digits.length - end }
}

export function sameDecimal(a: Decimal | undefined, b: Decimal | undefined): boolean {
  return a !== undefined && b !== undefined && a.digits === b.digits && a.exponent === b.exponent
}

export function add(a: Decimal, b: Decimal): Decimal {
  const exponent = Math.min(a.exponent, b.exponent)
  const scaled = (value: Decimal): bigint => value.digits * 10n ** BigInt(value.exponent - exponent)
  return normalised(String(scaled(a) + scaled(b)), exponent)
}

export function subtract(a: Decimal, b: Decimal): Decimal {
  return add(a, { digits: -b.digits, exponent: b.exponent })
}

export function multiply(a: Decimal, b: Decimal): Decimal {
  return normalised(String(a.digits * b.digits), a.exponent + b.exponent)
}

/** Plain text with no exponent and no spare zeros. */
export function formatDecimal({ digits, exponent }: Decimal): string {
  if (exponent >= 0) return String(digits * 10n ** BigInt(exponent))
  const magnitude = String(digits < 0n ? -digits : digits).padStart(1 - exponent, '0')
  return `${digits < 0n ? '-' : ''}${magnitude.slice(0, exponent)}.${magnitude.slice(exponent)}`
}

/** The fewest digits that name this 32-bit float: 0.1, not 0.10000000149011612. */
export function shortestFloat32(exact: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const candidate = Number(exact.toPrecision(digits))
    if (Math.fround(candidate) === exact) return String(candidate)
  }
  return String(Number(exact.toPrecision(9)))
}
