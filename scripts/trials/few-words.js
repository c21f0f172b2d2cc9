// What a proof lists as unchecked, short enough for a table's cell. A wording that is not known stays whole.
/** @type {[string, RegExp][]} */
const SORTS = [
  ['not stored', /^the sent value (.+) is taken to be not stored/],
  ['accepted', /^accepted \((.+?)\): /],
  ['part of', /^(\S+) may hold more than/],
  ['any value in', /^(\S+) may take any value/],
  ['number of', /^(\S+) may have \d+ to \d+ rows/],
  ['optional', /^it would pass if the \w+ row of (\S+) (?:does not move|is missing)/],
  ['neighbours of', /^it would pass if a neighbour .* row of (\S+)/],
  ['who is the', /^it would pass if the run names another (actor)/],
  ['id counter of', /^the id counter of (\S+) may skip/],
]
// This is said of every SQLite file, whatever the write.
const OF_THE_DATABASE = /^half-written data/

export function fewWords(unchecked) {
  const sorted = SORTS.map(([label, pattern]) => {
    const names = new Set(unchecked.flatMap((text) => pattern.exec(text)?.[1] ?? []))
    return names.size > 0 ? `${label} ${[...names].map((name) => `\`${name}\``).join(', ')}` : ''
  })
  const rest = unchecked.filter(
    (text) => !OF_THE_DATABASE.test(text) && !SORTS.some(([, pattern]) => pattern.test(text)),
  )
  return [...sorted, ...rest].filter(Boolean).join('; ')
}
