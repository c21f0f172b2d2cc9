import { groupBy } from '../../model/collections.js'

/** The items that share a key, in the order of the keys, so that a proposal is the same for any order of episodes. */
export function groupsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = groupBy(items, (item) => JSON.stringify([keyOf(item)]))
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group as [T, ...T[]])
}

export function sortedSet(names: readonly string[]): string[] {
  return [...new Set(names)].sort()
}
