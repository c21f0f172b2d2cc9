// MySQL logs a JSON column in its storage format. This prints it as the server does for a query.

const [SMALL_OBJECT, LARGE_OBJECT, LARGE_ARRAY, LITERAL, DOUBLE, STRING] = [0, 1, 3, 4, 11, 12]
const LITERALS = ['null', 'true', 'false']
/** By their type codes. A container's entry holds the value itself, and no offset, where that fits. */
const INTEGERS: Readonly<Record<number, { bytes: number; read: (data: Buffer) => number | bigint }>> = {
  5: { bytes: 2, read: (data) => data.readInt16LE() },
  6: { bytes: 2, read: (data) => data.readUInt16LE() },
  7: { bytes: 4, read: (data) => data.readInt32LE() },
  8: { bytes: 4, read: (data) => data.readUInt32LE() },
  9: { bytes: 8, read: (data) => data.readBigInt64LE() },
  10: { bytes: 8, read: (data) => data.readBigUInt64LE() },
}

/** Throws `RangeError` for a document that holds a decimal, a time or bytes, or that is damaged. */
export function printJson(cell: Buffer): string {
  return cell.length === 0 ? 'null' : printValue(cell.readUInt8(), cell.subarray(1))
}

function printValue(type: number, data: Buffer): string {
  if (type <= LARGE_ARRAY) return printContainer(type, data)
  if (type === DOUBLE) return printDouble(data.readDoubleLE())
  if (type === STRING) return printString(data)
  const text = type === LITERAL ? LITERALS[data.readUInt8()] : INTEGERS[type]?.read(data).toString()
  if (text === undefined) throw new RangeError('the document holds a value of an SQL type')
  return text
}

/** Its count and size come first, then an entry for each key and one for each value. Offsets count from its start. */
function printContainer(type: number, data: Buffer): string {
  const isObject = type === SMALL_OBJECT || type === LARGE_OBJECT
  const width = type === LARGE_OBJECT || type === LARGE_ARRAY ? 4 : 2
  const count = data.readUIntLE(0, width)
  const [keys, values] = [2 * width, 2 * width + (isObject ? count * (width + 2) : 0)]
  const items: string[] = []
  for (let at = 0; at < count; at++) {
    const entry = values + at * (1 + width)
    const own = data.readUInt8(entry)
    const isInline = own === LITERAL || (INTEGERS[own]?.bytes ?? Infinity) <= width
    const value = printValue(own, data.subarray(isInline ? entry + 1 : data.readUIntLE(entry + 1, width)))
    const key = keys + at * (width + 2)
    const name = isObject && quoted(data, data.readUIntLE(key, width), data.readUInt16LE(key + width))
    items.push(name ? `${name}: ${value}` : value)
  }
  return isObject ? `{${items.join(', ')}}` : `[${items.join(', ')}]`
}

/** Its length takes seven bits of each byte, for as long as the eighth is set. */
function printString(data: Buffer): string {
  let [length, at] = [0, 0]
  do length += (data.readUInt8(at) & 0x7f) * 2 ** (7 * at)
  while (data.readUInt8(at++) & 0x80)
  return quoted(data, at, length)
}

function quoted(data: Buffer, start: number, length: number): string {
  return JSON.stringify(data.toString('utf8', start, start + length))
}

/** Outside this range the server and JavaScript differ in when they use an exponent. */
function printDouble(number: number): string {
  const size = Math.abs(number)
  if (!Object.is(number, 0) && (size < 1e-4 || size >= 1e15))
    throw new RangeError('the number may have an exponent')
  return Number.isInteger(number) ? `${number}.0` : String(number)
}
