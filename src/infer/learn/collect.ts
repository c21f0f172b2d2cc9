import { dirname, join, relative } from 'node:path'
import { digestOf } from '../../model/digest.js'
import { emptyPeriod } from '../../model/observation.js'
import type { Checked } from '../../gateways/shadow/checked.js'
import { frameEvidence } from '../../monitor/frame-evidence.js'
import { deltaOf } from '../../monitor/receipt.js'
import { appendEpisodes } from './episode-file.js'

export function episodesFile(out: string): string {
  return join(out, 'episodes.jsonl')
}

/** Shadow mode's `onChecked` hook that appends each check to `file`. It refuses at once if it cannot write. */
export function episodeCollector(file: string): (checked: Checked) => void {
  appendEpisodes(file, [])
  return (checked) => appendEpisodes(file, [episodeKeys(checked, dirname(file))])
}

function episodeKeys(
  { id, name, contract, verdict, judgment, writes, actor, at, overlapped }: Checked,
  folder: string,
): object {
  const effects = judgment?.effects.map((effect) => effect.verdict) ?? ['INDETERMINATE']
  const { method } = emptyPeriod(0, 0)
  const moves = contract && judgment && frameEvidence(contract, { frame: judgment.frame, method }).moves
  const unconfirmed =
    judgment?.outcome === 'halted_before_effect' ? judgment.outcome : 'reconciliation_required'
  return {
    episode: id,
    kind: name,
    mode: 'sql',
    contract: contract ? relative(folder, contract.file) : null,
    contract_digest: contract?.digest ?? null,
    writes,
    at,
    outcome: verdict === 'CONFIRMED' ? 'verified' : unconfirmed,
    delta: deltaOf(effects),
    frame: judgment?.frame.status ?? 'not_checked',
    moves: moves ?? [],
    has_database: contract?.database !== undefined,
    verdict,
    overlapped,
    rules_sha256: contract?.rulesDigest,
    actor_sha256: actor === undefined ? undefined : digestOf(actor),
  }
}
