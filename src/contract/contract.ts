import type { TextFeature } from './text-features.js'
import type { ChangeKind } from '../model/observation.js'
import type { Value } from '../model/value.js'
import type { Allowance } from './allowance.js'
import type { TaughtSchema } from './drift.js'
import type { Expression, Selector } from './expression.js'
import type { Learned } from './learned.js'
import type { Connection, Surface } from './surface.js'

/** The one model that every spelling of `verify.yaml` becomes, with all defaults filled in. */
export interface Contract {
  /** The path as given, for messages. */
  readonly file: string
  readonly digest: string
  /** Of the frame alone, for receipts. */
  readonly frameDigest: string
  /** Of what decides which rows a write declares, for proposals. Addresses, timing and excuses do not count. */
  readonly rulesDigest: string
  /** A lone REST, FHIR or `sql` verifier is the surface named `""`. Empty for `kind: database`. */
  readonly surfaces: Readonly<Record<string, Surface>>
  /** Present for `kind: database`, and with `frame.database`. */
  readonly database?: DatabaseFrame
  readonly effects: readonly Effect[]
  /** The rules for rows that must move with the write, in order. */
  readonly related: readonly RelatedRule[]
  /** The rules for rows and columns that may move. */
  readonly allowances: readonly Allowance[]
  readonly frame: SurfaceFrame
  readonly others?: Others
  /** What `learn approve` wrote, for `learn` and for receipts. The judge sees it as allowances. */
  readonly learned?: Learned
  readonly accounts: Accounts
  readonly pollIntervalS: number
  readonly maxExecutionWindowS: number
  readonly minimumEffectStrength: string
  readonly environmentId: string
  readonly qualificationId: string
  /** `app`, `save_step`, `inputs`, `campaign` and `business_rules` as written, for `qualify`. */
  readonly qualify: Readonly<Record<string, unknown>>
  /** Every table and column that the file names, to be checked against the live schema. */
  readonly mentions: readonly Mention[]
  /** Of a project's check: the tables that it writes, as they were. Once they differ, it gives no verdict. */
  readonly taughtOn?: TaughtSchema
  /** The line of the file at which each effect and related rule starts, by its name. */
  readonly ruleLines: Readonly<Record<string, number>>
}

/** The ways to spell a timestamp. Its fraction is left out, since many libraries print none where it is 0. */
const TIME_FORMS = (['YYYY-MM-DD hh:mm', 'YYYY-MM-DDThh:mm'] as const).flatMap((start) =>
  (['', 'Z', ':ss', ':ssZ'] as const).map((end) => `${start}${end}` as const),
)
export const STORED_TYPES = [
  'text',
  'number',
  'boolean',
  'timestamp',
  'mapping',
  'list',
  ...TIME_FORMS,
] as const
export type StoredType = (typeof STORED_TYPES)[number]

/** What a contract says of the sent values that no rule reads, and of its own known faults. */
export interface Accounts {
  /** Param to what it must be for the check to apply. */
  readonly pinned: Selector
  readonly notStored: readonly string[]
  /** The only fields that a request may send as credentials. By default, any that is named as one. */
  readonly credentials?: readonly string[]
  /** Params that no recording sent or left out, and columns that none moved or left as they were. A write that does is confirmed or undecided. */
  readonly unproved?: {
    readonly sent: readonly string[]
    readonly unsent: readonly string[]
    readonly moved?: readonly string[]
    readonly unmoved?: readonly string[]
    /** By `TABLE.COLUMN`, the longest text that a recording copied there. A longer one may be cut. */
    readonly longer?: Readonly<Record<string, number>>
  }
  /** By param, the features that no recorded text had. A write whose text has one is undecided. */
  readonly recordedWithout?: Readonly<Record<string, readonly TextFeature[]>>
  /** The type of a rule's column, or of a member of its document. A write that stores another is undecided. */
  readonly storedAs?: readonly {
    readonly rule: string
    readonly path: readonly string[]
    readonly type: StoredType
  }[]
  /** Open questions that a person has accepted. */
  readonly accepted: readonly { readonly name: string; readonly question: string }[]
}

/** How to tell the transactions of the database's other writers. */
export interface Others {
  /** A transaction that is nobody's still refutes a write that was open alone, as it does where none are declared. */
  readonly isStrict?: true
  /** Columns in which the app names whoever is writing. */
  readonly authors: readonly { readonly table: string; readonly column: string }[]
  /** Ids, or their digests, under which the app itself writes during a save. They are no other person. */
  readonly systemAccounts?: readonly string[]
  /** What moves with no request, such as a heartbeat. `columns` bounds a change. */
  readonly background: readonly {
    readonly table: string
    readonly change: ChangeKind
    readonly columns: readonly string[]
  }[]
}

export interface Mention {
  readonly table: string
  readonly column?: string
  readonly line: number
}

export type CaptureMethod = 'auto' | 'scan' | 'log'

export interface DatabaseFrame {
  readonly connection: Connection
  readonly method: CaptureMethod
  /** Table to the surface that shows its rows. */
  readonly views: Readonly<Record<string, string>>
  readonly maxRows: number
  readonly settleS: number
  readonly settleAttempts: number
  readonly recheckAfterS?: number
  /** Absent where there are none, so that the digests of older contracts stay as they are. */
  readonly queues?: readonly Queue[]
  readonly fullText?: readonly FullText[]
  readonly schemas: readonly string[]
}

/** A full-text index of SQLite that the app keeps in step with these columns. */
export interface FullText {
  readonly index: string
  readonly table: string
  readonly columns: readonly string[]
}

/** A table of jobs. A write stays open until those that it may have queued are done. */
export interface Queue {
  readonly table: string
  /** Column to the values that it has in a pending job. With none, a job is pending while its row is there. */
  readonly pending: Readonly<Record<string, readonly Value[]>>
  readonly timeoutS: number
}

/** The earlier rule whose items hold those of a nested list, and the column of its rows that theirs refer to. */
export interface OuterList {
  readonly rule: string
  readonly column: string
  /** The param that says how many inner items each outer one has. Without it, each has one. */
  readonly lengths?: string | undefined
}

export type Count =
  /** `N`, `{exactly}` and `{min, max}`. */
  | { readonly kind: 'range'; readonly min: number; readonly max: number; readonly oncePer?: string }
  /** `beside` names list params that run parallel to `list`, as quantities do to articles. */
  | {
      readonly kind: 'each_item'
      readonly list: Expression
      readonly beside?: readonly string[]
      readonly inOrder?: true
      /** The first item's place. */
      readonly numberedFrom?: number
      readonly under?: OuterList
    }
  /** A precondition may ask for a `range` of rows for each, in place of one. */
  | {
      readonly kind: 'each_row'
      readonly rule: string
      readonly range?: { readonly min: number; readonly max: number }
    }
  /** `times` rows for each row that the write added to `of`, whose `field` is the item. Either place may be a surface. */
  | { readonly kind: 'each_new_row'; readonly of: string; readonly field: string; readonly times: number }
  | { readonly kind: 'all' }
  | { readonly kind: 'with'; readonly rule: string }

interface EffectBase {
  /** Unique among effects and related rules. */
  readonly name: string
  /** A surface's name may be unknown, or null where the effect names none: that is INDETERMINATE. */
  readonly place: { readonly table: string } | { readonly surface: string | null }
  readonly match: Selector
  readonly identityField: string
  /** All that its record may hold beside the fields that it names. Without it, the record may hold anything more. */
  readonly otherFields?: readonly string[]
  /** What the app must fill in, with a value that no rule can give. */
  readonly filledFields?: Readonly<Record<string, 'present' | 'unique'>>
  /** Params that land in no column, and the value that each must have. */
  readonly requires: Selector
  /** As the file spells them; undefined where it does not. */
  readonly forbidCollateralLoss?: boolean
  readonly forbidCollateralChange?: boolean
  readonly timeoutS: number
  readonly digest: string
}

export interface RecordWritten extends EffectBase {
  readonly kind: 'record_written'
  readonly count: Count
  readonly newOnly: boolean
  readonly columns: Selector
  readonly replaces: boolean
  /** Fields that no older record may share with the new one, whatever their case and spacing. */
  readonly duplicateKey: readonly string[]
}

export interface RecordUpdated extends EffectBase {
  readonly kind: 'record_updated'
  readonly count: Count
  readonly columns: Selector
}

export interface RecordDeleted extends EffectBase {
  readonly kind: 'record_deleted'
  readonly count: Count
}

export interface FieldEquals extends EffectBase {
  readonly kind: 'field_equals'
  readonly field: string
  readonly value: Expression
}

export interface ExactNewSet extends EffectBase {
  readonly kind: 'exact_new_set'
  readonly newRecords: readonly Selector[]
}

export type Effect = RecordWritten | RecordUpdated | RecordDeleted | FieldEquals | ExactNewSet

export interface RelatedRule {
  readonly name: string
  readonly table: string
  readonly change: ChangeKind | 'none'
  readonly link: Selector
  readonly columns: Selector
  readonly count: Count
  readonly present: boolean
  /** The link must find a row before the write, for each value that it names. */
  readonly exists?: boolean
  /** It selects among that rule's rows, as the write is to leave them, in place of the older rows. */
  readonly among?: string
  /** Its chain of links leads to the actor and to no effect, and it is not `required`, which makes it optional. */
  readonly actorOnly: boolean
}

/** What says that a row must move: an effect, or a related rule. */
export type Rule = Effect | RelatedRule

/** The frame over the records of surfaces. */
export interface SurfaceFrame {
  readonly identityField?: string
  readonly ignoreFields: readonly string[]
  readonly targetFields?: readonly string[]
  readonly targetFieldsBySurface: Readonly<Record<string, readonly string[]>>
}
