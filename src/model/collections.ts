/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

/** One item for each key. */
export function distinct<T>(items: readonly T[], keyOf: (item: T) => string = JSON.stringify): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()]
}

/** The record with each of its values converted. */
export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  convert: (value: From, key: string) => To,
): Record<string, To> {
  // A copy that is overwritten keeps its shape, and is several times quicker to make than one from entries.
  const converted: Record<string, unknown> = { ...record }
  for (const key of Object.keys(record)) converted[key] = convert(record[key]!, key)
  return converted as Record<string, To>
}

/** Remembers what `compute` says of each object, for as long as that object lives. */
export function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>()
  return (key) => {
    const value = known.get(key)
    if (value !== undefined || known.has(key)) return value as V
    return known.set(key, compute(key)).get(key) as V
  }
}
