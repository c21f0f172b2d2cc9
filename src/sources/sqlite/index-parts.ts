import type { IndexPart, Table } from '../../model/schema.js'

/** Beside these, FTS keeps the documents in `_content`, and the length of each in `_docsize`. */
const INNER_TABLES: readonly (readonly [module: RegExp, suffixes: readonly string[]])[] = [
  [/\bUSING\s+fts5\b/i, ['data', 'idx']],
  [/\bUSING\s+fts[34]\b/i, ['segments', 'segdir', 'stat']],
  [/\bUSING\s+rtree(_i32)?\b/i, ['node', 'parent', 'rowid']],
]

/** Its boxes are kept nowhere but in its nodes, so that the virtual table itself is compared. */
export function isRtree(definition: string): boolean {
  return /^CREATE\s+VIRTUAL\b[^(]*\bUSING\s+rtree(_i32)?\b/i.test(definition)
}

/** The tables in which the index of a virtual table lies, by name. */
export function indexParts(
  name: string,
  definition: string,
  tables: readonly Table[],
): [string, IndexPart][] {
  const suffixes = INNER_TABLES.find(([module]) => module.test(definition))?.[1]
  if (!suffixes) return []
  const parts = suffixes.map((suffix): [string, IndexPart] => [`${name}_${suffix}`, {}])
  if (isRtree(definition)) return parts
  const option = (key: string): string | undefined =>
    new RegExp(String.raw`[(,]\s*${key}\s*=\s*['"\x60[]?([^'"\x60\],)]*)`, 'i')
      .exec(definition)?.[1]
      ?.trim()
      .toLowerCase()
  const has = (wanted: string): Table | undefined =>
    tables.find((table) => table.name.toLowerCase() === wanted.toLowerCase())
  const content = has(option('content') ?? `${name}_content`)
  const rowid = option('content_rowid')
  const column = content?.columns.find(
    (one) =>
      one.name.toLowerCase() === rowid || (one.default.kind === 'counter' && (rowid ?? 'rowid') === 'rowid'),
  )
  // Where no table holds the documents, only their lengths show which of them moved.
  if (!content) return has(`${name}_docsize`) ? parts : []
  return [
    ...parts,
    [`${name}_docsize`, column ? { follows: { table: content.name, column: column.name } } : {}],
  ]
}
