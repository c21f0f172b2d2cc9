import type { Project } from '../../kinds/project.js'
import { kindNames } from '../examples.js'
import { isBehind, proposeKind } from '../proposals.js'
import { proposedSettings } from '../shared-rules.js'

export interface InferenceEvents {
  proposed(kind: string): void | Promise<void>
  failed(kind: string, error: unknown): void
}

/** Keeps each kind's check up with its examples. Examples that arrive during an inference are taken in by the next. */
export class Inferences {
  readonly #project: Project
  readonly #events: InferenceEvents
  /** In the order in which they are served. */
  readonly #due = new Set<string>()
  readonly #running = new Map<string, { readonly done: Promise<void>; readonly stop: AbortController }>()
  /** While the app is in use, inference leaves it the other cores. */
  #width = 1

  constructor(project: Project, events: InferenceEvents) {
    this.#project = project
    this.#events = events
  }

  /** The kinds that wait for an inference, or are in one. */
  get pending(): string[] {
    return [...new Set([...this.#running.keys(), ...this.#due])]
  }

  /** Looks at every kind, since a new session or shared rule may bear on any. */
  async update(): Promise<void> {
    for (const kind of await kindNames(this.#project)) this.#due.add(kind)
    this.#start()
  }

  async finish(width: number): Promise<void> {
    this.#width = width
    // One that started before the kind's last example would only be replaced.
    for (const [kind, { stop }] of this.#running) if (this.#due.has(kind)) stop.abort()
    await this.update()
    while (this.#running.size > 0) await Promise.all([...this.#running.values()].map(({ done }) => done))
  }

  #start(): void {
    for (const kind of this.#due) {
      if (this.#running.size >= this.#width) return
      if (this.#running.has(kind)) continue
      this.#due.delete(kind)
      const stop = new AbortController()
      const done = this.#infer(kind, stop.signal)
        .catch((error: unknown) => stop.signal.aborted || this.#events.failed(kind, error))
        .then(() => {
          this.#running.delete(kind)
          this.#start()
        })
      this.#running.set(kind, { done, stop })
    }
  }

  async #infer(kind: string, signal: AbortSignal): Promise<void> {
    if (!(await isBehind(this.#project, kind))) return
    const { sharedDigest } = await proposedSettings(this.#project)
    await proposeKind(this.#project, kind, signal)
    await this.#events.proposed(kind)
    // Its check may have disproved a shared rule that another kind's rests on.
    if ((await proposedSettings(this.#project)).sharedDigest !== sharedDigest) await this.update()
  }
}
