import { distinct } from '../../model/collections.js'
import type { DatabaseDraft, DraftRule, Save } from '../scaffold/draft.js'
import { withActorTouches } from './actor-touches.js'
import { withAllocatedIds } from './allocators.js'
import { withEmptyCells } from './appends.js'
import { assumedValues } from './assumed-values.js'
import { withPresentPeriods } from './calendar-values.js'
import { possibleRecords } from './choose-record.js'
import { type Group, KindEvidence } from './evidence.js'
import { loggedFields, pinUnchangedFields } from './field-logs.js'
import { hiddenInputs } from './hidden-inputs.js'
import { fullTexts, indexEntries } from './index-entries.js'
import { withJsonValues } from './json-values.js'
import { withLaterFigures } from './later-figures.js'
import { withLaterSources } from './later-sources.js'
import { blindSpots, frameKeys, optInFor, untiedMiss, whatToVary } from './loose-ends.js'
import { preconditions } from './preconditions.js'
import { recomputedAmounts } from './recomputed.js'
import { recordEffect } from './record-effect.js'
import { relatedRules } from './related-rules.js'
import { withRepeatedKeys } from './repeated-keys.js'
import { pinRespelledTexts } from './respelled-texts.js'
import { withReusedIds } from './reused-ids.js'
import { withRisingValues } from './rising-values.js'
import { withSteadyDifferences } from './steady-differences.js'
import { withSteadyParts } from './steady-parts.js'
import { askAboutSpanEnds } from './span-ends.js'
import { withStepFloors } from './step-floors.js'
import { pinFilledCredentials } from './sent-choices.js'
import { storedTypes } from './stored-types.js'
import { textCopies } from './text-copies.js'
import { withTokenDigests } from './token-digests.js'
import type { Spelled } from './value-origin.js'
import { echoes, signsOfStoring } from './unread-params.js'
import { pinUnreadTimes } from './unread-parts.js'
import { renamed, usedParams } from './used-params.js'

/** The tightest check that fits every recorded save of one kind. */
export function inferDatabase(saves: readonly Save[]): DatabaseDraft {
  const asSeen = bestDraft(saves)
  const paired = isComplete(asSeen) ? undefined : withReusedIds(saves)
  const other = paired && bestDraft(paired)
  return other && isComplete(other) ? other : asSeen
}

function isComplete({ misses, effects, related }: DatabaseDraft): boolean {
  return misses.length === 0 && !JSON.stringify([effects, related]).includes('"open_question"')
}

function bestDraft(saves: readonly Save[]): DatabaseDraft {
  const evidence = new KindEvidence(saves)
  const [likeliest, rival] = possibleRecords(evidence)
  const draft = draftAround(evidence, likeliest)
  if (!rival || evidence.groups().length === 0) return draft
  // Rows that no link reaches from one record may all be tied to the other.
  const again = new KindEvidence(saves)
  const other = draftAround(again, possibleRecords(again)[1])
  return again.groups().length < evidence.groups().length ? other : draft
}

function draftAround(evidence: KindEvidence, chosen: Group | undefined): DatabaseDraft {
  if (!chosen) {
    const miss = evidence.saves.some(({ changes }) => changes.length === 0)
      ? 'a recorded save moved no row of the database'
      : 'no table moves in the same way in every recording, so they are not one kind of write'
    const misses = [miss, ...blindSpots(evidence)]
    return { effects: [], related: [], frame: {}, params: {}, unchecked: [], misses, optIn: {}, advice: [] }
  }
  const record = recordEffect(evidence, chosen)
  const { effects, related, bookkeeping } = relatedRules(evidence)
  const found = withAllocatedIds(evidence, withLaterSources(evidence, [record, ...effects, ...related]))
  const tied = withRepeatedKeys(evidence, withLaterFigures(evidence, found))
  const rules = withSteadyDifferences(evidence, withSteadyParts(evidence, tied))
  const params = usedParams(evidence, rules)
  const [own, others] = [rules.slice(0, effects.length + 1), rules.slice(effects.length + 1)]
  askAboutSpanEnds(evidence, rules)
  // These add pins to the demands.
  pinUnchangedFields(evidence, rules)
  pinUnreadTimes(evidence, rules)
  pinRespelledTexts(evidence, rules)
  pinFilledCredentials(evidence)
  const [conditions, inputs] = [preconditions(evidence, rules), hiddenInputs(evidence, rules)]
  const demands = [...evidence.demands].filter(([param]) => params.has(param))
  const untied = evidence.groups()
  const isBound = params.size > 0 || evidence.named[0]?.actorColumns.size !== 0
  const guarded = (some: readonly DraftRule[]): DraftRule[] =>
    [withTokenDigests, withRisingValues, withStepFloors, withEmptyCells, withJsonValues].reduce<DraftRule[]>(
      (all, amend) => amend(evidence, all),
      [...some],
    )
  const indexes = fullTexts(evidence)
  return {
    effects: renamed(guarded(own), params),
    related: renamed(
      withPresentPeriods(evidence, [
        ...guarded(withActorTouches(evidence, others)),
        ...conditions,
        ...assumedValues(evidence, rules),
        ...inputs,
        ...indexEntries(evidence),
      ]),
      params,
    ),
    frame: { ...frameKeys(evidence), ...(indexes.length > 0 && { full_text: indexes }) },
    recomputed: recomputedAmounts(evidence, record),
    logged: loggedFields(evidence, rules),
    copies: textCopies(evidence, rules),
    storedAs: storedTypes(evidence, rules),
    params: Object.fromEntries(params),
    pinned: {
      ...echoes(evidence, params),
      ...Object.fromEntries(demands.map(([param, pins]) => [param, allOf(pins)])),
    },
    storedSigns: signsOfStoring(evidence, params),
    unchecked: [],
    misses: [
      ...new Set([
        ...blindSpots(evidence),
        ...evidence.misses,
        ...(isBound ? [] : ['no sent value could be followed to a moved row']),
        ...untied.map((group) => `${untiedMiss(evidence, group)}, with no tie to the write`),
        ...bookkeeping.map(
          (group) =>
            `the actor's own ${untiedMiss(evidence, group)}, in a way that no rule bounds; accept this, and "readback learn" can excuse them`,
        ),
      ]),
    ],
    optIn: optInFor([...untied, ...(untied.length > 0 ? bookkeeping : [])]),
    advice: [
      ...whatToVary(evidence),
      ...evidence.advice,
      ...demands.map(
        ([param]) =>
          `Record a save that the pin of ${params.get(param)} does not fit: until then such a write is INDETERMINATE.`,
      ),
    ],
  }
}

function allOf(pins: readonly Spelled[]): Spelled | undefined {
  const all = distinct(pins, (pin) => JSON.stringify(pin))
  // A constant says all that a set of choices with it does.
  const isImplied = (pin: Spelled): boolean =>
    typeof pin !== 'string' &&
    !pin.except &&
    [pin.one_of].flat().some((one) => typeof one === 'string' && all.includes(one))
  const needed = all.filter((pin) => !isImplied(pin))
  return needed.length > 1 ? { agree: needed } : needed[0]
}
