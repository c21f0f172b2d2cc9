// What a text must hold under `contains`.
import type { Expression } from '../contract/expression.js'
import { textOf, type Value } from '../model/value.js'
import type { RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Part } from './values/contains.js'
import { spellingsOf, timesIn } from './values/text-tests.js'
import { isClock } from './values/time.js'
import { valuesOf } from './values-of.js'

export function containedPart(part: Expression, stored: Value | undefined, row: RowPair, scope: Scope): Part {
  if (part.is === 'clock')
    return { values: timesIn(textOf(stored ?? '')).filter((time) => isClock(time, part, scope.window)) }
  const values = valuesOf(part, scope, row)
  if (part.is !== 'template') return { values, isSigned: part.is === 'difference' }
  // An app escapes the values that it puts into a text, and not the quotes that it puts around them.
  const pieces = part.parts.map((piece) => {
    const text = textOf(valuesOf(piece, scope, row)[0] ?? '')
    return spellingsOf(text).map((spelling) => (piece.is === 'literal' ? text : spelling))
  })
  const escaped = spellingsOf('').map((_, way) => pieces.map((spellings) => spellings[way]).join(''))
  return { values: [...new Set([...values, ...escaped])] }
}
