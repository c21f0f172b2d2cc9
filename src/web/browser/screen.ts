import type { Failure, Overview } from '../views.js'
import type { Child } from './dom.js'

/** What a tab shows: a list, and beside it the chosen item or an introduction. */
export interface Screen {
  readonly title: string
  readonly list?: Child
  readonly detail: Child
  /** Where an item is chosen: the way back to the list, which a narrow screen hides meanwhile. */
  readonly back?: { readonly href: string; readonly label: string } | undefined
}

/** What a tab may ask of the page around it. */
export interface Shell {
  readonly overview: Overview
  /** The segments of the address after the tab's name. */
  readonly path: readonly string[]
  readonly query: URLSearchParams
  redraw(): void
  /** Runs a person's action, one at a time, and then loads the view again. `work` returns what to tell them. */
  act(name: string, work: () => Promise<string>): void
  /** The action that is running. */
  readonly busy: string | undefined
  /** Why the action of that name failed. */
  failureOf(name: string): Failure | undefined
}

/** Loads a tab's data, and gives the function that draws it. */
export type Tab = (shell: Shell) => Promise<() => Screen>

export function link(...segments: readonly (string | number)[]): string {
  return `#/${segments.map(encodeURIComponent).join('/')}`
}
