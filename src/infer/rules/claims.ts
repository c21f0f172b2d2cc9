// What the check says of a written row can be tried on its precedents: whether a column holds its constant or its
// source, and whether a related row is there.
import { parseTime } from '../../judge/values/time.js'
import { distinct, groupBy, memoized } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import { isMoved, linkOf } from './earlier-states.js'
import { readingsOf } from './explanation.js'
import { distinctCount, type IndexedSave, isBlank, plain } from './indexed-save.js'
import { soundsLikeLatest, soundsLikeType } from './names.js'
import { references, sameAs } from './relatives.js'
import type { Cell } from './sent-choices.js'
import { hasChildAmong, hasPlainKey, plainColumns, unwrittenChildren } from './surroundings.js'
import { readerOf } from './term-readers.js'
import { dayOf } from './today.js'
import type { Written } from './written-rows.js'

/** Something that held of every recorded row. */
export interface Claim {
  /** Its name in a comment. */
  readonly label: string
  /** Whether it holds of each older row. Undefined where that cannot be told. */
  readonly held: readonly (boolean | undefined)[]
  /** It is about the row's own cells only. */
  readonly isOwn?: boolean
  /** It is the constant that says what sort of row this is. */
  readonly isType?: boolean
  /** It says that the row has no children in some table. */
  readonly isOfChildren?: boolean
  /** For a copy, the row that each older one would have it from. */
  readonly sources?: readonly (Row | undefined)[]
  /** Where it does not hold, whether the row has the claimed text in another spelling. */
  readonly isRespelled?: readonly boolean[]
}

/** The claims that hold of some older rows and not of others. `all` has the rules that may add a row beside the subject's. */
export function contradictedClaims(subject: Written, all: readonly Written[]): Claim[] {
  const claims = [
    ...childlessClaims(subject),
    ...columnClaims(subject, subject, (row) => [row]),
    ...all.flatMap((other) => relatedClaims(subject, other)),
    ...all.flatMap((other) => stampedParents(subject, other)),
    // Of claims that hold of the same rows, the last is kept, and these need the least evidence.
    ...steadyCells(subject),
    ...steadySpans(subject),
  ]
  // Rows of another type, as events are among comments, come from other writes, and bear only on the type itself.
  const types = claims.filter(({ isType }) => isType)
  const amongAlike = (claim: Claim): Claim => ({
    ...claim,
    held: claim.held.map((one, at) =>
      claim.isType || types.every(({ held }) => held[at]) ? one : undefined,
    ),
  })
  return distinct(
    claims.map(amongAlike).filter(({ held }) => held.includes(true) && held.includes(false)),
    ({ held }) => held.join(),
  )
}

/** The claims that some older row bears out only in another spelling. */
export function textClaims(subject: Written, all: readonly Written[]): Claim[] {
  return [
    ...columnClaims(subject, subject, (row) => [row]),
    ...all.flatMap((other) => relatedClaims(subject, other)),
  ].filter(({ isRespelled }) => isRespelled?.includes(true))
}

/** Whether the stored text has the other's runs of ASCII letters and digits, in their order. */
function hasRunsOf(stored: string, text: string): boolean {
  let from = 0
  const runs = text.match(/[a-z\d]+/gi) ?? []
  return runs.length > 0 && runs.every((run) => (from = stored.indexOf(run, from) + 1) > 0)
}

/** A column always held one constant, one number with another column, or a stamp. */
function steadyCells(subject: Written): Claim[] {
  const { evidence, named, terms, sent, saved, older } = subject
  const waiting = yetToBeWritten(subject)
  const columns = plainColumns(evidence, named.table)
  const isNew = named.change === 'added'
  return columns.flatMap((column, at) => {
    // An edit may also move a column in which only its precedents differ, as a return does a fine.
    const isUntouched =
      waiting.length > 0 && distinctCount([...waiting, ...saved].map((row) => cell(row, column))) === 1
    if (!isNew && !isMoved(named, column) && !isUntouched) return []
    if (isNew && JSON.stringify(terms[column] ?? '').includes('"is":"clock"'))
      return [{ label: column, held: older.map((row) => !isBlank(cell(row, column))) }]
    const values = saved.map((row) => cell(row, column))
    const as = (wanted: (row: Row) => Cell): Claim[] => {
      const holds = (row: Row): boolean => sameValue(cell(row, column), wanted(row))
      return saved.every(holds) ? [{ label: column, held: older.map(holds), isOwn: true }] : []
    }
    if (distinctCount(values) === 1)
      return sent.has(column)
        ? []
        : as(() => values[0]).map((claim) => ({ isType: isNew && soundsLikeType(column), ...claim }))
    return (values.every(isNumber) ? columns.slice(0, at) : []).flatMap((other) =>
      as((row) => cell(row, other)),
    )
  })
}

/** A time always lay as far from the row's own stamp, as a loan's due date does. */
function steadySpans({ terms, saved, older }: Written): Claim[] {
  const reads = (column: string, pattern: RegExp): boolean => pattern.test(JSON.stringify(terms[column]))
  const later = Object.keys(terms).filter((column) => reads(column, /"plus_(s|days)"/))
  const stamps = Object.keys(terms).filter(
    (column) => !later.includes(column) && reads(column, /"is":"clock"|"today":"YYYY-MM-DD"/),
  )
  const stamp = stamps.find((column) => !soundsLikeLatest(column)) ?? stamps[0]
  if (stamp === undefined) return []
  return later.map((column) => {
    const spanOf = (row: Row): number | undefined => {
      const [from, to] = [stamp, column].map((name) => parseTime(plain(cell(row, name))))
      if (!from || !to) return undefined
      return to.dateOnly || from.dateOnly
        ? dayOf(to.wall) - dayOf(from.wall)
        : Math.round((to.wall - from.wall) / 6e4)
    }
    const held = older.map(spanOf).map((span) => (span === undefined ? span : span === spanOf(saved[0]!)))
    return { label: column, held, isOwn: true }
  })
}

function yetToBeWritten({ evidence, named, older }: Written): Row[] {
  const precedents = new Set(older)
  return evidence.saves[0]!.before(named.table.name).filter((row) => !precedents.has(row))
}

/** No rule writes to a table of the subject's children, and no row had any there that was yet to be written. */
function childlessClaims(subject: Written): Claim[] {
  const { evidence, named, saved, savedBy, older } = subject
  const others = yetToBeWritten(subject)
  return unwrittenChildren(evidence, named).flatMap(({ table, reference }) => {
    const hasChildIn = memoized((save: IndexedSave) =>
      hasChildAmong(named.table, save.before(table.name), [reference]),
    )
    const hasNone = (row: Row, save = evidence.saves[0]!): boolean => !hasChildIn(save)(row)
    return saved.every((row, at) => hasNone(row, savedBy[at])) && others.every((row) => hasNone(row))
      ? [{ label: `a row of ${table.name}`, held: older.map((row) => hasNone(row)), isOfChildren: true }]
      : []
  })
}

/** A rule stamps the new row's parent, so every older row's parent has that stamp. */
function stampedParents({ evidence, named, older }: Written, other: Written): Claim[] {
  const { table, change } = other.named
  const key = JSON.stringify(cell(linkOf(other.rule), table.key.join()))
  const reference = references(evidence, named.table, table).find(
    (one) => key === JSON.stringify(sameAs(named, one)),
  )
  if (named.change !== 'added' || change !== 'changed' || reference === undefined) return []
  const parents = older.map((row) => evidence.saves[0]!.find(table, cell(row, reference)))
  return Object.keys(other.terms)
    .filter((column) => JSON.stringify(other.terms[column]).includes('"is":"clock"'))
    .map((column) => ({
      label: `${table.name}.${column}`,
      held: parents.map((row) => row && !isBlank(cell(row, column))),
      sources: parents,
    }))
}

/** A rule adds a row for each of the subject's, which it names by its key. */
function relatedClaims(subject: Written, other: Written): Claim[] {
  const { evidence, named, saved, older } = subject
  const { table, change } = other.named
  if (change !== 'added' || other.saved.length !== saved.length || !hasPlainKey(named.table)) return []
  const key = named.table.key.join()
  const links = Object.entries(linkOf(other.rule))
  const [back] =
    Object.entries(other.terms).find(
      ([, term]) => isJsonObject(term) && term.same_as === `${named.name}.${key}`,
    ) ?? []
  if (back === undefined) return []
  // A constant in the link is the type beside an id.
  const fitsLink = (row: Row): boolean =>
    links.every(([column, term]) => typeof term !== 'string' || plain(cell(row, column)) === term)
  const byKey = groupBy(other.older.filter(fitsLink), (row) => plain(cell(row, back)))
  const linked = (row: Row): readonly Row[] => byKey.get(plain(cell(row, key))) ?? []
  const isWhole = cell(evidence.saves[0]?.database.before, table.name)?.whole
  const exists = { label: `a row of ${table.name}`, held: older.map((row) => linked(row).length > 0) }
  return isWhole ? [exists, ...columnClaims(subject, other, linked)] : []
}

/** Each column of the rule that holds a constant or a copy. `rowsOf` gives its rows for an older one of the subject. */
function columnClaims(subject: Written, rule: Written, rowsOf: (row: Row) => readonly Row[]): Claim[] {
  return Object.entries(rule.terms).flatMap(([column, term]): Claim[] => {
    const readers = readingsOf(term).flatMap((one) => readerOf(one, { subject, rule, column }) ?? [])
    if (readers.length === 0) return []
    const results = subject.older.map((row) => {
      const tried = rowsOf(row).flatMap((own) => {
        const found = readers.map((read) => read(row, own))
        const [first] = found
        // Where the readings differ, a write is INDETERMINATE as it is.
        if (!first || !found.every((one) => one && plain(one.value) === plain(first.value))) return []
        const [stored, { value, source }] = [cell(own, column), first]
        const holds = sameValue(stored, value) || plain(stored) === plain(value)
        const isMade = isJsonObject(term) && typeof stored === 'string'
        return [{ holds, source, isRespelled: !holds && isMade && hasRunsOf(stored, plain(value)) }]
      })
      return tried.find(({ holds }) => holds) ?? tried[0]
    })
    const label = rule === subject ? column : `${rule.named.table.name}.${column}`
    const [held, sources] = [results.map((one) => one?.holds), results.map((one) => one?.source)]
    return [{ label, held, sources, isRespelled: results.map((one) => one?.isRespelled ?? false) }]
  })
}
