import { memoized } from '../model/collections.js'
import type { Format } from '../model/mask.js'
import type { Value } from '../model/value.js'

export type DatePart = 'year' | 'month' | 'day' | 'week' | 'weekday' | 'date' | 'time' | 'unix'

export const HASHES = ['md5', 'sha1', 'sha256'] as const

export const PLAIN_TRANSFORMS = [
  'trim',
  'lower',
  'upper',
  'capitalize',
  'capitalize_words',
  'crlf',
  'lf',
  'nfc',
  'nfkc',
  'slug',
  'html',
  'number',
  'flag',
  'digits',
  'length',
  'byte_length',
  'count',
  'sort',
  'array',
  'base64',
  'from_hex',
  'empty_as_null',
  'json',
  'json_text',
  'json_value',
  ...HASHES,
  'crc32',
  'crc32_signed',
] as const

/** What an app does to a value before it stores it. Applied to the expected value, in order. */
export type Transform =
  | { readonly name: (typeof PLAIN_TRANSFORMS)[number] }
  | { readonly name: 'replace'; readonly from: string; readonly to: string }
  /** `take` counts from 1. */
  | { readonly name: 'split'; readonly on: string; readonly take: number }
  | { readonly name: 'duration'; readonly unit: 'hours' | 'minutes' | 'seconds' }
  /** `factor` is decimal text. */
  | { readonly name: 'scale'; readonly factor: string }
  /** Of a number, or of a time's seconds. */
  | { readonly name: 'round'; readonly places: number }
  /** `length` includes the ellipsis, which is added only to a value that was cut. */
  | {
      readonly name: 'cut'
      readonly length: number
      readonly unit: 'chars' | 'bytes'
      readonly ellipsis: string
    }
  | { readonly name: 'date'; readonly part: DatePart; readonly order?: 'mdy' | 'dmy' }
  | { readonly name: 'join'; readonly separator: string }
  /** What stands between the two. A value that lacks either is INDETERMINATE. */
  | { readonly name: 'after'; readonly prefix: string; readonly suffix: string }
  /** What stands between the two marks inside a text. Unless `start` stands there just once, it is INDETERMINATE. */
  | { readonly name: 'between'; readonly start: string; readonly end: string }
  /** Only the ASCII letters and digits, and these characters. */
  | { readonly name: 'keep'; readonly characters: string }
  /** That member of a mapping, or NULL if there is none. */
  | { readonly name: 'member'; readonly key: string }
  | { readonly name: 'uuid'; readonly form: 'text' | 'hex' | 'bytes' }
  /** `mark` is the decimal mark, and `symbol` the one currency or unit that may stand beside the digits. */
  | { readonly name: 'amount'; readonly mark: '.' | ','; readonly symbol: string }
  /** `from` is the zone of a time that names none, or what a number counts. `to` is the zone that it is stored in. */
  | {
      readonly name: 'time'
      readonly format: string
      readonly from?: string
      readonly to?: string
      readonly order?: 'mdy' | 'dmy'
    }
  /** A value that the map lacks is INDETERMINATE. */
  | { readonly name: 'map'; readonly values: Readonly<Record<string, Value>> }

/** The transforms that take a whole list. */
export const LIST_TRANSFORMS: readonly Transform['name'][] = ['count', 'sort', 'array', 'join']

/** A looser comparison, which folds the expected and the stored value alike. */
export type Fold = 'text' | 'code' | 'email' | 'phone' | 'number' | 'currency' | 'date'

export type ClockUnit = 'ms' | 's' | 'minute' | 'day' | 'us' | 'ns'

export type Source =
  | { readonly is: 'literal'; readonly value: Value }
  /** With `ifSent`, a run may leave the param out, and the column must then stay as it was. */
  | { readonly is: 'param'; readonly name: string; readonly default?: Value; readonly ifSent?: true }
  | { readonly is: 'one_of'; readonly options: readonly Expression[] }
  | { readonly is: 'lookup'; readonly table: string; readonly column: string; readonly where: Selector }
  /** `rule` may be the rule's own name. `before` reads a changed row's old value. `isLater`: it is a rule further down. */
  | {
      readonly is: 'same_as'
      readonly rule: string
      readonly column: string
      readonly before: boolean
      readonly isLater?: boolean
      /** Inside a document, where `self` is the mapping, it reads the row that holds the document. */
      readonly ofHolder?: true
      /** It stands for any number that the column passed as it stepped: up to its new value, or from its old one. */
      readonly passed?: true
      /** It stands for the sum over the rule's rows, of the column times these others. */
      readonly totalBy?: readonly string[]
      /** Only the rows that share this column with the counted row are added up. */
      readonly per?: string
    }
  | { readonly is: 'template'; readonly parts: readonly Expression[] }
  /** The list item that `count: {each}` binds; of a row, `column`, by default its key; or of a list beside it. */
  | { readonly is: 'item'; readonly column?: string }
  | { readonly is: 'actor' }
  /** The date of the write, or one so many days after it. */
  | { readonly is: 'today'; readonly format: string; readonly zone: string; readonly plusDays: number }
  /** The number of an earlier rule's rows. */
  | { readonly is: 'count_of'; readonly rule: string; readonly per?: string }
  /** A number or a time. NULL on either side is no limit. */
  | { readonly is: 'at_least' | 'at_most'; readonly limit: Expression }
  /** `by` is decimal text. With `times`, the step is their product. A step down that ends below `min` is undecided. */
  | { readonly is: 'step'; readonly by: string; readonly times?: Expression; readonly min?: number }
  /** `unit` is what a stored number counts, and how coarse a stored time is. `zone` is that of a time with none. */
  | {
      readonly is: 'clock'
      readonly unit: ClockUnit
      readonly zone: string
      readonly skewS: number
      /** It lies this long after the write, as an expiry does. */
      readonly plusS?: number
    }
  /** A key, token or hash: it changed, and no other row has it. If `shared`, other new rows have it, and no older one. */
  | {
      readonly is: 'fresh'
      readonly format?: Format['alphabet']
      readonly length?: number
      readonly shared?: true
    }
  /** A number that the app draws: above 0, and below the bound. */
  | { readonly is: 'random'; readonly below: number }
  /** The words of `sent`, as a search index keeps them. It may pad a word with `ending`. */
  | { readonly is: 'words'; readonly sent: Expression; readonly ending?: string }
  /** Readings that the recordings could not tell apart. Where some hold and some do not, it is undecided. */
  | { readonly is: 'agree'; readonly parts: readonly Expression[] }
  | { readonly is: 'contains'; readonly parts: readonly Expression[] }
  /** The whole text, part by part. */
  | { readonly is: 'pattern'; readonly parts: readonly Expression[] }
  /** A part of a pattern, with any digits and letters where the sample has some. */
  | { readonly is: 'like'; readonly sample: string }
  /** A JSON or YAML mapping, whose other keys stay as they were, or with `only`, are gone. */
  | { readonly is: 'document'; readonly keys: Selector; readonly only?: true }
  /** The JSON mapping that the column held, after it has taken in `sent`. `deep` merges as RFC 7386 does. */
  | { readonly is: 'merge'; readonly sent: Expression; readonly deep: boolean }
  /** `round` counts decimal places. A result that is rounded in another way is undecided. */
  | {
      readonly is: 'sum' | 'product' | 'percent'
      readonly parts: readonly Expression[]
      readonly round?: number
      /** The further places are cut off. */
      readonly down?: true
    }
  /** The first part less the second. */
  | { readonly is: 'difference'; readonly parts: readonly Expression[] }
  /** One more than the column's greatest number in the older rows that fit `among`, or `first` if there is none. */
  | { readonly is: 'next'; readonly among: Selector; readonly first?: number }
  | { readonly is: 'address' | 'user_agent' | 'any' }

export type Expression = Source & {
  readonly transforms?: readonly Transform[]
  readonly fold?: Fold
  readonly dateOrder?: 'mdy' | 'dmy'
  readonly absentIsNull?: boolean
  /** Values that it leaves out, as a list of recipients leaves out the actor. */
  readonly except?: Expression
  /** It also holds for a column of a changed row that did not move. */
  readonly optional?: boolean
  /** It covers only a cell that was empty before. One that moves from another value is undecided. */
  readonly wasEmpty?: boolean
  /** It covers only a cell that was not greater than its new value, or with a clock, whose time had passed. */
  readonly wasLess?: boolean
}

/** Column name to expression. */
export type Selector = Readonly<Record<string, Expression>>

/** The expression and every expression inside it. */
export const within: (expression: Expression) => readonly Expression[] = memoized((expression) => [
  expression,
  ...childrenOf(expression)
    .concat(expression.except ?? [])
    .flatMap(within),
])

function childrenOf(expression: Expression): readonly Expression[] {
  if (expression.is === 'one_of') return expression.options
  if (expression.is === 'step' && expression.times) return [expression.times]
  if ('sent' in expression) return [expression.sent]
  if ('limit' in expression) return [expression.limit]
  if ('parts' in expression) return expression.parts
  if (expression.is === 'document') return Object.values(expression.keys)
  if (expression.is === 'next') return Object.values(expression.among)
  return expression.is === 'lookup' ? Object.values(expression.where) : []
}

export type ExpressionForm = Source['is'] | 'total' | 'open_question'

/** As in `{item: "#"}`, which reads an item's place in its list. */
export const PLACE = '#'

/** The forms that stand for values, as opposed to tests of a stored one. */
export const VALUE_FORMS: readonly ExpressionForm[] = [
  'literal',
  'param',
  'one_of',
  'lookup',
  'same_as',
  'template',
  'item',
  'actor',
  'count_of',
  'today',
]

/** The forms that test a stored value, and stand only in `columns`. */
export const COLUMN_FORMS: readonly ExpressionForm[] = [
  'fresh',
  'random',
  'words',
  'agree',
  'contains',
  'pattern',
  'document',
  'merge',
  'sum',
  'product',
  'percent',
  'difference',
  'total',
  'next',
  'at_least',
  'at_most',
  'address',
  'user_agent',
  'open_question',
]

export function paramsIn(expression: Expression): string[] {
  return within(expression).flatMap((part) => (part.is === 'param' ? [part.name] : []))
}
