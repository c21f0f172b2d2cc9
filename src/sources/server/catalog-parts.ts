import { groupBy } from '../../model/collections.js'
import type { Definition } from '../source.js'

/** Two tables can each have a trigger or an index of one name. They count as one definition. */
export function mergeNamesakes(definitions: readonly Definition[]): Definition[] {
  const groups = groupBy(definitions, ({ object, name }) => `${object} ${name}`)
  return [...groups.keys()].sort().flatMap((key) => {
    const group = groups.get(key) ?? []
    const texts = group.map(({ text }) => text).sort()
    return group.slice(0, 1).map((first) => ({ ...first, text: texts.join('\n') }))
  })
}

/** An entry for the list of what went unchecked, or no entry if there are no names. */
export function assumption(text: string, names: readonly string[]): string[] {
  if (names.length === 0) return []
  const more = names.length > 5 ? ` and ${names.length - 5} more` : ''
  return [`${text}: ${names.toSorted().slice(0, 5).join(', ')}${more}`]
}

export function inGroups<T>(items: readonly T[], size: number): T[][] {
  const count = Math.ceil(items.length / size)
  return Array.from({ length: count }, (_, index) => items.slice(index * size, (index + 1) * size))
}
