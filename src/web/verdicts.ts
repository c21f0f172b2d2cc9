import type { EvidenceStore } from '../evidence/evidence-store.js'
import { whyNoExample } from '../evidence/example-of.js'
import { explain } from '../evidence/explain.js'
import type { WriteEvidence } from '../evidence/write-evidence.js'
import { InputError } from '../model/errors.js'
import { causeTitle } from '../render/cause-title.js'
import type { CauseList, VerdictCounts, VerdictView, WriteList } from './views.js'

const PAGE_SIZE = 50
const MAX_CAUSES = 200

export function verdictCounts(store: EvidenceStore): VerdictCounts {
  const counts = { CONFIRMED: 0, REFUTED: 0, INDETERMINATE: 0 }
  for (const { verdict, count } of store.counts()) counts[verdict] += count
  return counts
}

export function causeList(store: EvidenceStore): CauseList {
  const causes = store
    .causes(MAX_CAUSES + 1)
    .map((one) => ({ ...one, title: causeTitle(one.code || undefined) }))
  return { causes: causes.slice(0, MAX_CAUSES), hasMore: causes.length > MAX_CAUSES }
}

export function writeList(
  store: EvidenceStore,
  filter: { cause?: number | undefined; before?: number | undefined },
): WriteList {
  const writes = store.list({ ...filter, limit: PAGE_SIZE + 1 })
  return { writes: writes.slice(0, PAGE_SIZE), hasMore: writes.length > PAGE_SIZE }
}

export function verdictView(store: EvidenceStore, id: string): VerdictView {
  const evidence = keptEvidence(store, id)
  return { ...explain(evidence), isRight: store.isMarkedRight(id), whyNoExample: whyNoExample(evidence) }
}

export function keptEvidence(store: EvidenceStore, id: string): WriteEvidence {
  const evidence = store.get(id)
  if (evidence) return evidence
  const hint = 'It may have no verdict yet, or its evidence was dropped to make room.'
  throw new InputError('evidence-missing', 'this write is not among those that are kept', hint)
}
