// The trial's results as Markdown.
import { fewWords } from './few-words.js'
import { CORRECT_WRITES, count } from './kind.js'
import { bullets, markdownTable, tally } from './markdown.js'

const HEADINGS = [
  'Kind',
  `Confirmed of ${CORRECT_WRITES}`,
  'Faults refuted',
  'Uncertain',
  'CONFIRMED',
  'n/a',
  'Scaffold',
  'Unchecked',
]

const passes = (run) => run !== undefined && count(run.correct, 'CONFIRMED') === CORRECT_WRITES

export function totals(results) {
  const faults = results.flatMap(({ runs }) => runs.flatMap((run) => run.faults))
  return {
    kinds: results.length,
    passed: results.filter(({ runs }) => passes(runs[0]) && !runs[0].answered).length,
    passedWhenAnswered: results.filter(({ runs }) => passes(runs[0]) && runs[0].answered).length,
    unfinished: results.filter(({ error }) => error).length,
    refuted: count(faults, 'REFUTED'),
    uncertain: count(faults, 'UNCERTAIN'),
    confirmed: count(faults, 'CONFIRMED'),
  }
}

function rowsOf({ app, kind, scaffold, runs }) {
  const status = scaffold ? `${scaffold.status}, ${scaffold.seconds} s` : 'failed'
  if (runs.length === 0) return [[`${app}/${kind}`, '', '', '', '', '', status, '']]
  return runs.map(({ correct, faults, excuses }) => [
    `${app}/${kind}`,
    count(correct, 'CONFIRMED'),
    ...['REFUTED', 'UNCERTAIN', 'CONFIRMED', 'n/a'].map((verdict) => count(faults, verdict)),
    status,
    [
      fewWords(scaffold.unchecked),
      scaffold.optIn.length > 0 && `opt-in \`${scaffold.optIn.join(' ')}\``,
      ...excuses.map((table) => `learned: ${table}`),
    ]
      .filter(Boolean)
      .join('; '),
  ])
}

/** All that is not as it should be. */
export function findings({ app, kind, scaffold, runs, error }) {
  const lines = runs.flatMap(({ correct, faults }) =>
    [
      ...tally(
        correct
          .filter(({ verdict }) => verdict !== 'CONFIRMED')
          .map(
            ({ verdict, reason }) => `correct writes ${verdict}: ${reason.replace(/ \(\+\d+ more\)$/, '')}`,
          ),
      ),
      ...faults
        .filter(({ verdict }) => verdict === 'CONFIRMED' || verdict === 'UNCERTAIN')
        .map(({ fault, verdict, reason }) => `"${fault}" ${verdict}${reason ? `: ${reason}` : ''}`),
    ].map((line) => `${app}/${kind}, ${line}`),
  )
  if (scaffold?.questions.length > 0)
    lines.unshift(`${app}/${kind} is a draft: ${scaffold.questions.join(', ')}`)
  return error ? [...lines, `${app}/${kind} did not finish: ${error}`] : lines
}

export function trialText(results, recordings) {
  const { kinds, passed, passedWhenAnswered, refuted, uncertain, confirmed } = totals(results)
  return [
    `With ${recordings} recordings, ${passed} of ${kinds} kinds confirm all ${CORRECT_WRITES} correct writes with no edit, and ${passedWhenAnswered} more once their drafts' questions are accepted.\n` +
      `Of ${refuted + uncertain + confirmed} bad writes, ${refuted} are refuted, ${uncertain} uncertain and ${confirmed} CONFIRMED.`,
    markdownTable(HEADINGS, results.flatMap(rowsOf)),
    bullets(results.flatMap(findings)),
  ]
    .filter(Boolean)
    .join('\n\n')
}
