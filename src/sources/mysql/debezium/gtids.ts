/** The latest GTID of each source, such as `0-1-` or `UUID:`, by its number. */
export type Gtids = Map<string, bigint>

/** Reads one GTID or a set of them: MariaDB's `0-1-9,1-2-5`, or MySQL's `UUID:1-5:7`. Any other text holds none. */
export function parseGtids(text: string): Gtids {
  const gtids: Gtids = new Map()
  for (const one of text.split(/,\s*/)) {
    const [, source, numbers] = /^(\d+-\d+-(?=\d+$)|[\da-f-]{36}:)(.+)$/.exec(one) ?? []
    for (const [number] of numbers?.matchAll(/(?<!\w)\d+(?!\w)/g) ?? [])
      advance(gtids, new Map([[source ?? '', BigInt(number)]]))
  }
  return gtids
}

/** Whether `known` has come as far as each of `wanted`, of which there must be one. */
export function covers(known: Gtids, wanted: Gtids): boolean {
  return wanted.size > 0 && [...wanted].every(([source, number]) => (known.get(source) ?? -1n) >= number)
}

export function advance(known: Gtids, told: Gtids): void {
  for (const [source, number] of told) if (number > (known.get(source) ?? -1n)) known.set(source, number)
}
