// Names are only hints here: each use also needs the recorded values to agree.
import { memoized } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'

const ID_WORDS = new Set(['id', 'ids', 'fk', 'pk'])

/** Every column's name is compared with every table's. */
function remembered<T>(read: (name: string) => T): (name: string) => T {
  const known = new Map<string, T>()
  return (name) => known.get(name) ?? (known.set(name, read(name)).get(name) as T)
}

/** `oldMilestoneIDs` and `old_milestone_ids` are both `old`, `milestone`, `id`. */
export const wordsOf = remembered((name: string): readonly string[] => {
  const spaced = name.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase()
  return spaced
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .map(singular)
})

function singular(word: string): string {
  return word.length > 2 ? word.replace(/ies$/, 'y').replace(/(?<=s|x|ch|sh)es$|(?<![su])s$/, '') : word
}

/** What a name is about, less the words that only say "id". */
export const stemOf = remembered((name: string): readonly string[] => {
  const words = wordsOf(name).filter((word) => !ID_WORDS.has(word))
  // `userid` has no break before its suffix.
  return words.map((word, at) => (at === words.length - 1 ? word.replace(/(?<=\p{L}{4})id$/u, '') : word))
})

/** Some schemas start each column of a table with the same short word, as in `rev_page` and `rev_actor`. */
export function withoutPrefix({ columns }: Pick<Table, 'columns'>, column: string): string {
  const prefix = sharedPrefix(columns)
  return column.startsWith(prefix) ? column.slice(prefix.length) : column
}

const sharedPrefix = memoized((columns: Table['columns']): string => {
  const [prefix = ''] = /^[a-z]+_/i.exec(columns[0]?.name ?? '') ?? []
  return columns.length > 1 && columns.every(({ name }) => name.startsWith(prefix)) ? prefix : ''
})

export const soundsLikeId = remembered((name: string): boolean => {
  const words = wordsOf(name)
  return (
    words.some((word) => ID_WORDS.has(word)) ||
    /^(?!((un|pre)?paid|void|(in)?valid)$).*id$|^by$/.test(words.at(-1) ?? '')
  )
})

/** Whether the column says which table the id beside it belongs to, as `owner_type` does for `owner_id`. */
export function isTypeOf(column: string, id: string): boolean {
  const stem = typedBy(column)
  return stem !== '' && stem === stemOf(id).join(' ')
}

const typedBy = remembered((column: string): string => {
  const words = wordsOf(column)
  return /^(type|kind|class|model|table)$/.test(words.at(-1) ?? '') ? words.slice(0, -1).join(' ') : ''
})

/** Whether the column may say which table some id of its row belongs to, as `model` does for `object_id`. */
export function soundsLikeType(name: string): boolean {
  return wordsOf(name).some((word) => /^(type|kind|class|model|table|entity|resource|doctype)$/.test(word))
}

export function soundsLikeAmount(name: string): boolean {
  return /^(amount|cost|price|fee|quantity|qty|size|weight|unit|seat|credit|point|reward|value|duration)$/.test(
    wordsOf(name).at(-1) ?? '',
  )
}

/** Whether a number of this name is added to a total, or multiplies it, though no row may show that yet. */
export function soundsLikeAdjustment(name: string): boolean {
  return wordsOf(name).some((word) => /^(discount|rebate|surcharge|fee|tax|vat|rate|factor)$/.test(word))
}

export function soundsLikeZone(name: string): boolean {
  return /(^| )(time ?zone|tz)( |$)/.test(wordsOf(name).join(' '))
}

/** Whether a table of this name holds those who sign in. */
export function soundsLikeUsers(name: string): boolean {
  return /^(user|staff|employee|admin|administrator)$/.test(wordsOf(name).at(-1) ?? '')
}

export function soundsLikeAssignee(name: string): boolean {
  return wordsOf(name).some((word) => /^(assign\w*|agent|handler|handled|claimed|responsible)$/.test(word))
}

export function soundsLikeStandIn(name: string): boolean {
  return wordsOf(name).some((word) =>
    /^(delegate|deputy|substitute|proxy|forward|merged|replaced|successor)$/.test(word),
  )
}

export function soundsLikeSessions(name: string): boolean {
  return wordsOf(name).at(-1) === 'session'
}

/** Whether the name is that of the other's earlier value, as `old_size` is of `size`. */
export function namesOldValueOf(name: string, other: string): boolean {
  return wordsOf(name).some((word) => /^(old|prev|previous|prior|former)$/.test(word)) && alike(name, other)
}

export function soundsLikeChecksum(name: string): boolean {
  return /checksum|crc|hash|digest|fingerprint|etag|adler/i.test(name)
}

export function soundsLikeFlag(name: string): boolean {
  return /^(is|has|can)$/.test(wordsOf(name)[0] ?? '')
}

export function soundsLikeState(name: string): boolean {
  return /^(status|state|stage|phase)$/.test(wordsOf(name).at(-1) ?? '')
}

/** Whether a flag, a stamp or a state of this name may bar a write to its row, or to what lies under it. */
export function soundsLikeBarrier(name: string): boolean {
  return wordsOf(name).some((word) =>
    /^(locked|frozen|readonly|sealed|final|finali[sz]ed|posted|closed|archived|deleted|removed|trash|trashed|discarded|cancell?ed|void|voided|revoked|expired|suspended|banned|blocked|hold|disabled|enabled|(in)?active|deactivated|discontinued|reset)$/.test(
      word,
    ),
  )
}

/** Whether a mark or a state of this name says how far its row has come, so that an edit or a reply may take it back. */
export function soundsLikeProgress(name: string): boolean {
  return wordsOf(name).some((word) =>
    /^(verified|confirmed|approved|accepted|rejected|reviewed|signed|sent|reminded|notified|bounced?|(re)?solved|waiting|pending|snoozed|synced|exported)$/.test(
      word,
    ),
  )
}

export function soundsLikeLowMark(name: string): boolean {
  return wordsOf(name).some((word) => /^(reorder|restock|threshold|low|safety|min|minimum)$/.test(word))
}

export function soundsLikeWaiting(name: string): boolean {
  return wordsOf(name).some((word) => /^(wait(ing|list)\w*|hold|backorder)$/.test(word))
}

export function soundsLikeRepetition(name: string): boolean {
  return wordsOf(name).some((word) => /^(recurr\w*|repeat\w*|rrule)$/.test(word))
}

/** Whether a flag of this name turns some of the app's bookkeeping on or off, as `track_stock` does. */
export function soundsLikeSwitch(name: string): boolean {
  return wordsOf(name).some((word) =>
    /^(track(ed|ing)?|manage|unlimited|exempt|billable|taxable|backorder\w*)$/.test(word),
  )
}

/** Whether a table of this name holds messages to people, or the jobs that send them. */
export function soundsLikeNotices(name: string): boolean {
  return wordsOf(name).some((word) =>
    /^(notif\w*|(notice|e?mail|message|alert|reminder|job)s?|outbox|inbox|sms|queue|deliver(y|ies))$/.test(
      word,
    ),
  )
}

/** Whether a flag of this name says if its person wants messages. */
export function soundsLikeConsent(name: string): boolean {
  return wordsOf(name).some((word) =>
    /^(notif\w*|(e?mail|alert|reminder)s?|sms|opt(ed|in|out)?|(un)?subscribed?|consent|muted?|contact|bounced)$/.test(
      word,
    ),
  )
}

export function soundsLikeDeadline(name: string): boolean {
  return /(^| )(expir\w*|until|deadline|cutoff|close?|closing|end|valid (to|till|through))( |$)/.test(
    wordsOf(name).join(' '),
  )
}

/** Whether a text of this name is what people find its row by. */
export function soundsLikeIdentifier(name: string): boolean {
  return /^(username|user name|login|handle|slug|sku|code|isbn|barcode|subdomain|identifier)$|(^| )email$/.test(
    wordsOf(name).join(' '),
  )
}

/** Whether a value of this name is one thing, which an edit gives as a whole. */
export function soundsLikeSingleValue(name: string): boolean {
  return /name$|^(title|subject|description|summary|body|content|bio|caption|email|mail|phone|mobile|fax|url|website|homepage|address|street|city|town|zip|postcode|country|location|company|code|slug|sku|color|colour|language|locale|timezone|price|status|state|type|priority)$/.test(
    wordsOf(name).at(-1) ?? '',
  )
}

export function soundsLikeCounter(name: string): boolean {
  return wordsOf(name).some((word) => /^(num|count|counter|version|revision|rev|seq|total)$/.test(word))
}

/** Whether a time of this name is renewed by any activity, and not set by one event. */
export function soundsLikeLatest(name: string): boolean {
  const words = wordsOf(name).filter((word) => !/credit|exchang|activat|accessor|[aefo]used$/.test(word))
  return words.some((word) =>
    /updat|modif|writ|edit|chang|seen|login|activ|access|visit|used|touch/.test(word),
  )
}

/** Whether a time of this name says when its user or token was last seen, which a mere read renews. */
export function soundsLikeActivity(name: string): boolean {
  return /^(last|latest) (seen|activ|access|visit|use|request)|^(seen|active|accessed) (at|on)$/.test(
    wordsOf(name).join(' '),
  )
}

function sameWord(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a]
  // `repo` for `repository`, and `assigned` for `assignee`.
  return a === b || (short.length >= 4 && long.startsWith(short.length > 6 ? short.slice(0, -1) : short))
}

/** Whether all the words of one name occur in the other. */
export function alike(a: string, b: string): boolean {
  const [few = [], many = []] = [stemOf(a), stemOf(b)].sort((x, y) => x.length - y.length)
  return few.length > 0 && few.every((word) => many.some((other) => sameWord(word, other)))
}

export const endingOf = remembered((name: string): string => stemOf(name).at(-1)?.slice(0, 2) ?? '')

/** A column with any likeness to the name has one of these endings. They index a schema with thousands of columns. */
export function endingsFor(name: string): string[] {
  return [
    endingOf(name),
    ...wordsOf(name)
      .slice(-1)
      .map((word) => word.slice(0, 2)),
  ]
}

/** The least likeness of a name that holds all of the table's. */
export const WHOLE_NAME = 10

/** How much a name sounds like a reference to the table: 0 for not at all, and more for a closer fit. */
export function likeness(name: string, table: string): number {
  const [stem, words] = [stemOf(name), wordsOf(table.slice(table.lastIndexOf('.') + 1))]
  const shared = Math.min(stem.length, words.length)
  if (shared === 0) return 0
  const pairs = stem.slice(-shared).map((word, at) => [word, words.slice(-shared)[at] ?? ''] as const)
  const whole = shared === words.length
  if (pairs.every(([a, b]) => a.length <= b.length && sameWord(a, b))) {
    return (whole ? WHOLE_NAME : 2) + shared + (pairs.every(([a, b]) => a === b) ? 0.5 : 0)
  }
  return stem.at(-1) === words.at(-1) ? 1 : 0
}

/** A name that is safe in YAML, in `same_as` and as a group of a regular expression. */
export function identifier(text: string): string {
  return text
    .replace(/[^A-Za-z0-9]+/g, '_')
    .replace(/^_+|_+$/g, '')
    .replace(/^(?=\d|$)/, 'row_')
    .slice(0, 48)
}

export function unusedName(wanted: string, taken: (name: string) => boolean): string {
  let name = wanted
  for (let suffix = 2; taken(name); suffix++) name = `${wanted}_${suffix}`
  return name
}

/** Such a column is worked out from other values, however random it looks. */
export function soundsLikeDigest(name: string): boolean {
  return /(fingerprint|checksum|dedup\w* key|(content|row|body|payload|data|dedup\w*) (hash|digest))$/.test(
    wordsOf(name).join(' '),
  )
}

/** Such a table has at most one row for a person and a thing, whatever else the row holds. */
export function soundsLikeMembership(name: string): boolean {
  return /^(subs?$|subscri|watch|follow|member|participa|assign|enrol|attend|favou?rite|bookmark)/.test(
    wordsOf(name).at(-1) ?? '',
  )
}
