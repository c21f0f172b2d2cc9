import type { DatabaseDraft, Save } from '../draft.js'
import { withActorTouches } from './actor-touches.js'
import { chooseRecord } from './choose-record.js'
import { Evidence } from './evidence.js'
import { blindSpots, frameKeys, optInFor, untiedMiss, whatToVary } from './loose-ends.js'
import { recordEffect } from './record-effect.js'
import { relatedRules } from './related-rules.js'
import { pinnedParams, renamed, unusedParams, usedParams } from './used-params.js'

/** The tightest check that fits every recorded save of one kind. */
export function inferDatabase(saves: readonly Save[]): DatabaseDraft {
  const evidence = new Evidence(saves)
  const chosen = chooseRecord(evidence)
  if (!chosen) {
    const miss = evidence.worlds.some(({ changes }) => changes.length === 0)
      ? 'a recorded save moved no row of the database'
      : 'no table moves in the same way in every recording, so they are not one kind of write'
    const misses = [miss, ...blindSpots(evidence)]
    return { effects: [], related: [], frame: {}, params: {}, unchecked: [], misses, optIn: {}, advice: [] }
  }
  const record = recordEffect(evidence, chosen)
  const { effects, related, bookkeeping } = relatedRules(evidence)
  const params = usedParams(evidence, [record, ...effects, ...related])
  const requires = pinnedParams(evidence, record, params)
  for (const name of Object.keys(requires)) params.set(name, name)
  const pinned = Object.keys(requires).length > 0 ? { ...record, keys: { ...record.keys, requires } } : record
  const untied = evidence.groups()
  const isBound = params.size > 0 || evidence.named[0]?.actorColumns.size !== 0
  return {
    effects: renamed([pinned, ...effects], params),
    related: renamed(withActorTouches(evidence, related), params),
    frame: frameKeys(evidence),
    params: Object.fromEntries(params),
    unchecked: unusedParams(evidence, params).map(
      ([name]) => `the sent value ${name} could not be followed to any column`,
    ),
    misses: [
      ...new Set([
        ...blindSpots(evidence),
        ...evidence.misses,
        ...(isBound ? [] : ['no sent value could be followed to a moved row']),
        ...untied.map((group) => `${untiedMiss(evidence, group)}, with no tie to the write`),
        ...bookkeeping.map(
          (group) =>
            `the actor's own ${untiedMiss(evidence, group)}, in a way that no rule bounds; "readback learn" can excuse them`,
        ),
      ]),
    ],
    optIn: optInFor(untied),
    advice: [...whatToVary(evidence), ...evidence.advice],
  }
}
