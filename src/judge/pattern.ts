// A whole text, part by part, where some parts are known only by their form.
import type { Expression } from '../contract/expression.js'
import { holdsMask } from '../model/mask.js'
import { textOf, type Value } from '../model/value.js'
import { hasFormat } from '../model/value-format.js'
import type { RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import { readableTexts } from './values/packed.js'
import { spellingsOf, TIME_IN_TEXT } from './values/text-tests.js'
import { isClock, withDates } from './values/time.js'
import { type Of, valuesOf } from './values-of.js'

/** The texts that a part may be, of those that may start at that place. */
type Options = (text: string, place: number) => readonly string[]

const TOKEN = /\S{1,2000}/y

export function fitsPattern(
  stored: Value | undefined,
  { parts }: Of<'pattern'>,
  row: RowPair,
  scope: Scope,
): boolean {
  const options = parts.map((part) => optionsOf(part, row, scope))
  return readableTexts(stored).some((text) => {
    let places = [0]
    for (const optionsAt of options) {
      const ends = places.flatMap((place) =>
        optionsAt(text, place).flatMap((one) => (text.startsWith(one, place) ? place + one.length : [])),
      )
      places = [...new Set(ends)]
    }
    return places.includes(text.length) && !hasWrongSize(text)
  })
}

function optionsOf(part: Expression, row: RowPair, scope: Scope): Options {
  switch (part.is) {
    case 'literal':
      return () => [textOf(part.value ?? '')]
    case 'like': {
      const shape = shapeOf(part.sample)
      return (text, place) => matchAt(shape, text, place)
    }
    case 'clock':
      return (text, place) =>
        matchAt(TIME_IN_TEXT, text, place).filter((time) =>
          withDates(time, scope.window).some((one) => isClock(one, part, scope.window)),
        )
    case 'fresh':
      return (text, place) =>
        matchAt(TOKEN, text, place)
          .flatMap((run) => Array.from(run, (_, at) => run.slice(0, at + 1)))
          .filter((token) => hasFormat(token, { alphabet: part.format, length: part.length }))
    default: {
      const texts = valuesOf(part, scope, row).flatMap((value) => spellingsOf(textOf(value ?? '')))
      return () => texts
    }
  }
}

/** Any digits may stand for the sample's digits, and any letters for its letters. */
function shapeOf(sample: string): RegExp {
  const source = sample.replace(/(\d+)|(\p{L}+)|[^]/gu, (other, digits, letters) =>
    digits ? '\\d+' : letters ? '\\p{L}+' : `\\u{${other.codePointAt(0)!.toString(16)}}`,
  )
  return new RegExp(source, 'uy')
}

/** `pattern` is sticky. */
export function matchAt(pattern: RegExp, text: string, place: number): string[] {
  pattern.lastIndex = place
  return pattern.exec(text)?.slice(0, 1) ?? []
}

/** PHP cannot read back a serialised text whose size in bytes is wrong. A mask has changed the size. */
function hasWrongSize(text: string): boolean {
  if (!/^[aO]:\d+:/.test(text) || holdsMask(text)) return false
  const bytes = Buffer.from(text).toString('latin1')
  return [...bytes.matchAll(/[{;}]s:(\d+):"/g)].some(
    ({ 0: head, 1: size, index }) => !bytes.startsWith('";', index + head.length + Number(size)),
  )
}
