// A second place for a sent text, such as an excerpt or a notice, may have a limit that no recorded text reached.
import { isJsonObject } from '../../model/json.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { alike } from './names.js'
import { paramNames } from './param-sources.js'

interface Place {
  readonly rule: DraftRule
  readonly column: string
  readonly term: unknown
}

/** `unproved.longer`: each such column, as `TABLE.COLUMN`, with the length of the longest recorded text. */
export function textCopies(evidence: KindEvidence, rules: readonly DraftRule[]): Record<string, number> {
  const places = rules
    .filter(({ keys }) => keys.change !== 'none' && keys.change !== 'removed')
    .flatMap((rule) => Object.entries(allTerms(rule)).map(([column, term]) => ({ rule, column, term })))
  const labelOf = ({ rule, column }: Place): string => `${String(rule.keys.table)}.${column}`
  const copies = new Map<string, number>()
  for (const param of paramNames(evidence.saves)) {
    const texts = evidence.saves.flatMap((save) => save.items(param)).map(plain)
    if (!texts.some((text) => /\p{L}\S* +\S*\p{L}/u.test(text))) continue
    const holders = places.filter(({ term }) => holds(term, 'param', param))
    const home = homeOf(evidence, holders, param)
    if (!home) continue
    const ofHome = `${String(home.rule.keys.name)}.${home.column}`
    const longest = Math.max(...texts.map((text) => Array.from(text).length))
    const labels = [...holders, ...places.filter(({ term }) => holds(term, 'same_as', ofHome))].map(labelOf)
    for (const label of labels.filter((one) => one !== labelOf(home)))
      copies.set(label, Math.min(longest, copies.get(label) ?? longest))
  }
  return Object.fromEntries(copies)
}

/** The place that must keep the text whole: the first rule's column of its name, or else that with the longest texts. */
function homeOf({ schema }: KindEvidence, holders: readonly Place[], param: string): Place | undefined {
  const [first] = holders
    .filter(({ column }) => !/preview|excerpt|snippet|teaser/i.test(column))
    .concat(holders)
  const own = holders.filter(({ rule }) => rule === first?.rule)
  const sizeOf = ({ rule, column }: Place): number => {
    const table = schema.tables.get(String(rule.keys.table))
    const values = table ? schema.valuesOf(table, column) : []
    return values.reduce((most: number, value) => Math.max(most, plain(value).length), 0)
  }
  const isBare = ({ term }: Place): boolean => isJsonObject(term) && term.param === param
  return (
    own.find(({ column }) => column === param) ??
    own.find(({ column }) => alike(param, column)) ??
    own.filter(isBare).sort((a, b) => sizeOf(b) - sizeOf(a))[0] ??
    own[0]
  )
}

/** Whether the term holds the source's text in full. A lookup only finds a row by it. */
function holds(term: unknown, key: string, name: string): boolean {
  if (Array.isArray(term)) return term.some((part) => holds(part, key, name))
  if (!isJsonObject(term) || 'lookup' in term) return false
  if (term[key] !== name) return holds(Object.values(term), key, name)
  return !term.before && !/"(cut|md5|sha\d+|crc32\w*|\w*length)"/.test(JSON.stringify(term.transform ?? ''))
}
