import type { Contract } from '../../contract/contract.js'
import { memoized } from '../../model/collections.js'
import type { Judgment } from '../../model/judgment.js'
import {
  type KeyedRead,
  type Observation,
  type Rows,
  readId,
  type SurfaceImages,
} from '../../model/observation.js'
import { cell, type Row, withoutFields } from '../../model/value.js'
import { address } from '../../contract/surface.js'
import { judge, type JudgeOptions } from '../../judge/judge.js'
import type { Write } from '../../judge/write.js'
import type { Fault, FaultContext } from './fault.js'
import { rowsAfter } from '../../model/rows-after.js'

/** The surface that shows the same records as this one, with the fewest fields dropped. */
export function fullestView({ surfaces }: Contract, name: string): string {
  const dropped = (view: string): readonly string[] => cell(surfaces, view)?.dropFields ?? []
  const views = Object.keys(surfaces)
    .filter((view) => address(cell(surfaces, view)) === address(cell(surfaces, name)))
    .filter((view) => dropped(view).every((field) => dropped(name).includes(field)))
  return views.sort((a, b) => dropped(a).length - dropped(b).length)[0] ?? name
}

/** What the sources would have shown of this write. Its keyed reads are still to be answered. */
export function observe(
  context: FaultContext,
  { moves, invented }: Pick<Fault, 'moves' | 'invented'>,
): Observation {
  const { contract } = context.write
  const changes = moves.flatMap(({ place, change }) => (place.table ? [change] : []))
  const images = Object.entries(contract.surfaces).flatMap(([name, { dropFields }]) => {
    const view = fullestView(contract, name)
    const place = context.places.find((one) => !one.table && one.name === view)
    if (!place) return []
    const before = [...place.rows(), ...(invented?.place === place ? [invented.row] : [])]
    const own = moves.flatMap((move) => (move.place === place ? [move.change] : []))
    const shown = (rows: readonly Row[]): Rows => ({ rows: withoutFields(rows, dropFields) })
    const snapshot: SurfaceImages = { before: shown(before), after: shown(rowsAfter(place, before, own)) }
    return [[name, snapshot] as const]
  })
  // With the clean write's id counters, a dropped row would show as a skipped id, and be caught by luck.
  const periods = context.observation.periods.map((period) => ({ ...period, changes, counters: [] }))
  return { periods, reads: {}, surfaces: [Object.fromEntries(images)] }
}

export interface Answered {
  readonly judgment: Judgment
  readonly observation: Observation
  readonly reads: readonly KeyedRead[]
  /** Why a read that the judge needed could not be answered. */
  readonly gap: string | undefined
}

const idOf = memoized(readId)

/** Judges one write. `likely` are reads to have ready, which saves rounds. */
export function judgeAnswered(
  write: Write,
  start: Observation,
  answer: (read: KeyedRead) => Rows,
  likely: readonly KeyedRead[] = [],
  options?: JudgeOptions,
): Answered {
  const asked: KeyedRead[] = []
  const reads = { ...start.reads }
  const observation = { ...start, reads }
  let gap: string | undefined
  for (const read of likely) {
    const rows = answer(read)
    if ('rows' in rows) reads[idOf(read)] = rows
  }
  for (;;) {
    const result = judge([write], observation, options)
    if ('judgments' in result)
      return { judgment: result.judgments[0] as Judgment, observation, reads: asked, gap }
    for (const read of result.reads) {
      const rows = answer(read)
      if ('gap' in rows) gap ??= rows.gap
      reads[readId(read)] = rows
      asked.push(read)
    }
  }
}
