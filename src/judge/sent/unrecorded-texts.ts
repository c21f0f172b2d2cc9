// Recordings show what an app does to texts like the recorded ones. Of a text with a feature that they all lacked, or of
// a longer one, they may show nothing.
import type { Contract } from '../../contract/contract.js'
import { selectorsOf } from '../../contract/inputs.js'
import { hasFeature } from '../../contract/text-features.js'
import { memoized } from '../../model/collections.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, itemsOf, type Param, textOf } from '../../model/value.js'
import { containsText } from '../values/text-tests.js'
import type { WriteContext } from '../write-context.js'
import { covers } from '../write.js'

/** A cell may hold a shorter start of a text by chance. */
const SHORTEST_START = 8
const ELLIPSIS = '...'

function textsIn(param: Param | undefined): string[] {
  return itemsOf(param ?? null).filter((item) => typeof item === 'string')
}

/** The params that an effect holds as they were sent. A slug or a key beside such a text loses nothing of it. */
const keptWhole = memoized(
  ({ effects }: Contract): ReadonlySet<string> =>
    new Set(
      effects
        .flatMap(selectorsOf)
        .flatMap((selector) => Object.values(selector))
        .flatMap((term) =>
          term.is === 'param' && !term.transforms && !term.fold && !term.optional ? term.name : [],
        ),
    ),
)

/** The features under `recorded_without` that a sent text has, among the texts that are kept whole or among the others. */
export function unrecordedFeatures({ contract, write }: WriteContext, isKeptWhole: boolean): Reason[] {
  return Object.entries(contract.accounts.recordedWithout ?? {}).flatMap(([name, features]) => {
    if (keptWhole(contract).has(name) !== isKeptWhole) return []
    const texts = textsIn(cell(write.params, name))
    const found = features.find((feature) => texts.some((text) => hasFeature(text, feature)))
    if (!found) return []
    const text = `${name} has ${found.replaceAll('_', ' ')}, as in no recorded save, so the app may treat it in another way than the check does. Record such a save too; if it does not, remove ${found} from "recorded_without"`
    return because('pin-differs', text, name)
  })
}

/** The columns under `unproved.longer` that hold only the start of a text which is longer than any recorded one. */
export function cutCopies({ contract, write, tables, span, index }: WriteContext): Reason[] {
  const copies = Object.entries(contract.accounts.unproved?.longer ?? {})
  return copies.flatMap(([place, longest]) => {
    const dot = place.lastIndexOf('.')
    const stored = tables
      .entriesOf(place.slice(0, dot))
      .filter(({ period, claims }) => covers(span, period) && claims.every((claim) => claim.write === index))
      .map(({ change }) => textOf(cell(change.after, place.slice(dot + 1)) ?? ''))
    const sent = Object.values(write.params).flatMap(textsIn)
    if (!sent.some((text) => stored.some((copy) => isCut(copy, text, longest)))) return []
    const text = `${place} holds only the start of a sent text, which is longer than any recorded one. If the app cuts it so, record such a save too`
    return because('pin-differs', text, place)
  })
}

/** The limit lies at `longest` or beyond. An app may stop short of it, to end with a whole word and an ellipsis. */
function isCut(copy: string, text: string, longest: number): boolean {
  const characters = Array.from(text)
  if (characters.length <= longest || containsText(copy, text)) return false
  const kept = characters.slice(0, Math.max(0, longest - ELLIPSIS.length)).join('')
  const words = kept.replace(/\s\S*$/, '')
  const start = words.length >= SHORTEST_START ? words : characters.slice(0, SHORTEST_START).join('')
  return copy.includes(start) || containsText(copy, start)
}
