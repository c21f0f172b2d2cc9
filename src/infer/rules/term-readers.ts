// Works a rule's term out for an older row, whose request is gone.
import { PLAIN_TRANSFORMS } from '../../contract/expression.js'
import { isResult, totalOf } from '../../judge/values/arithmetic.js'
import { isJsonObject } from '../../model/json.js'
import { cell, type Row } from '../../model/value.js'
import { converted } from './habit.js'
import { plain } from './indexed-save.js'
import type { Cell } from './sent-choices.js'
import type { Written } from './written-rows.js'

/** A value that a term gives, and the row that it was looked up in. */
interface Found {
  readonly value: Cell
  readonly source?: Row | undefined
}

type Reader = (row: Row, own: Row) => Found | undefined

interface Context {
  readonly subject: Written
  readonly rule: Written
  /** The column whose term is read, which cannot be its own source. */
  readonly column: string
}

/** How to work the term out for an older row, if that row still shows what it needs. */
export function readerOf(term: unknown, context: Context): Reader | undefined {
  const { subject, rule, column } = context
  if (!isJsonObject(term) || term.is === null) return () => ({ value: cell(rule.saved[0], column) })
  const direct = directReader(term, context)
  if (direct || !/"(param|item)"|"is":"actor"/.test(JSON.stringify(term))) return direct
  // An older row's request is gone, but another of its columns may hold the same part of it.
  const twin = columnWith(subject, term, rule === subject ? column : undefined)
  return twin === undefined ? undefined : (row) => ({ value: cell(row, twin) })
}

function directReader(term: Readonly<Record<string, unknown>>, context: Context): Reader | undefined {
  switch (Object.keys(term).sort().join()) {
    case 'same_as':
      return sameAsReader(String(term.same_as), context)
    case 'lookup,where':
      return lookupReader(String(term.lookup), term.where, context)
    case 'param,transform':
      return transformReader(term, context)
    case 'template':
      return Array.isArray(term.template) ? templateReader(term.template, context) : undefined
    default:
      return Array.isArray(term.product) ? productReader(term.product, context) : undefined
  }
}

function transformReader(
  { transform, ...sent }: Readonly<Record<string, unknown>>,
  context: Context,
): Reader | undefined {
  const name = PLAIN_TRANSFORMS.find((one) => one === transform)
  const read = name && readerOf(sent, context)
  return read && ((row, own) => ({ value: converted(read(row, own)?.value ?? null, [{ name }]) }))
}

function productReader(factors: readonly unknown[], context: Context): Reader | undefined {
  const readers = factors.map((factor) => readerOf(factor, context))
  if (!readers.every((read) => read !== undefined)) return undefined
  return (row, own) => {
    const found = readers.map((read) => read(row, own))
    const [parts, stored] = [found.map((one) => one?.value), cell(own, context.column)]
    const fits = isResult(stored, parts, { is: 'product' })
    if (fits === undefined) return undefined
    // A product that was rounded bears the claim out too.
    return { value: fits ? stored : totalOf([parts]), source: found.findLast((one) => one?.source)?.source }
  }
}

function templateReader(parts: readonly unknown[], context: Context): Reader | undefined {
  const readers = parts.map((part): Reader | undefined =>
    typeof part === 'string' ? () => ({ value: part }) : readerOf(part, context),
  )
  if (!readers.every((read) => read !== undefined)) return undefined
  return (row, own) => {
    const found = readers.map((read) => read(row, own))
    if (found.some((one) => (one?.value ?? null) === null)) return undefined
    const value = found.map((one) => plain(one?.value)).join('')
    return { value, source: found.find((one) => one?.source)?.source }
  }
}

function columnWith({ terms }: Written, term: unknown, except?: string): string | undefined {
  const text = JSON.stringify(term)
  return Object.keys(terms).find((name) => name !== except && JSON.stringify(terms[name]) === text)
}

function split(path: string): [string, string] {
  const dot = path.lastIndexOf('.')
  return [path.slice(0, dot), path.slice(dot + 1)]
}

function sameAsReader(path: string, { subject, rule }: Context): Reader | undefined {
  const [name, column] = split(path)
  if (name === 'self' || name === rule.named.name) return (_, own) => ({ value: cell(own, column) })
  if (name === subject.named.name) return (row) => ({ value: cell(row, column), source: row })
  // The row of another rule, such as a line's order, is found through the subject's reference to it.
  const { named, saves } = subject.evidence
  const table = named.find((one) => one.name === name)?.table
  const reference = table && columnWith(subject, { same_as: `${name}.${table.key.join()}` })
  if (!table || reference === undefined) return undefined
  return (row) => cellOf(saves[0]?.find(table, cell(row, reference)), column)
}

function lookupReader(path: string, where: unknown, context: Context): Reader | undefined {
  const { schema, saves } = context.subject.evidence
  const [name, column] = split(path)
  const table = schema.tables.get(name)
  if (!table || !isJsonObject(where) || Object.keys(where).join() !== table.key.join()) return undefined
  const term = where[table.key.join()]
  const key = isJsonObject(term) ? readerOf(term, context) : undefined
  return key && ((row, own) => cellOf(saves[0]?.find(table, key(row, own)?.value), column))
}

function cellOf(source: Row | undefined, column: string): Found | undefined {
  return source && { value: cell(source, column), source }
}
