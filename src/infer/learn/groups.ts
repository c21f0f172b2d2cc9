/** The items that share a key, in the order of the keys, so that a proposal is the same for any order of episodes. */
export function groupsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>()
  for (const item of items) {
    const key = JSON.stringify([keyOf(item)])
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group)
}

export function sortedSet(names: readonly string[]): string[] {
  return [...new Set(names)].sort()
}
