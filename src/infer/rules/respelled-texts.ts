// Recorded texts are often plain, and an app may escape, quote or fold the characters that they lack: `&` may become
// `&amp;` in a name, `%26` in a link and `and` in a slug. Where older rows show that, a text with such a one is not covered.
import { escapedForHtml, RESPELLED } from '../../judge/values/escapes.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { textClaims } from './claims.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { cover, itself, type Place, recorded } from './sent-choices.js'
import { requestedRows, type Written, writtenRows } from './written-rows.js'

const ENOUGH_ROWS = 2
const ENTITY = /&(?:[a-zA-Z]{2,8}|#\d{1,6}|#x[\da-fA-F]{1,5});/g

export function pinRespelledTexts(evidence: KindEvidence, rules: readonly DraftRule[]): void {
  const all = writtenRows(evidence, rules)
  for (const subject of requestedRows(evidence, rules)) {
    const claims = textClaims(subject, all)
    for (const column of subject.sent) {
      const place = { ...subject, column, term: subject.terms[column] }
      if (!recorded(place).after.every((value) => typeof value === 'string')) continue
      pinEscaped(place)
      for (const { held, isRespelled } of claims) pinSource(place, held, isRespelled)
    }
  }
}

/** Another column holds this text, as a link or a slug does, and spells it otherwise where it has certain marks. */
function pinSource(
  place: Place,
  held: readonly (boolean | undefined)[],
  isRespelled: readonly boolean[] = [],
): void {
  const texts = olderTexts(place)
  const keep = marksIn([...recorded(place).after.map(plain), ...texts.filter((_, at) => held[at])])
  const causes = texts.filter((_, at) => isRespelled[at])
  const isCause = causes.every((text) => [...marksIn([text])].some((mark) => !keep.includes(mark)))
  if (isCause && distinct(causes).length >= ENOUGH_ROWS)
    cover(place, { ...itself(place), transform: { keep } })
}

/** The column itself holds entities in older rows, or lacks any sign while its neighbour is escaped. */
function pinEscaped(place: Place): void {
  const { evidence, named, term, terms } = place
  const [texts, saved] = [olderTexts(place), recorded(place).after.map(plain)]
  const bare = [...texts, ...saved].map((text) => text.replace(ENTITY, ''))
  if (isEscaping(term)) {
    const isWider = (text: string): boolean =>
      RESPELLED.html(text)
        .replace(/&(amp|lt|gt|quot|#39);/g, '')
        .search(ENTITY) >= 0
    if (!named.listed && texts.filter(isWider).length >= ENOUGH_ROWS && typeof term.param === 'string')
      evidence.demand(term.param, { param: term.param, transform: { keep: marksIn([...bare, `&<>"'`]) } })
    return
  }
  const isShown = texts.filter((text) => text.search(ENTITY) >= 0).length >= ENOUGH_ROWS
  const mayBeEscaped = isShown || Object.values(terms).some(isEscaping)
  // Some apps leave quotes as they are, but none that escapes leaves these.
  if (
    mayBeEscaped &&
    saved.every((text) => escapedForHtml(text) === text) &&
    !bare.some((text) => /[&<]/.test(text))
  )
    cover(place, { ...itself(place), transform: 'html' })
}

function isEscaping(term: unknown): term is Record<string, unknown> {
  return isJsonObject(term) && [term.transform].flat().includes('html')
}

function olderTexts({ older, column }: Pick<Written, 'older'> & { column: string }): string[] {
  return older.map((row) => plain(cell(row, column)))
}

/** Each character of the texts that is no ASCII letter or digit, once. */
function marksIn(texts: readonly string[]): string {
  return [...new Set(texts.join('').replace(/[a-zA-Z\d]/g, ''))].sort().join('')
}
