import type { Gap } from './observation.js'

/** Something that a method needs and lacks. */
export interface Requirement {
  /** A clause, such as "the account lacks REPLICATION". */
  readonly problem: string
  /** The exact statements or settings that supply it, one a line. Empty if none can. */
  readonly fix: readonly string[]
}

/** A method that is faster than the scan. */
export interface MethodFinding {
  /** As in `Method.name`. */
  readonly name: string
  /** How it works and what it costs, in a phrase. */
  readonly summary: string
  /** The values of `method` that take it when nothing is missing. */
  readonly chosenBy: readonly ('auto' | 'log')[]
  /** The URL asks for it, so that no other method takes its place. */
  readonly isRequired?: true
  /** Empty if the method can be used. */
  readonly missing: readonly Requirement[]
  /** What it assumes beyond what the scan does. */
  readonly assumes: readonly string[]
}

export interface EngineFindings {
  /** The product and its version. */
  readonly server?: string
  readonly account?: string
  /** Fastest first. */
  readonly methods: readonly MethodFinding[]
  /** Statements that would close the gaps, or bring more under the check. */
  readonly grants?: readonly string[]
  /** The lines of SQL that would bring the tags of an app's SQL comments into the log. */
  readonly tags?: readonly string[]
}

/** What `doctor` finds. */
export interface Diagnosis extends EngineFindings {
  readonly database: string
  readonly tables: number
  /** What no method can read. */
  readonly gaps: readonly Gap[]
  /** What no method covers. */
  readonly assumes: readonly string[]
}
