import { expect } from 'vitest'
import { app } from './app.js'

export const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']
export const THEN = "'2020-03-04 10:00:00'"
export const NOW = "datetime('now')"
export const ids = (...all) => all.map((id) => ({ id }))

/** Infers a check from the first three saves, and gives the verdicts of the others. `spoil` is SQL that follows a save. */
export async function verdicts(schema, save, saves) {
  const { verdict, misses, accounts } = await app(schema, save)(...saves.slice(0, 3))
  expect([...misses, ...accounts.questions]).toEqual([])
  const found = []
  for (const { spoil, ...one } of saves.slice(3)) found.push(await verdict(one, spoil))
  return found
}
