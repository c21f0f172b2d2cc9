// What a column of each type does to a value that it is given.
import type { Keeping, Typed } from '../../model/schema.js'
import type { ColumnRow } from './catalog-queries.js'
import { columnType } from './values.js'

const NOTATIONS: Readonly<Record<number, Keeping['notation']>> = {
  17: 'escaped',
  600: 'point',
  601: 'shape',
  602: 'shape',
  603: 'shape',
  604: 'shape',
  650: 'address',
  718: 'shape',
  774: 'mac',
  829: 'mac',
  869: 'address',
  2950: 'uuid',
}

const TIMESTAMPTZ = 1184

/** Strings, enums and bits, by `typcategory`. They keep a text as it is. */
const VERBATIM = ['S', 'E', 'V']

export function keepingOf({ base, modifier, category, part, partCategory }: ColumnRow): Keeping | undefined {
  if (part === null) return scalar(Number(base), modifier, category).keeps
  const of = scalar(Number(part), modifier, partCategory ?? '')
  if (category === 'A') return { notation: 'array', of }
  // Spaces are part of a bound that is a text.
  return partCategory === 'S' ? { notation: 'unknown' } : { notation: 'range', of }
}

/** `modifier` is the column's `atttypmod`, which is -1 where its type has no precision. */
function scalar(oid: number, modifier: number, category: string): Typed {
  const type = columnType(oid)
  const notation = NOTATIONS[oid]
  if (notation) return { type, keeps: { notation } }
  switch (type) {
    case 'integer':
    case 'date':
      return { type, keeps: { places: 0 } }
    case 'decimal':
      // The scale is in the low 11 bits, and may be negative.
      return modifier < 0 ? { type } : { type, keeps: { places: (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400 } }
    case 'time':
    case 'timestamp':
      return {
        type,
        keeps: { places: modifier < 0 ? 6 : modifier, ...(oid === TIMESTAMPTZ && { zoned: true }) },
      }
    case 'interval':
      // Any other modifier drops fields or places. This one is `interval(6)`.
      return modifier < 0 || modifier === 0x7fff0006 ? { type } : { type, keeps: { notation: 'unknown' } }
    case 'other':
      return VERBATIM.includes(category) ? { type } : { type, keeps: { notation: 'unknown' } }
    default:
      return { type }
  }
}
