// A new row may hold something that looks fixed only because the recordings never varied it: the one actor's or parent's id in a
// log's text, a list's length, a date's month, today's date, or a title that each save sent back unchanged. Each gets its other reading under `agree`.
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { distinctCount, isDistinctive, plain } from './indexed-save.js'
import { soundsLikeId, stemOf, wordsOf } from './names.js'
import { daysIn, originOf, TODAYS } from './today.js'
import type { Named, Spelled, ValueOrigin } from './value-origin.js'

/** What stands before a user's id, as in `user:1`, `/users/1` and `"by":{"id":1`. */
const USER_CUE = String.raw`(?<=(?:user|actor|author|creator|editor|(?<![a-z])by)s?(?:\W{0,4}_?id)?\W{1,4})`
const ALONE = String.raw`(?<![\w.:/-])`

const MONTH_LENGTH = 'YYYY-MM'.length

/** A value that every recording had, and where in a text it may stand. */
interface Steady {
  readonly spelled: Spelled
  readonly pattern: RegExp
  /** A cell that holds nothing else has been explained already. */
  readonly isInText?: boolean
  /** The rule whose reference it is. A column that holds nothing else has its readings already. */
  readonly owner?: { readonly name: string | undefined }
}

export function withSteadyParts(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const steady = steadyValues(evidence, rules)
  const [record, [own]] = [evidence.named[0], rules]
  return rules.map((rule) => {
    const { columns = {}, match, change, kind } = rule.keys
    if ((change !== 'added' && kind !== 'record_written') || !isJsonObject(columns) || !record || !own)
      return rule
    const amended = (terms: Readonly<Record<string, unknown>>): Record<string, unknown> => {
      const olds = oldValues(record, own, terms)
      const entries = Object.entries(terms).map(([name, term]) => {
        if (isJsonObject(term) && isJsonObject(term.document))
          return [name, { ...term, document: amended(term.document) }]
        const readings = readingsOf(term)
        const rivals = [
          ...(cell(olds, name) ?? []),
          ...steady
            .filter(({ owner }) => owner?.name !== rule.keys.name)
            .flatMap((one) => filled(name, readings[0], one)),
        ]
        const fresh = distinct(rivals).filter((one) =>
          readings.every((old) => JSON.stringify(old) !== JSON.stringify(one)),
        )
        return [name, fresh.length > 0 ? { agree: [...readings, ...fresh] } : term]
      })
      return Object.fromEntries(entries)
    }
    const withRivals = amended(columns)
    const keys = { ...rule.keys, ...(rule.keys.columns !== undefined && { columns: withRivals }) }
    if (!isJsonObject(match)) return { ...rule, keys }
    // A `match` cannot hold `agree`, so such a text is tested once the record is found.
    const texts = Object.entries(match).filter(([, term]) => isJsonObject(term) && 'template' in term)
    const doubted = Object.entries(amended(Object.fromEntries(texts))).filter(
      ([, term]) => readingsOf(term).length > 1,
    )
    if (doubted.length === 0) return { ...rule, keys }
    const rest = Object.entries(match).filter(([name]) => doubted.every(([other]) => other !== name))
    const moved = { ...Object.fromEntries(doubted), ...withRivals }
    return { ...rule, keys: { ...keys, match: Object.fromEntries(rest), columns: moved } }
  })
}

function steadyValues(
  { saves, actors, lengths, params, schema, rows, named }: KindEvidence,
  rules: readonly DraftRule[],
): Steady[] {
  const standing = (source: ValueOrigin, before: string, after: string, flags = 'i'): Steady[] => {
    const values = saves.map((save) => source.at({ save, row: {} })[0])
    const text = plain(values[0]).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    const pattern = new RegExp(`${before}${text}${after}`, flags)
    return distinctCount(values) === 1 ? [{ spelled: source.spelled, pattern }] : []
  }
  const isName = ({ place, at }: ValueOrigin): boolean => {
    const all = place ? schema.valuesOf(place.table, place.column.name) : []
    return (
      all.length > 1 &&
      distinctCount(all) === all.length &&
      saves.every((save) => isDistinctive(at({ save, row: {} })[0]))
    )
  }
  const fixed = JSON.stringify(rules.map(({ keys }) => [keys.match, keys.columns]))
  const days = daysIn({ text: fixed, when: saves[0]!.database.period }).map(({ today }) => originOf(today))
  return [
    ...actors.filter(({ kind }) => kind === 'actor').flatMap((one) => standing(one, USER_CUE, '(?!\\w)')),
    ...actors
      .filter((one) => one.kind === 'actor_row' && isName(one))
      .flatMap((one) => standing(one, ALONE, '(?=[ ,"]|\\.?$)')),
    // A parent's or a tenant's id follows its name, as in `/projects/61` and `org-71`.
    ...[...actors, ...rows.filter((one) => one.named === named[0] && one.named?.single)]
      .filter(
        ({ kind, name, space }) => ['actor_row', 'same_as'].includes(kind) && (space || soundsLikeId(name)),
      )
      .flatMap((one) => {
        const words = [one.name, one.space?.name ?? ''].flatMap((name) => stemOf(name).at(-1) ?? [])
        const cue = String.raw`(?<=(?<![a-z])(?:${words.join('|')})s?(?:\W{0,4}_?id)?[\W_]{1,4})`
        const found = words.length > 0 ? standing(one, cue, '(?![a-z\\d])') : []
        return found.map((steady) => ({ ...steady, owner: { name: one.named?.name } }))
      }),
    ...params
      .filter(
        (one) =>
          !one.transformed &&
          saves.every((save) => /^\d{4}-\d\d-\d\d/.test(plain(one.at({ save, row: {} })[0]))),
      )
      .flatMap(({ spelled, at, ...one }) => {
        const month: ValueOrigin = {
          ...one,
          spelled: { ...spelled, transform: { cut: MONTH_LENGTH, unit: 'chars' } },
          at: (sample) => at(sample).map((value) => plain(value).slice(0, MONTH_LENGTH)),
        }
        return standing(month, '(?<!\\d)', '(?!-?\\d)')
      }),
    // Only the whole of a date counts, and not the year in it as well.
    ...TODAYS.flatMap((one) =>
      standing(
        one,
        String.raw`(?<!\d|\d\d[./-]\d\d[./-])`,
        String.raw`(?!\d|[/-]\d\d(?!\d)|(?<=[a-z])[a-z])`,
        '',
      ),
    ),
    ...days.flatMap((one) => standing(one, '(?<!\\d)', '(?!\\d)')).map((one) => ({ ...one, isInText: true })),
    ...lengths.flatMap((one) => standing(one, ALONE, '(?= [a-z])')),
  ]
}

/** The constant or the template with the source in its value's place. A key's name counts as text before its value. */
function filled(name: string, term: unknown, { spelled, pattern, owner, isInText }: Steady): unknown[] {
  const parts: unknown[] = isJsonObject(term) && Array.isArray(term.template) ? term.template : [term]
  const template = parts.flatMap((part) => {
    if (typeof part !== 'string') return [part]
    const lead = !owner && parts.length === 1 && /^\d+$/.test(part) ? `${wordsOf(name).join(' ')}: ` : ''
    const found = pattern.exec(lead + part)
    const at = (found?.index ?? -1) - lead.length
    if (!found || at < 0) return [part]
    return [part.slice(0, at), spelled, part.slice(at + found[0].length)].filter((one) => one !== '')
  })
  if (!template.includes(spelled) || parts.includes(spelled) || (isInText && template.length === 1)) return []
  return [template.length === 1 ? spelled : { template }]
}

/** A revision that keeps the old body may keep the old title too, though that always equalled the sent one. */
function oldValues(
  record: Named,
  rule: DraftRule,
  terms: Readonly<Record<string, unknown>>,
): Record<string, unknown[]> {
  const columnOf = (term: unknown): string | undefined => {
    const [first] = readingsOf(term)
    if (!isJsonObject(first) || first.before) return undefined
    const isSame = ([column, own]: [string, unknown]): boolean =>
      first.same_as === `${record.name}.${column}` ||
      ('param' in first && JSON.stringify(own) === JSON.stringify(first))
    return Object.entries(allTerms(rule)).find(isSame)?.[0]
  }
  const keepsOld = Object.values(terms).some((term) => {
    const [first] = readingsOf(term)
    return isJsonObject(first) && first.before && String(first.same_as).startsWith(`${record.name}.`)
  })
  const held = Object.entries(terms).map(([name, term]) => ({ name, column: columnOf(term) }))
  const keepsNew = held.some(({ column }) => column !== undefined && isMoved(record, column))
  const isUnmoved = (column: string): boolean =>
    isJsonObject(rule.keys.columns) &&
    column in rule.keys.columns &&
    record.rows.flat().every(({ before, after }) => sameValue(cell(before, column), cell(after, column)))
  return Object.fromEntries(
    held.flatMap(({ name, column }) =>
      keepsOld && column !== undefined && isUnmoved(column) && (!keepsNew || /^(old|prev)/i.test(name))
        ? [[name, [{ same_as: `${record.name}.${column}`, before: true }]]]
        : [],
    ),
  )
}
