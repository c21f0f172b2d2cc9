import type { Column } from '../../model/schema.js'
import type { Value } from '../../model/value.js'

/** A condition that must hold at that point, or a statement. */
export type Step = { readonly requires: string } | { readonly runs: string }

/** How an engine spells a script that a person runs. readback itself never runs one. */
export interface Dialect {
  column(name: string): string
  literal(value: NonNullable<Value>, column: Column): string
  /** True only if the column holds that very value, whatever its collation. */
  holds(column: Column, value: NonNullable<Value>): string
  /** What lets an INSERT set an id that the engine would hand out. */
  readonly overriding: string
  /** Is true while no condition has failed, for engines whose clients go on after an error. */
  readonly stillSound?: string
  /** One transaction, which commits only if every condition holds. */
  script(steps: readonly Step[]): string
}

export const UNSOUND = 'readback: a row has moved since, or could not be put back, so nothing was changed'

/** Characters that a terminal or an editor could hide or change. */
export const HIDDEN = /[\p{C}\u2028\u2029]/gu

export function unicodeEscapes(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replace(HIDDEN, (character) => character.split('').map(escape).join(''))
}

export function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`
}
