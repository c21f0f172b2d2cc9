import { canonicalJson } from '../../model/json.js'
import type { Column } from '../../model/schema.js'
import { textOf } from '../../model/value.js'
import { clockBehind } from './explain-motion.js'
import type { ValueOrigin, Spelled } from './value-origin.js'
import { isDistinctive, isLone, plain, type Sample, storedIn } from './indexed-save.js'

const LONGEST_TEXT = 20_000
const LONGEST_FIXED_TEXT = 400
const WORD = /[\p{L}\p{N}]/u

/** Reads the stored texts as the same fixed text around the values of some sources, if they are. */
export function findTemplate(
  column: Column,
  samples: readonly Sample[],
  sources: readonly ValueOrigin[],
): Spelled[] | undefined {
  const texts = samples.map((sample) => plain(storedIn(sample, column.name)))
  if (texts.some((text) => text.length > LONGEST_TEXT || text === '\0')) return undefined
  const fillers = fillersOf(texts, samples, sources)

  const parts: Spelled[] = []
  let places = texts.map(() => 0)
  while (texts.some((text, at) => (places[at] ?? 0) < text.length)) {
    const filler = fillerAt(fillers, texts, places)
    const letters = texts.map((text, at) => text[places[at] ?? 0] ?? '')
    if (!filler && new Set(letters).size > 1) return undefined
    const last = parts.at(-1)
    if (filler) parts.push(filler.source.spelled)
    else if (typeof last === 'string') parts[parts.length - 1] = last + letters[0]
    else parts.push(letters[0] ?? '')
    places = places.map((place, at) => place + (filler?.values[at]?.length ?? 1))
  }
  const fixed = parts.filter((part) => typeof part === 'string').join('')
  // One recording cannot tell fixed text from a number or a time that happened to be there.
  if (fixed.length > LONGEST_FIXED_TEXT || (isLone(samples) && /\d/.test(fixed))) return undefined
  // Nor can several that were made in one minute. A time in whole minutes is more likely a constant.
  const minutes = samples.map(({ save }) =>
    new Date(save.database.period.closedAt).toISOString().slice(13, 17),
  )
  if (minutes.every((minute) => new RegExp(`\\d\\d${minute}(?!00)`).test(fixed))) return undefined
  return parts.some((part) => typeof part !== 'string') ? parts : undefined
}

/** A source whose value stands in each sample's text. */
interface Filler {
  readonly source: ValueOrigin
  readonly values: readonly string[]
}

/** The longest first. */
export function fillersOf(
  texts: readonly string[],
  samples: readonly Sample[],
  sources: readonly ValueOrigin[],
): Filler[] {
  const lone = isLone(samples)
  const fillers = sources.flatMap((source) => {
    const values = samples
      .map((sample) => source.at(sample))
      .map(([value, other]) => (value && other === undefined ? textOf(value) : ''))
    const telling = lone ? isDistinctive(values[0]) || isNumbering(source) : new Set(values).size > 1
    const stands = telling && values.every((value, at) => value !== '' && texts[at]?.includes(value))
    return stands && !clockBehind(source, samples) ? [{ source, values }] : []
  })
  return fillers.sort((a, b) => b.values.join('').length - a.values.join('').length)
}

export function fillerAt(
  fillers: readonly Filler[],
  texts: readonly string[],
  places: readonly number[],
): Filler | undefined {
  return fillers.find(({ values }) =>
    values.every((value, at) => standsAt(texts[at] ?? '', value, places[at] ?? 0)),
  )
}

/** The template with the source in place of its value, if that never varied and stands in the fixed text. */
export function withSteadyFiller(
  parts: readonly Spelled[],
  samples: readonly Sample[],
  source: ValueOrigin,
): Spelled[] | undefined {
  const [value = '', other] = new Set(samples.map((sample) => textOf(source.at(sample)[0] ?? '')))
  if (other !== undefined || !(isDistinctive(value) || /^\d{2,}$/.test(value))) return undefined
  if (clockBehind(source, samples)) return undefined
  const filled = parts.flatMap((part): Spelled[] => {
    if (typeof part !== 'string') return [part]
    const place = part.indexOf(value)
    return place >= 0 && standsAt(part, value, place)
      ? [part.slice(0, place), source.spelled, part.slice(place + value.length)].filter((one) => one !== '')
      : [part]
  })
  return filled.includes(source.spelled) && !parts.includes(source.spelled) ? filled : undefined
}

/** The template with each other source whose values were those of one of its parts, and need not stay so. */
export function withTwinFillers(
  parts: readonly Spelled[],
  samples: readonly Sample[],
  sources: readonly ValueOrigin[],
): Spelled[][] {
  const textsOf = (source: ValueOrigin): string => samples.map((one) => plain(source.at(one)[0])).join('\0')
  return sources
    .filter(({ spelled }) => parts.includes(spelled))
    .flatMap((used) =>
      sources
        .filter((other) => mayPart(used, other) && textsOf(other) === textsOf(used))
        .map((twin) => parts.map((part) => (part === used.spelled ? twin.spelled : part))),
    )
}

function mayPart(used: ValueOrigin, { kind, name, named, space, transformed }: ValueOrigin): boolean {
  if (Boolean(transformed) !== Boolean(used.transformed)) return false
  // On a first edit, a cell's old value may still equal another cell of its row, as a display name does the login.
  if (used.kind === 'same_as') return kind === 'before' && named === used.named
  // A sent number may have run in step with the new rows' ids.
  const isNewKey =
    kind === 'same_as' && named?.change === 'added' && space === named.table && named.table.key.includes(name)
  return used.kind === 'param' && ((isNewKey && !named.sentColumns.has(name)) || kind === 'own_key')
}

/** In a JSON document, text that stands inside a string is escaped, though no recorded value may have needed it. */
export function escapedInJson(
  parts: readonly Spelled[],
  { column, samples }: { readonly column: Column; readonly samples: readonly Sample[] },
  sources: readonly ValueOrigin[],
): readonly Spelled[] {
  const isDocument = (text: string): boolean => /^[[{]/.test(text) && canonicalJson(text) !== undefined
  if (!samples.every((sample) => isDocument(plain(storedIn(sample, column.name))))) return parts
  return parts.map((part) => {
    const source = sources.find(({ spelled }) => spelled === part)
    const texts = samples.map((sample) => plain(source?.at(sample)[0]))
    const isBare = texts.every((text) => JSON.stringify(text) === `"${text}"` && !isDocument(text))
    // A word can stand nowhere but inside a string.
    const isText = texts.some((text) => /\p{L}/u.test(text) && canonicalJson(text) === undefined)
    if (!source || source.space || !isBare || !isText) return part
    const transforms = [source.spelled.transform ?? []].flat()
    if (transforms.includes('json_text') || 'map' in source.spelled) return part
    return {
      ...source.spelled,
      transform: transforms.length > 0 ? [...transforms, 'json_text'] : 'json_text',
    }
  })
}

function isNumbering({ kind, named, space, transformed }: ValueOrigin): boolean {
  return (
    kind === 'own_key' ||
    (kind === 'param' && !transformed) ||
    (kind === 'same_as' && named?.isEffect === true && space === named.table)
  )
}

/** `1` does not stand at the start of `12`. */
export function standsAt(text: string, value: string, place: number): boolean {
  if (!text.startsWith(value, place)) return false
  const pattern = /^\d+$/.test(value) ? /\d/ : WORD
  const runsOn = (inside: string | undefined, outside: string | undefined): boolean =>
    pattern.test(inside ?? '') && pattern.test(outside ?? '')
  return !runsOn(value[0], text[place - 1]) && !runsOn(value.at(-1), text[place + value.length])
}
