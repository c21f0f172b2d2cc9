// Many transforms give the same for the recorded texts. `lower` fits an app that lowers only a URL's host, and `digits`
// one that keeps an extension. The check covers no text with a feature on which they part, unless a recording had it.
import { hasFeature, type TextFeature } from '../../contract/text-features.js'
import { isJsonObject } from '../../model/json.js'
import { cell, itemsOf } from '../../model/value.js'
import { isProse, MARKED_WORDS } from '../rules/marked-words.js'
import type { DraftRule } from './draft.js'
import type { KindParam } from './write-kind.js'

/** By transform, the features of a text that apps with such a transform treat in different ways. */
const DOUBTS: Readonly<Record<string, readonly TextFeature[]>> = {
  trim: ['leading_space', 'trailing_space', 'unusual_space_at_an_end'],
  lower: ['capitals_in_url_path', 'capitals_before_at_sign', 'capitals_outside_ascii'],
  upper: ['small_letters_in_url_path', 'small_letters_outside_ascii'],
  capitalize_words: ['capitals_inside_words', 'letters_after_marks'],
  digits: ['letters', 'plus_sign', 'marks_of_no_phone_number'],
  slug: ['accents', 'letters_outside_ascii', 'apostrophes', 'underscores', 'symbols', 'marks_inside_words'],
  html: ['apostrophes', 'quotes'],
  number: ['leading_zeros'],
}
/** An app that drops one separator may drop the others too. */
const SEPARATORS: readonly TextFeature[] = ['spaces', 'hyphens', 'punctuation']

/** `recorded_without`. `names` gives each param's name in the rules. */
export function unrecordedFeatures(
  rules: readonly DraftRule[],
  params: readonly KindParam[],
  names: ReadonlyMap<string, string>,
): Record<string, TextFeature[]> {
  // A precondition may try a transform that the app was never seen to apply.
  const reads = rules
    .filter(({ keys }) => keys.change !== 'none')
    .flatMap(({ keys }) => stepsIn(keys, listOf(keys.count)))
  const entries = params.flatMap(({ name: own, values }) => {
    const name = names.get(own)
    const texts = values.flatMap(itemsOf).filter((value) => typeof value === 'string')
    const doubts = [
      ...reads.filter(({ param }) => param === name).flatMap(({ step }) => doubtsOf(step)),
      ...(texts.length > 0 && texts.every(isProse) ? MARKED_WORDS.map(({ feature }) => feature) : []),
    ]
    const lacking = [...new Set(doubts)].filter((one) => !texts.some((text) => hasFeature(text, one)))
    return name !== undefined && lacking.length > 0 ? [[name, lacking] as const] : []
  })
  return Object.fromEntries(entries)
}

function listOf(count: unknown): unknown {
  return isJsonObject(count) && isJsonObject(count.each) ? count.each.param : undefined
}

/** Each transform that is applied to a param, or to an item of the rule's list. */
function stepsIn(data: unknown, list: unknown): { param: unknown; step: unknown }[] {
  if (Array.isArray(data)) return data.flatMap((one) => stepsIn(one, list))
  if (!isJsonObject(data) || 'words' in data) return []
  // Where the other readings part from the first, the write is undecided already.
  if (Array.isArray(data.agree)) return stepsIn(data.agree[0], list)
  const param = 'item' in data ? (typeof data.item === 'string' ? data.item : list) : data.param
  if (typeof param !== 'string') return stepsIn(Object.values(data), list)
  const steps = [data.transform ?? []].flat()
  // What follows one of these is applied to a part of the text, or to a number.
  const part = steps.findIndex(
    (step) => isJsonObject(step) && ['after', 'between', 'amount'].some((key) => key in step),
  )
  return steps.slice(0, part < 0 ? undefined : part).map((step) => ({ param, step }))
}

function doubtsOf(step: unknown): readonly TextFeature[] {
  if (typeof step === 'string') return cell(DOUBTS, step) ?? []
  if (!isJsonObject(step)) return []
  if (step.split === '/') return ['several_slashes']
  if (step.replace === '#') return ['inner_number_sign']
  if (step.replace !== ' ' && step.replace !== '-') return []
  return step.with === '' ? SEPARATORS : ['repeated_spaces', 'leading_space', 'trailing_space']
}
