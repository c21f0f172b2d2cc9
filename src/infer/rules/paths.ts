// A path is a way from one row to a cell, through references: `task_id`, then `project_id`, then `owner_id`.
// It was found in the recordings, and can be followed from any older row, which is how older rows become evidence.
import { cell, type Row, sameValue, type Value } from '../../model/value.js'
import type { Question } from './explanation.js'
import { type IndexedSave, storedIn } from './indexed-save.js'
import type { ValueOrigin } from './value-origin.js'

export type Path = readonly NonNullable<ValueOrigin['place']>[]

/** The references that lead to the source, and then the source itself. */
export function chainOf(source: ValueOrigin): ValueOrigin[] {
  return [...(source.via ? chainOf(source.via) : []), source]
}

export function pathOf(source: ValueOrigin): Path {
  return chainOf(source).flatMap(({ place }) => place ?? [])
}

export function pathText(path: Path): string {
  return JSON.stringify(path.map(({ table, column }) => [table.name, column.name]))
}

/** The value at the end of the path, or undefined if a reference on the way leads to no row. */
export function valueAlong(save: IndexedSave, row: Row, path: Path): Value | undefined {
  return path.reduce<Value | undefined>(
    (key, { table, column }, at) => cell(at === 0 ? row : save.find(table, key), column.name),
    undefined,
  )
}

/** The source as a path from the row that is being explained, if one of that row's references leads to it. */
export function pathFromOwnRow(question: Question, source: ValueOrigin): Path | undefined {
  const { evidence, table, column, samples } = question
  const chain = chainOf(source)
  if (chain[0]?.kind === 'own_reference') return pathOf(source)
  const referenceTo = (space: ValueOrigin['space'], key: ValueOrigin | undefined) =>
    table.columns.find(
      (own) =>
        own !== column &&
        space !== undefined &&
        evidence.schema.targetOf(table, own.name) === space &&
        samples.every((sample) => sameValue(storedIn(sample, own.name), key?.at(sample)[0])),
    )
  for (const [at, step] of [...chain.entries()].reverse()) {
    const space = step.place?.table
    const keys = step.named ? evidence.rows : evidence.actors
    const key = step.via ?? keys.find((one) => one.named === step.named && !one.via && one.space === space)
    const own = referenceTo(space, key)
    if (own) return [{ table, column: own }, ...pathOf(source).slice(at - chain.length)]
  }
  return undefined
}

/** The two paths from the last row that they share, if they start at the same one. */
export function fromFork(a: Path, b: Path): [Path, Path] {
  const shared = a.findIndex(
    (step, at) => step.column.name !== b[at]?.column.name || step.table !== b[at].table,
  )
  const fork = Math.min(shared < 0 ? a.length : shared, a.length - 1, b.length - 1)
  const [left, right] = [a.slice(fork), b.slice(fork)]
  const table = left[0]?.table
  const key = table?.columns.find(({ name }) => name === table.key[0])
  // Two tables that extend one parent are joined by their key.
  return [
    left,
    table && key && fork > 0 && right[0]?.table !== table ? [{ table, column: key }, ...right] : right,
  ]
}
