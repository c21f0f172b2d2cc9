// An app may act on a word such as `@ada` or `#12` in a text: it tells that person, or links that ticket.
import { hasFeature } from '../../contract/text-features.js'
import type { Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import { plain } from './indexed-save.js'
import { BY_CHANCE, chanceOfSplit } from './regularities.js'
import { references } from './relatives.js'
import { cover, itself, type Place, recorded } from './sent-choices.js'
import { hasChildAmong } from './surroundings.js'

export const MARKED_WORDS = [
  { feature: 'mentions', mark: '@', tableName: /mention/i },
  { feature: 'hashtags', mark: '#', tableName: /hash_?tag/i },
] as const

export function isProse(text: string): boolean {
  return /\p{L} \p{L}/u.test(text)
}

/** Where a table keeps rows for such words, a text with one is owed a row that no recorded save shows. */
export function pinUnmarked(place: Place): void {
  const { evidence, named, column, older } = place
  const texts = recorded(place).after.map(plain)
  if (!texts.every(isProse)) return
  const children = [...evidence.schema.tables.values()].filter(
    (table) => references(evidence, table, named.table).length > 0,
  )
  for (const { feature, mark, tableName } of MARKED_WORDS) {
    if (texts.some((text) => text.includes(mark))) continue
    const causes = older.map((row) => String(hasFeature(plain(cell(row, column)), feature)))
    const keepsThem = (table: Table): boolean =>
      tableName.test(table.name) || chanceOfSplit(causes, haveChild(place, table)) < BY_CHANCE
    if (children.some(keepsThem)) cover(place, { ...itself(place), transform: { replace: mark, with: '' } })
  }
}

function haveChild({ evidence, named, older }: Place, table: Table): boolean[] {
  const children = evidence.saves[0]!.before(table.name)
  return older.map(hasChildAmong(named.table, children, references(evidence, table, named.table)))
}
