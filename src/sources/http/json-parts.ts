import { isJsonObject, toValue } from '../../model/json.js'
import { cell, textOf } from '../../model/value.js'

/** The member of that name, if `data` is an object that has one. */
export function member(data: unknown, name: string): unknown {
  return isJsonObject(data) ? cell(data, name) : undefined
}

/** What a dotted path leads to. A key that itself holds dots, such as `@odata.count`, is found too. */
export function atPath(data: unknown, path: string): unknown {
  const whole = member(data, path)
  return whole === undefined ? path.split('.').reduce(member, data) : whole
}

/** The items of an array; anything else has none. */
export function listOf(data: unknown): readonly unknown[] {
  return Array.isArray(data) ? data : []
}

export function textAt(data: unknown): string | undefined {
  const value = toValue(data)
  return value === null ? undefined : textOf(value)
}

/** A whole number, written as a number or as text. */
export function countOf(data: unknown): number | undefined {
  const text = textAt(data) ?? ''
  return /^\d+$/.test(text) ? Number(text) : undefined
}
