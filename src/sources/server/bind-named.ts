import { UnreadableError } from '../../model/errors.js'
import { cell, type Value } from '../../model/value.js'

/** Turns each `%(name)s` into the driver's own placeholder, and `%%` into `%`. */
export function bindNamed(
  sql: string,
  params: Readonly<Record<string, Value>>,
  placeholder: (position: number) => string,
): { text: string; values: Value[] } {
  const values: Value[] = []
  const text = sql.replace(/%%|%\(([^)]+)\)s/g, (_, name: string | undefined) => {
    if (name === undefined) return '%'
    const value = cell(params, name)
    if (value === undefined) throw new UnreadableError(`the query's param "${name}" has no value`)
    return placeholder(values.push(value))
  })
  return { text, values }
}

/** A param as both drivers take it. A number goes as text, which loses no digit. */
export function driverValue(value: Value): null | boolean | string | Buffer {
  if (value === null || typeof value !== 'object') return value
  if ('hex' in value) return Buffer.from(value.hex, 'hex')
  return 'num' in value ? value.num : value.json
}
