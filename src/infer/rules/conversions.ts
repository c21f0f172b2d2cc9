// Transforms that are derived from the recorded values: `eq.42` stored as 42, or `$1,250.00` as 125000. Each is
// offered only if the moved rows of every save hold what it gives.
import { fromBase64, symbolOf } from '../../judge/values/spellings.js'
import { isPlainNumber } from '../../model/decimal.js'
import { jsonOf } from '../../model/json.js'
import { textOf } from '../../model/value.js'
import { converted, type Habit, isStored, type SentValues } from './habit.js'
import type { IndexedSave } from './indexed-save.js'
import { timeConversions } from './time-conversions.js'

export interface Conversion {
  readonly habit: Habit
  /** It loses nothing, so its value names a row as well as a sent id does. */
  readonly isId?: boolean
  /** Others that fit the recordings too, and would part from it on other values. */
  readonly rivals?: readonly Habit[]
}

const SCALES = ['100', '1000', '0.01', '0.001', '60']
const SEPARATORS = [',', ', ', ' ', ';', '; ', '|', '\n']
/** The last number or UUID in a text. */
const ID_INSIDE = /^(.*?[^\d\s])?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d+)([^\w\s]{0,3})$/i

export function conversions(saves: readonly IndexedSave[], sent: SentValues): Conversion[] {
  const texts = sent.flat().flatMap((value) => (value === null || value === '' ? [] : [textOf(value)]))
  const [first] = texts
  if (first === undefined || first.length > 200) return []
  // A field that is left empty holds no amount and no time.
  const blank: Habit = sent.flat().includes('') ? [{ name: 'empty_as_null' }] : []
  const fitting = (habits: readonly Habit[]): Habit[] =>
    habits.map((habit) => [...blank, ...habit]).filter((habit) => isStored(saves, sent, habit))
  // A word such as `v1` holds a number by chance, and a text that some row has is that row's name.
  const isWord = new Set(texts).size === 1 && /^[\w.-]*[a-z]\d+$/i.test(first) && first.length < 8
  const inside = isWord || isStored(saves, sent, []) ? [] : fitting(idHabits(first))
  const ids = inside.length > 0 && isName(saves, first) ? [] : inside
  const amounts = amountHabits(texts).flatMap((marks) => withRivals(fitting(marks)))
  const times = timeConversions(saves, sent, fitting).flatMap(withRivals)
  const rounded = texts.every(isPlainNumber) ? withRivals(fitting(roundings(saves))) : []
  return [...ids.map((habit) => ({ habit, isId: true })), ...amounts, ...times, ...rounded]
}

/** What the written tables' own columns do to a longer number. One of two places or fewer may be losing cents. */
function roundings(saves: readonly IndexedSave[]): Habit[] {
  const places = saves.flatMap(({ changes, database }) =>
    database.period.tables
      .filter(({ name }) => changes.some(({ table }) => table === name))
      .flatMap(({ columns }) =>
        columns.flatMap(({ type, keeps }) => (type === 'decimal' ? (keeps?.places ?? []) : [])),
      ),
  )
  return [...new Set(places)].filter((count) => count > 2).map((count) => [{ name: 'round', places: count }])
}

function isName(saves: readonly IndexedSave[], text: string): boolean {
  return saves.some(({ database }) =>
    Object.values(database.before).some(({ rows }) => rows.some((row) => Object.values(row).includes(text))),
  )
}

function withRivals([habit, ...rivals]: readonly Habit[]): Conversion[] {
  return habit ? [{ habit, rivals }] : []
}

/** An id in a filter, a link or a global id: `eq.7`, `/api/items/7`, `Items(7)`, or `Item:7` in base64. */
function idHabits(text: string): Habit[] {
  const inside = (whole: string): Habit[] => {
    const [, prefix = '', , suffix = ''] = ID_INSIDE.exec(whole) ?? []
    const operator = /^eq\./.exec(whole)?.[0]
    if (operator) return [[{ name: 'after', prefix: operator, suffix: '' }]]
    // In `12.50`, 50 is no id.
    return /[^\d.,+-]/.test(prefix) ? [[{ name: 'after', prefix, suffix }]] : []
  }
  const plainText = text.length > 3 ? fromBase64(text) : undefined
  const encoded = plainText === undefined ? [] : [...inside(plainText), []]
  const ways: Habit[] = [[], ...inside(text), ...encoded.map((rest): Habit => [{ name: 'base64' }, ...rest])]
  const forms = (['text', 'hex', 'bytes'] as const).map((form): Habit => [{ name: 'uuid', form }])
  // `INV-0042` names the row 42.
  const isPadded = (way: Habit): boolean => /^0\d+$/.test(textOf(converted(text, way) ?? ''))
  return ways.flatMap((way) => [
    ...(way.length > 0 ? [way] : []),
    ...(isPadded(way) ? [[...way, { name: 'number' } as const]] : []),
    ...forms.map((form) => [...way, ...form]),
  ])
}

/** `SAVE10` names a coupon, where `USD10` is an amount. */
const CODE = new RegExp(`^(?!(${Intl.supportedValuesOf('currency').join('|')})\\d)[a-z]{3,}\\d+$`, 'i')

/** For each unit, the readings of the decimal mark. Whole amounts fit both. */
function amountHabits(texts: readonly string[]): Habit[][] {
  const scales = SCALES.map((factor): Habit => [{ name: 'scale', factor }])
  if (texts.every(isPlainNumber)) return scales.map((scale) => [scale])
  const symbol = texts.map(symbolOf).find(Boolean) ?? ''
  if (texts.every((text) => CODE.test(text))) return []
  return [[], ...scales].map((scale) =>
    (['.', ','] as const).map((mark): Habit => [{ name: 'amount', mark, symbol }, ...scale]),
  )
}

/** The ways in which one cell holds a whole list. */
export function listConversions(saves: readonly IndexedSave[], lists: SentValues): Conversion[] {
  // A list of one is its own item, whatever would stand between two.
  const separators = lists.some(({ length }) => length > 1) ? SEPARATORS : []
  const habits: Habit[] = [
    [{ name: 'array' }],
    ...separators.map((separator): Habit => [{ name: 'join', separator }]),
  ]
  const wholes = lists.map((items) => [{ json: jsonOf(items) }])
  // A list that was always sent in order may be sorted by the app.
  return habits.flatMap((habit) =>
    withRivals([habit, [{ name: 'sort' } as const, ...habit]].filter((way) => isStored(saves, wholes, way))),
  )
}
