// An app stores a token's digest, and queues the token itself in a mail or a job. Each looks random by itself, and
// the link is dead unless one is the hash of the other.
import { HASHES, type Transform } from '../../contract/expression.js'
import { attempt } from '../../judge/indeterminate.js'
import { transformed } from '../../judge/values/transform.js'
import { isJsonObject } from '../../model/json.js'
import { tokensIn } from '../../model/mask.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { plain } from './indexed-save.js'
import { spellHabit } from './param-sources.js'
import type { Spelled, ValueOrigin } from './value-origin.js'

const LONGEST_MARK = 24

/** Each fresh column that was the hash of a token in another cell of the write gets that as a second reading. */
export function withTokenDigests(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const cells = evidence.rows.filter(
    ({ kind, named }) => kind === 'same_as' && named?.single && named.change !== 'removed',
  )
  return rules.map((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named?.single || !isJsonObject(rule.keys.columns)) return rule
    const columns = Object.entries(rule.keys.columns).map(([column, term]) => {
      if (!isJsonObject(term) || term.is !== 'fresh' || term.format !== 'hex' || term.optional)
        return [column, term]
      const digests = named.rows.map(([row]) => plain(cell(row?.after, column)))
      const readings = cells.flatMap((source) => digestOf(evidence, source, digests) ?? [])
      return [column, readings.length > 0 ? { agree: [...readingsOf(term), ...readings] } : term]
    })
    return { ...rule, keys: { ...rule.keys, columns: Object.fromEntries(columns) } }
  })
}

/** The expression that takes the token out of the source's text and hashes it, if that gave each save's digest. */
function digestOf(
  { saves }: KindEvidence,
  source: ValueOrigin,
  digests: readonly string[],
): Spelled | undefined {
  const texts = saves.map((save) => plain(source.at({ save, row: {} })[0]))
  const [text = ''] = texts
  const gives = (habit: readonly Transform[]): boolean =>
    texts.every((one, at) => attempt(() => habit.reduce(transformed, one)) === digests[at])
  for (const token of tokensIn(text)) {
    const name = HASHES.find((one) => transformed(token, { name: one }) === digests[0])
    const habit = name && extractions(text, token).find((steps) => gives([...steps, { name }]))
    if (habit) return { ...source.spelled, ...spellHabit([...habit, { name }]) }
  }
  return undefined
}

/** The ways to find the token by the text before it and the character after it, the longest mark first. */
function extractions(text: string, token: string): Transform[][] {
  if (text === token) return [[]]
  const at = text.indexOf(token)
  const end = text[at + token.length]
  const upToEnd: Transform[] = end === undefined ? [] : [{ name: 'split', on: end, take: 1 }]
  // A mark holds no digit and no more than one name, since a value before it may vary in other writes.
  const before = /(?:[\p{L}_]+[^\p{L}\p{N}]*|[^\p{L}\p{N}]+)$/u.exec(
    text.slice(Math.max(0, at - LONGEST_MARK), at),
  )
  if (!before) return at === 0 ? [upToEnd] : []
  const marks = [text[at - before[0].length - 1]?.replace(/\p{N}/u, '') ?? '', ''].map(
    (one) => one + before[0],
  )
  return [...marks, before[0].slice(-1)].map((on) => [
    { name: 'split', on, take: text.slice(0, at).split(on).length },
    ...upToEnd,
  ])
}
