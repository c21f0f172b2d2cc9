import type { Gap } from '../../model/observation.js'
import type { Params, Value } from '../../model/value.js'
import type { RecordedDatabase } from '../../recording/recording.js'

/** One recorded save, as inference needs it. All saves of a kind use the same param names. */
export interface Save {
  /** Every value that may vary from run to run. Secrets are left out. */
  readonly params: Params
  readonly method?: string
  /** Set if it posted a form. `unsent` names the boxes and lists that sent nothing, where its page was recorded. */
  readonly form?: { readonly unsent?: readonly string[] }
  /** The params that this save left out, for which `params` holds a default. */
  readonly unsent?: readonly string[]
  /** The params that are segments of the path, each with the segment before it. Most are only route words. */
  readonly segments: Readonly<Record<string, string>>
  /** Values that the request sent and that are no params. They may be pinned as literals. */
  readonly constants: readonly Value[]
  readonly actor: string | undefined
  readonly database: RecordedDatabase
  /** The names of the sent fields that are masked, and so are no params. */
  readonly credentials?: readonly string[] | undefined
}

/** An effect or a related rule under the keys of `verify.yaml`, with the evidence for it. */
export interface DraftRule {
  /** Plain data. An expression's literal is text, or `{is: null}`. */
  readonly keys: Readonly<Record<string, unknown>>
  readonly comment: string
}

/** A miss, as an entry of the check that a person must mend or accept by its name. */
export interface OpenQuestion {
  readonly name: string
  readonly text: string
}

/** What inference makes of the saves of one kind. Only `keys` may hold record values. */
export interface DatabaseDraft {
  /** Empty if no moved row can be the record; `misses` then says why. */
  readonly effects: readonly DraftRule[]
  readonly related: readonly DraftRule[]
  /** The keys of `frame.database`. */
  readonly frame: Readonly<Record<string, unknown>>
  /** Each param that the check uses, from its name in `Save.params` to its name in the check. */
  readonly params: Readonly<Record<string, string>>
  /** Params, by their names in `Save.params`, and what each must equal for the check to apply. */
  readonly pinned?: Readonly<Record<string, unknown>>
  /** Unread params that the store is known not to keep. */
  readonly notStored?: readonly string[]
  /** Unread params that may well be stored, each with the sign of that. */
  readonly storedSigns?: Readonly<Record<string, string>>
  /** Columns that the app works out anew, as `EFFECT.COLUMN`, and that no recorded save moved. */
  readonly recomputed?: readonly string[]
  /** Columns that every recorded save changed, and that a history names. */
  readonly logged?: readonly string[]
  /** The columns that hold a copy of a sent text, each with the length of the longest recorded one. */
  readonly copies?: Readonly<Record<string, number>>
  /** The keys of `stored_as`. */
  readonly storedAs?: Readonly<Record<string, unknown>>
  /** What the check does not look at. */
  readonly unchecked: readonly string[]
  /** What keeps the check a draft. */
  readonly misses: readonly string[]
  /** The narrowest keys of `frame.database` that would let the untied rows pass, for a person to enable. */
  readonly optIn: Readonly<Record<string, unknown>>
  /** What to vary in a further recording. */
  readonly advice: readonly string[]
}

/** A gap as a miss. */
export function gapText({ table, reason }: Gap): string {
  return `${table === '*' ? 'the database' : `the table ${table}`} could not be read: ${reason}`
}

/** Names misses `miss_1`, `miss_2` and so on, past those that are taken. */
export function asQuestions(misses: readonly string[], taken: readonly string[]): OpenQuestion[] {
  let number = 0
  return misses.map((text) => {
    while (taken.includes(`miss_${++number}`));
    return { name: `miss_${number}`, text }
  })
}
