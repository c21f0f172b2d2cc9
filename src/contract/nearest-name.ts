/** The known name that `name` is most likely a slip for, if any is close. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const typed = name.toLowerCase().slice(0, 100)
  let best: string | undefined
  let least = Math.max(2, Math.floor(typed.length / 3)) + 1
  for (const candidate of known) {
    const distance = editDistance(typed, candidate.toLowerCase())
    if (distance < least) [best, least] = [candidate, distance]
  }
  return best ?? known.find((candidate) => candidate.endsWith(`.${name}`) || candidate.startsWith(`${name}_`))
}

/** A hint for a name that is not among `known`: the nearest, else a list of them. */
export function suggest(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known)
  if (nearest !== undefined) return `Did you mean "${nearest}"?`
  if (known.length === 0) return 'Remove it.'
  return `Use one of: ${known.slice(0, 30).join(', ')}${known.length > 30 ? ', …' : '.'}`
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index)
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1]
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min(row[j]! + 1, above[j + 1]! + 1, above[j]! + (a[i] === b[j] ? 0 : 1)))
    }
    above = row
  }
  return above[b.length]!
}
