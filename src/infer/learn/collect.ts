import { dirname, join, relative } from 'node:path'
import type { Others } from '../../contract/contract.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import type { ShadowConclusion } from '../../gateways/shadow/conclusion.js'
import type { Learner } from '../../gateways/shadow/run.js'
import type { Write } from '../../judge/write.js'
import { digestOf } from '../../model/digest.js'
import { emptyPeriod } from '../../model/observation.js'
import type { Checked } from '../../gateways/shadow/checked.js'
import { frameEvidence } from '../../monitor/frame-evidence.js'
import { deltaOf } from '../../monitor/receipt.js'
import { authorColumns } from './author-columns.js'
import { IDLE_VERSION } from './episode.js'
import { appendEpisodes } from './episode-file.js'
import { judgeOwnMoves } from './own-moves.js'
import { readingsThatHeld } from './readings.js'
import { signaturesOf, sketchesOf } from './sketch.js'

export function episodesFile(out: string): string {
  return join(out, 'episodes.jsonl')
}

/** Shadow mode's `onChecked` hook that appends each check to `file`. It refuses at once if it cannot write. */
export function episodeCollector(file: string): (checked: Checked) => void {
  appendEpisodes(file, [])
  return (checked) => appendEpisodes(file, [episodeKeys(checked, dirname(file))])
}

/** `episodeCollector` as shadow mode's `learner`, which also notes what other writers do. */
export function episodeLearner(
  file: string,
  { routes }: Pick<ShadowConfig, 'routes'>,
): Learner & { readonly appended: number } {
  const authors = authorColumns(routes.flatMap((route) => ('contract' in route ? route.contract : [])))
  let appended = 0
  appendEpisodes(file, [])
  return {
    get appended() {
      return appended
    },
    async checked(checked, write, conclusion) {
      const readings = write ? await readingsThatHeld(write, conclusion) : []
      const more = write && {
        ...(readings.length > 0 && { readings }),
        ...othersKeys(write, conclusion, authors),
        ...(await ownKeys(write, conclusion)),
      }
      appendEpisodes(file, [{ ...episodeKeys(checked, dirname(file)), ...more }])
      appended++
    },
    idle({ transactions = [], closedAt }) {
      const sketches = sketchesOf(transactions, authors)
      const at = new Date(closedAt).toISOString()
      if (sketches.length > 0)
        appendEpisodes(file, [{ schema_version: IDLE_VERSION, at, transactions: sketches }])
    },
  }
}

/** Whom the write's own transactions name besides its actor, and what nobody's transactions in its window did. */
function othersKeys({ actor }: Write, conclusion: ShadowConclusion, authors: Others['authors']): object {
  const { transactions, observation, verdict } = conclusion
  // A lone write that is confirmed has explained all of its window.
  const whole = verdict === 'CONFIRMED' ? observation?.periods.flatMap((one) => one.transactions ?? []) : []
  const own = (transactions?.own ?? whole ?? []).filter(({ isMerged }) => !isMerged)
  const isActor = ({ account }: { account: string }): boolean => account === digestOf(actor ?? '')
  const named = signaturesOf(own, authors).filter((one) => !isActor(one))
  const unowned = sketchesOf(transactions?.unowned ?? [], authors).map((sketch) =>
    sketch.authors.some(isActor) ? { ...sketch, authors: [] } : sketch,
  )
  return { ...(named.length > 0 && { own_authors: named }), ...(unowned.length > 0 && { unowned }) }
}

/** Where only other traffic left the write undecided, what its own transactions would have been refuted for. */
async function ownKeys(write: Write, conclusion: ShadowConclusion): Promise<object> {
  const { verdict, causes } = conclusion
  const isCrowded = ['overlap', 'not-settled'].includes(causes[0]?.code ?? '')
  const isBlind = causes.some(({ code }) => code === 'no-baseline')
  const own = verdict === 'UNCERTAIN' && isCrowded && !isBlind && (await judgeOwnMoves(write, conclusion))
  if (!own || own.verdict !== 'REFUTED') return {}
  return {
    own_moves: true,
    delta: deltaOf(own.effects.map((effect) => effect.verdict)),
    frame: own.frame.status,
    moves: frameEvidence(write.contract, { frame: own.frame, method: emptyPeriod(0, 0).method }).moves ?? [],
  }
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
