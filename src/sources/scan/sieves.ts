import type { KeyedRead } from '../../model/observation.js'
import type { ColumnType } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { LineFormat } from './stored-table.js'

const MAX_TEXTS = 100
const TEXT_TYPES: readonly ColumnType[] = ['text', 'char', 'uuid']

/** Most reads are by a few ids or names. A line or a pack that fails one of these tests need not be parsed. */
export function sievesFor(where: KeyedRead['where'], { table, cells }: LineFormat): RegExp[] {
  return table.columns.flatMap(({ name, type }) => {
    const wanted = cell(where, name)
    const texts = wanted?.filter((text) => text !== null)
    if (!texts || texts.length !== wanted?.length || texts.length > MAX_TEXTS) return []
    if (type === 'integer' && texts.every((text) => /^[1-9]\d{0,14}$/.test(text)))
      return new RegExp(cells ? `[(,]0*(?:${texts.join('|')})[,)]` : `"0*(?:${texts.join('|')})[". ]|"hex"`)
    // A column of SQLite may hold a value of any type, which has other spellings.
    return cells && TEXT_TYPES.includes(type) ? new RegExp(texts.map(plainPart).join('|'), 'i') : []
  })
}

/** The longest part of a text that stands in a record as it is, and in a pattern too. */
function plainPart(text: string): string {
  return text
    .split(/[^\w-]+/)
    .reduce((longest, part) => (part.length > longest.length ? part : longest))
    .slice(0, 64)
}
