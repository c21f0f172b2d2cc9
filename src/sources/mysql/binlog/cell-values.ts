import { withDashes } from '../../../model/uuid.js'
import type { Value } from '../../../model/value.js'
import type { SchemaColumnRow } from '../defaults.js'
import { decoder } from '../values.js'
import { printJson } from './binary-json.js'

// Prints a cell of a row image as the server prints it for a query, so that one decoder gives both their values.

/** Throws `RangeError` for a value that it cannot print exactly. */
type Printer = (cell: Buffer) => string | Buffer

const padded = (number: number, digits = 2): string => String(number).padStart(digits, '0')

/** Its result throws `RangeError` for a value that cannot be decoded exactly. */
export function cellDecoder(column: SchemaColumnRow): (cell: Buffer) => Value {
  const [print, decode] = [printerOf(column), decoder(column.type)]
  return (cell) => {
    const text = print(cell)
    return decode(typeof text === 'string' ? Buffer.from(text) : text)
  }
}

function printerOf({ declared, charset, type }: SchemaColumnRow): Printer {
  const [, base = '', first = '0', second = '0'] = /^(\w+)(?:\((\d+)(?:,(\d+))?)?/.exec(declared) ?? []
  const size = Number(first)
  if (base === 'enum' || base === 'set') return labels(declared, base)
  if (/compressed/i.test(declared)) return refuse
  if (/^(tiny|small|medium|big)?int$/.test(base))
    return (cell) => integer(cell, declared.includes('unsigned'))
  if (/^(char|varchar|\w*text)$/.test(base)) return text(charset)
  const printers: Partial<Record<string, Printer>> = {
    decimal: (cell) => decimal(cell, size - Number(second), Number(second)),
    float: (cell) => String(cell.readFloatLE()),
    double: (cell) => String(cell.readDoubleLE()),
    bit: (cell) => String(BigInt(`0x0${cell.toString('hex')}`)),
    year: (cell) => String(cell.readUInt8() && 1900 + cell.readUInt8()),
    // The log drops a BINARY's padding.
    binary: (cell) => Buffer.concat([cell], size),
    uuid: (cell) => withDashes(uuid(cell)),
    json: printJson,
    date,
    datetime: (cell) => datetime(cell, size),
    timestamp: (cell) => timestamp(cell, size),
    time: (cell) => time(cell, size),
  }
  return printers[base] ?? (type === 'bytes' ? (cell) => cell : refuse)
}

function refuse(): never {
  throw new RangeError('the value cannot be decoded exactly')
}

function text(charset: string | null): Printer {
  if (charset?.startsWith('utf8')) return (cell) => cell
  // The server's latin1 differs from the standard one between 0x80 and 0x9f.
  const isPlain = (byte: number): boolean => byte < 0x80 || (charset === 'latin1' && byte >= 0xa0)
  if (/^(ucs2|utf16|utf32|swe7)/.test(charset ?? '')) return refuse
  return (cell) => (cell.every(isPlain) ? cell.toString('latin1') : refuse())
}

function labels(declared: string, base: 'enum' | 'set'): Printer {
  const names = [...declared.matchAll(/'((?:[^']|'')*)'/g)].map(([, name = '']) => name.replaceAll("''", "'"))
  // The catalog escapes some characters, and shows others as a question mark.
  const nameOf = (name: string | undefined): string =>
    name === undefined || /[\\?]/.test(name) ? refuse() : name
  return (cell) => {
    const number = BigInt(integer(cell, true))
    if (base === 'enum') return number === 0n ? '' : nameOf(names[Number(number) - 1])
    return names.flatMap((name, bit) => ((number >> BigInt(bit)) & 1n ? nameOf(name) : [])).join()
  }
}

export function integer(cell: Buffer, unsigned: boolean): string {
  if (cell.length === 8) return String(unsigned ? cell.readBigUInt64LE() : cell.readBigInt64LE())
  return String(unsigned ? cell.readUIntLE(0, cell.length) : cell.readIntLE(0, cell.length))
}

/** Nine digits take four bytes, counted from the point. The first bit is flipped, and a negative has all flipped. */
function decimal(cell: Buffer, whole: number, scale: number): string {
  const isNegative = cell.readUInt8() < 0x80
  const bytes = Buffer.from(cell.map((byte, at) => byte ^ (isNegative ? 0xff : 0) ^ (at === 0 ? 0x80 : 0)))
  const nines = (digits: number): number[] => Array.from({ length: Math.floor(digits / 9) }, () => 9)
  let [at, digits] = [0, '']
  for (const count of [whole % 9, ...nines(whole), ...nines(scale), scale % 9].filter(Boolean)) {
    const length = Math.min(4, Math.ceil(count / 2))
    digits += padded(bytes.readUIntBE(at, length), count)
    at += length
  }
  const fraction = scale > 0 ? `.${digits.slice(whole)}` : ''
  return `${isNegative ? '-' : ''}${BigInt(digits.slice(0, whole))}${fraction}`
}

export function uuid(cell: Buffer): string {
  return cell.toString('hex').padEnd(32, '0')
}

export function date(cell: Buffer): string {
  const packed = cell.readUIntLE(0, 3)
  return `${padded(packed >> 9, 4)}-${padded((packed >> 5) & 15)}-${padded(packed & 31)}`
}

export function datetime(cell: Buffer, digits: number): string {
  const packed = cell.readUIntBE(0, 5) - 2 ** 39
  const days = Math.floor(packed / 2 ** 17)
  const day = `${padded(Math.floor((days >> 5) / 13), 4)}-${padded((days >> 5) % 13)}-${padded(days & 31)}`
  return `${day} ${clock(packed % 2 ** 17)}${fraction(cell.subarray(5), digits)}`
}

/** In UTC, which is the zone of our sessions. */
function timestamp(cell: Buffer, digits: number): string {
  const moment = new Date(1000 * cell.readUInt32BE()).toISOString().slice(0, 19).replace('T', ' ')
  return `${cell.some(Boolean) ? moment : '0000-00-00 00:00:00'}${fraction(cell.subarray(4), digits)}`
}

/** The whole cell, with its fraction, is one number whose middle is zero. */
function time(cell: Buffer, digits: number): string {
  const signed = cell.readUIntBE(0, cell.length) - 2 ** (8 * cell.length - 1)
  const bytes = Buffer.alloc(cell.length)
  bytes.writeUIntBE(Math.abs(signed), 0, cell.length)
  return `${signed < 0 ? '-' : ''}${clock(bytes.readUIntBE(0, 3))}${fraction(bytes.subarray(3), digits)}`
}

function clock(packed: number): string {
  return `${padded(packed >> 12)}:${padded((packed >> 6) & 63)}:${padded(packed & 63)}`
}

function fraction(bytes: Buffer, digits: number): string {
  return digits > 0 ? `.${padded(bytes.readUIntBE(0, bytes.length), 2 * bytes.length).slice(0, digits)}` : ''
}
