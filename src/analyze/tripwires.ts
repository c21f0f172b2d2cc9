import type { Warning } from './analysis-format.js'
import { total } from './analysis-words.js'
import { counted } from '../render/terminal.js'
import type { Census } from './census.js'
import type { JoinOutcome } from './outcome.js'

const RECENT = 50
const FEWEST = 3
const CHANGED = 'The writer of the log may have changed.'

/** Signs that the figures do not mean what they seem to. `own` is true for readback's own shadow log. */
export function tripwires(census: Census, own: boolean, unreadableLines: number): Warning[] {
  const { enrolled, kinds, outcomes, overall } = census
  // In our own log, a write without a decision only waits for its review.
  const collapse = spike(enrolled, 0.5, (one) => one !== 'joined' && !(own && one === 'missingDecision'))
  const unreadable = spike(enrolled, 0.1, (one) => one === 'terminal_event_unreadable')
  const results = total(kinds.counts())
  const unrecognized = kinds.of('unrecognized')
  const strays = outcomes.of('result_without_enrollment')
  const waiting = own ? outcomes.of('missingDecision') : 0
  const contradicted = overall.attributions.of('contradicted')
  const messages = {
    'no-enrollments':
      enrolled.length === 0 &&
      (own
        ? 'No write is enrolled. Check --after and --before.'
        : 'No request is enrolled. Check that authorizerChain names ai-bash-judge, and --after and --before.'),
    'coverage-collapse': collapse && `Coverage has collapsed: ${collapse} did not join. ${CHANGED}`,
    'terminal-unreadable-spike':
      unreadable &&
      `A spike in terminal_event_unreadable: ${unreadable}. Nobody answered, or the writer has changed.`,
    'only-defers':
      results - unrecognized >= FEWEST &&
      kinds.of('allow') + kinds.of('deny') === 0 &&
      `The judge only ever defers: none of its ${results} results allows or denies, so its lack of false allows proves nothing.`,
    'unrecognized-results':
      unrecognized > 0 && `${counted(unrecognized, 'result')} of an unknown kind or verdict. ${CHANGED}`,
    'results-without-enrollment':
      strays > enrolled.length &&
      `${counted(strays, 'result')} without an enrollment. ${CHANGED} If this is the judge's audit log, pass it as --audit.`,
    'opposite-marker':
      contradicted > 0 &&
      `${counted(contradicted, 'decision')} with a link's opposite marker, counted as linkDecided.`,
    'awaiting-review':
      waiting > 0 && `No decision yet on ${counted(waiting, 'write')}. Record them with: readback review DIR`,
    'unreadable-lines': unreadableLines > 0 && `${counted(unreadableLines, 'unreadable line')} skipped.`,
  }
  return Object.entries(messages).flatMap(([code, message]) => (message ? [{ code, message }] : []))
}

/** Also checks the latest requests by themselves, because a long healthy past would hide a change. */
function spike(
  all: readonly JoinOutcome[],
  share: number,
  isBad: (outcome: JoinOutcome) => boolean,
): string | false {
  for (const some of [all, all.slice(-RECENT)]) {
    const bad = some.reduce((count, outcome) => count + Number(isBad(outcome)), 0)
    if (bad >= FEWEST && bad > share * some.length) {
      return `${bad} of ${some === all ? '' : 'the latest '}${some.length} enrolled requests`
    }
  }
  return false
}
