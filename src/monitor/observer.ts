import { isQuiet } from '../judge/is-quiet.js'
import type { Write } from '../judge/judge.js'
import { UnreadableError } from '../model/errors.js'
import type { Judgment } from '../model/judgment.js'
import { mergePeriods } from '../model/merge-periods.js'
import { emptyPeriod, type Observation, type Period } from '../model/observation.js'
import { because } from '../model/reason.js'
import { judgeWithReads } from './judge-with-reads.js'
import { movedSurfaces, readSurfaces, surfaceImages } from './read-surfaces.js'
import { undecided } from './undecided.js'
import type { Window } from './window.js'

/** One observation of everything since the window opened, and its judgment. */
export interface Look {
  readonly judgment: Judgment
  readonly observation: Observation
  /** What moved since the previous look. */
  readonly step: Period
  /** The surfaces whose records are not those of the previous look. */
  readonly movedSurfaces: readonly string[]
  /** When it began, by `performance.now()`. */
  readonly at: number
  /** The database and the surfaces have been seen at rest from this time on. */
  readonly quietSince: number
  /** They are as the previous look saw them. */
  readonly quiet: boolean
  /** The database gave no image this time. */
  readonly failed: boolean
  /** The tables and surfaces, or `*`, that no later look can make whole. */
  readonly blind: readonly string[]
}

/** Looks through a window, as often as asked. */
export class Observer {
  readonly #write: Write
  readonly #window: Window
  #seen: Period | undefined
  #last: Look | undefined

  constructor(write: Write, window: Window) {
    this.#write = write
    this.#window = window
  }

  async look(): Promise<Look> {
    const at = performance.now()
    const { watch, surfaces: before } = this.#window
    // Surfaces come first, so that the database's image covers whatever they show.
    const surfaces = surfaceImages(before, await readSurfaces(this.#write))
    const { contract } = this.#write
    const { step, failure } = await this.#step()
    const imagedAt = performance.now()
    const period = this.#seen ? mergePeriods(this.#seen, step) : step
    // The next image covers the time of a failed one, so its gap is not kept.
    if (failure === undefined) this.#seen = period
    const start = { periods: [period], reads: {}, surfaces: [surfaces] }
    // An older image refutes nothing: what it lacks may have landed since.
    const { judgments, observation } =
      failure === undefined
        ? await judgeWithReads([this.#write], start, watch)
        : {
            judgments: [
              undecided(contract, because('unreadable', `the database could not be read: ${failure}`)),
            ],
            observation: start,
          }
    const moved = movedSurfaces(contract, this.#last?.observation.surfaces[0] ?? {}, surfaces)
    const rested =
      failure === undefined && moved.length === 0 && isQuiet(contract, step) ? this.#last : undefined
    this.#last = {
      judgment: only(judgments),
      observation,
      step,
      movedSurfaces: moved,
      at,
      quietSince: rested?.quietSince ?? imagedAt,
      quiet: rested !== undefined,
      failed: failure !== undefined,
      blind: [
        ...(this.#seen?.gaps ?? []).map(({ table }) => table),
        ...Object.entries(before).flatMap(([name, rows]) => ('gap' in rows ? [name] : [])),
      ],
    }
    return this.#last
  }

  /** Judges the latest look again, with a cause for doubt that lies outside it. */
  async doubting(look: Look, doubt: string): Promise<Look> {
    const writes = [
      { ...this.#write, doubts: [...(this.#write.doubts ?? []), because('not-settled', doubt)] },
    ]
    const { judgments, observation } = await judgeWithReads(writes, look.observation, this.#window.watch)
    return { ...look, judgment: only(judgments), observation }
  }

  async #step(): Promise<{ step: Period; failure?: string }> {
    const { watch, openedAt } = this.#window
    if (!watch) return { step: emptyPeriod(openedAt, Date.now()) }
    try {
      return { step: await watch.next() }
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      const unseen = emptyPeriod(openedAt, Date.now(), [{ table: '*', ...error.why }])
      return { step: { ...unseen, tables: watch.tables }, failure: error.message }
    }
  }
}

function only([judgment]: readonly Judgment[]): Judgment {
  if (!judgment) throw new Error('the judge gave no judgment')
  return judgment
}
