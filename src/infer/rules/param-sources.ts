import { LIST_TRANSFORMS, type Transform } from '../../contract/expression.js'
import { attempt, Indeterminate } from '../../judge/indeterminate.js'
import { transformed } from '../../judge/values/transform.js'
import { jsonOf } from '../../model/json.js'
import { cell, fingerprint, isList, type Value } from '../../model/value.js'
import { type Conversion, conversions, listConversions } from './conversions.js'
import { converted, type Habit, isStored } from './habit.js'
import { otherDays } from './time-conversions.js'
import type { ValueOrigin } from './value-origin.js'
import type { IndexedSave } from './indexed-save.js'

/** The transforms that apps commonly apply to a value, the likeliest first. */
const HABITS: readonly Habit[] = [
  ...(['trim', 'lower', 'upper', 'crlf', 'lf'] as const).map((name) => [{ name }]),
  ...(['lower', 'upper', 'crlf', 'lf'] as const).map((name) => [{ name: 'trim' as const }, { name }]),
  ...(
    [
      'empty_as_null',
      'capitalize_words',
      'nfc',
      'nfkc',
      'slug',
      'html',
      'json_text',
      'number',
      'flag',
    ] as const
  ).map((name) => [{ name }]),
  // Libraries differ in how they escape quotes.
  ...['&#039;', '&#x27;', "'"].map((to): Habit => [{ name: 'html' }, { name: 'replace', from: '&#39;', to }]),
  [{ name: 'html' }, { name: 'replace', from: '&quot;', to: '&#34;' }],
  ...['_', '-', ''].flatMap((to): Transform[][] => [
    [{ name: 'replace', from: ' ', to }],
    [{ name: 'lower' }, { name: 'replace', from: ' ', to }],
  ]),
  ...['#', '-'].flatMap((from): Transform[][] => [[{ name: 'replace', from, to: '' }]]),
  [{ name: 'digits' }],
  [{ name: 'replace', from: ',', to: '.' }, { name: 'number' }],
  [{ name: 'scale', factor: '100' }],
  [{ name: 'trim' }, { name: 'empty_as_null' }],
  ...(['md5', 'sha1', 'sha256', 'crc32', 'crc32_signed'] as const).map((name) => [{ name }]),
  ...(['hours', 'minutes', 'seconds'] as const).map((unit) => [{ name: 'duration' as const, unit }]),
  ...(['date', 'unix', 'time', 'year', 'month', 'week', 'day'] as const).flatMap((part) =>
    [undefined, 'dmy' as const, 'mdy' as const].map((order) => [{ name: 'date' as const, part, order }]),
  ),
  ...[1, 2].map((take) => [{ name: 'split' as const, on: '/', take }]),
]

export function spellTransform(transform: Transform): unknown {
  switch (transform.name) {
    case 'replace':
      return { replace: transform.from, with: transform.to }
    case 'split':
      return { split: transform.on, take: transform.take }
    case 'scale':
      return { scale: Number(transform.factor) }
    case 'round':
      return { round: transform.places }
    case 'duration':
      return { duration: transform.unit }
    case 'date':
      return { date: transform.part, ...(transform.order && { order: transform.order }) }
    case 'cut':
      return {
        cut: transform.length,
        unit: transform.unit,
        ...(transform.ellipsis && { ellipsis: transform.ellipsis }),
      }
    case 'join':
      return { join: transform.separator }
    case 'after':
      return { after: transform.prefix, ...(transform.suffix && { before: transform.suffix }) }
    case 'member':
      return { member: transform.key }
    case 'between':
      return { between: transform.start, and: transform.end }
    case 'uuid':
      return { uuid: transform.form }
    case 'amount':
      return { amount: transform.mark, ...(transform.symbol && { symbol: transform.symbol }) }
    case 'time':
      return { time: transform.format, from: transform.from, to: transform.to, order: transform.order }
    case 'map':
      return { map: transform.values }
    default:
      return transform.name
  }
}

export function spellHabit(habit: Habit): { transform?: unknown } {
  const steps = habit.map(spellTransform)
  return steps.length > 0 ? { transform: steps.length > 1 ? steps : steps[0] } : {}
}

/** A value as it was sent, as an id in another form, after a common transform, and after any other conversion. */
function likeliestFirst(derived: readonly Conversion[], habits: readonly Habit[]): Conversion[] {
  return [
    { habit: [] },
    ...derived.filter(({ isId }) => isId),
    ...habits.map((habit) => ({ habit })),
    ...derived.filter(({ isId }) => !isId),
  ]
}

/** Of any other text, the digits are a small part, which some id equals by chance. */
function isPhoneLike(value: Value): boolean {
  return typeof value === 'string' && /^\+?(?:[ ()./-]*\d){7,}$/.test(value)
}

export function paramNames(saves: readonly IndexedSave[]): string[] {
  return [...new Set(saves.flatMap((save) => Object.keys(save.params)))]
}

/** Each param as it was sent, and after each common transform that makes a difference to it. */
export function paramSources(saves: readonly IndexedSave[]): ValueOrigin[] {
  const sources = paramNames(saves).flatMap((name) => {
    const seen = new Set<string>()
    const sent = saves.map((save) => save.items(name))
    const ways = saves.some((save) => isList(cell(save.params, name)))
      ? likeliestFirst(listConversions(saves, sent), [])
      : likeliestFirst(conversions(saves, sent), HABITS)
    return ways.flatMap(({ habit, isId, rivals = [] }) => {
      if (habit[0]?.name === 'digits' && !sent.flat().every(isPhoneLike)) return []
      const source = paramSource(saves, name, habit)
      const values = JSON.stringify(saves.map((save) => source?.at({ save, row: {} }).map(fingerprint)))
      if (!source || seen.has(values)) return []
      seen.add(values)
      const others = [...rivals, ...otherDays(habit, sent.flat())].flatMap(
        (rival) => paramSource(saves, name, rival) ?? [],
      )
      return [{ ...source, rivals: others, ...(isId && { transformed: false }) }]
    })
  })
  return [
    ...sources.filter((source) => !source.transformed),
    ...sources.filter((source) => source.transformed),
  ]
}

export function paramSource(
  saves: readonly IndexedSave[],
  name: string,
  habit: readonly Transform[],
): ValueOrigin | undefined {
  const sent = saves.map((save) => cell(save.params, name))
  // A form leaves out an unticked box, and an API client an empty field.
  const isFlag = habit.some((transform) => transform.name === 'flag')
  const hasDefault = sent.includes(undefined) || (isFlag && sent.includes('on'))
  if (habit.some((step) => !LIST_TRANSFORMS.includes(step.name)) && sent.some(isList)) return undefined
  const values = attempt(() =>
    sent.map(
      (param): Value =>
        habit.reduce(transformed, isList(param) ? { json: jsonOf(param) } : param === undefined ? '' : param),
    ),
  )
  if (values instanceof Indeterminate) return undefined
  const part = habit.find((transform) => transform.name === 'date')?.part
  return {
    spelled: {
      param: name,
      ...(hasDefault && { default: '' }),
      ...spellHabit(habit),
    },
    kind: 'param',
    name:
      part && ['year', 'month', 'week', 'day'].includes(part)
        ? part
        : (cell(saves[0]?.segments, name) ?? name),
    transformed: habit.length > 0,
    at: ({ save }) => values.slice(save.index, save.index + 1),
  }
}

/** A list's item as it was sent, and after each transform whose results the moved rows hold. */
export function itemSources(saves: readonly IndexedSave[], list: string): ValueOrigin[] {
  const sent = saves.map((save) => save.items(list))
  const sourceOf = (habit: Habit): ValueOrigin => ({
    spelled: { item: list, ...spellHabit(habit) },
    kind: 'item',
    name: list,
    transformed: habit.length > 0,
    at: ({ save, item = -1 }) =>
      save
        .items(list)
        .slice(item, item + 1)
        .map((value) => converted(value, habit) ?? null),
  })
  const seen = new Set<string>()
  const habits = HABITS.filter(
    (habit) =>
      isStored(saves, sent, habit) && (habit[0]?.name !== 'digits' || sent.flat().every(isPhoneLike)),
  )
  return likeliestFirst(conversions(saves, sent), habits).flatMap(({ habit, isId, rivals = [] }) => {
    const values = JSON.stringify(sent.flat().map((value) => converted(value, habit)))
    if (seen.has(values)) return []
    seen.add(values)
    return [{ ...sourceOf(habit), rivals: rivals.map(sourceOf), ...(isId && { transformed: false }) }]
  })
}

export function paramOf(source: ValueOrigin): string {
  return String(source.spelled.param)
}
