import type { Proof, ProofFault } from '../../prove/proof.js'
import { type Colours, counted, printable, section } from '../../render/terminal.js'

const MAX_LISTED = 12
const WORST_FIRST: readonly ProofFault['result'][] = [
  'false stop',
  'MISSED',
  'caught',
  'clean pass',
  'untestable',
]

export function scaffoldText(proof: Proof, files: readonly string[], paint: Colours): string {
  const { sweep, live, identity, misses } = proof
  const result = (text: string): string => (/MISSED|false stop/.test(text) ? paint.red(text) : text)
  const classes = [...new Set(proof.faults.map(({ fault }) => fault))].map((name) => {
    const results = proof.faults.filter(({ fault }) => fault === name).map((fault) => fault.result)
    return `${name.padEnd(22)}${result(WORST_FIRST.find((one) => results.includes(one)) ?? '')}`
  })
  const tally = (['caught', 'stopped', 'unchecked', 'untestable', 'missed'] as const)
    .filter((kind) => sweep[kind] > 0)
    .map((kind) => `${sweep[kind]} ${kind}`)
  const swept = sweep.tried > 0 ? [`${`${sweep.tried} alterations`.padEnd(22)}${tally.join(', ')}`] : []
  const runs = (live?.runs ?? []).map(
    (run) => `${run.scenario.padEnd(22)}${run.ground_truth.padEnd(18)}${result(run.result)}`,
  )
  const armed = identity
    ? [
        `${identity.armed_before} of ${counted(identity.applicable, 'step')} armed; ${identity.armed_after} with the proposed evidence`,
      ]
    : []
  const lines = [
    misses.length > 0
      ? `${paint.bold(paint.red('DRAFT'))}  the check has ${misses.length === 1 ? '1 miss' : `${misses.length} misses`}`
      : `${paint.bold(paint.green('WORKING'))}  the recorded save passes, and the proof found no miss`,
    ...section(
      'Misses',
      misses.map((miss) => `MISS: ${printable(miss)}`),
      paint,
    ),
    ...section('Faults', [...classes, ...swept], paint),
    ...section(`End to end on ${live?.fixture}`, runs, paint),
    ...section('Right-record checks', armed, paint),
    ...section('Not checked', shortened(proof.unchecked), paint),
    ...section('Notes', shortened(proof.notes), paint),
    ...section('To make it tighter or surer', shortened(proof.advice), paint),
    ...section('Written', files.map(printable), paint),
    '',
    misses.length > 0
      ? 'This draft does not load. Mend or accept each of its open_questions, then prove it again with --check FILE.'
      : 'Review the check, then approve it by removing its needs_operator_confirmation lines.',
  ]
  return `${lines.join('\n')}\n`
}

function shortened(items: readonly string[]): string[] {
  const more = items.length - MAX_LISTED
  return [
    ...items.slice(0, MAX_LISTED).map(printable),
    ...(more > 0 ? [`and ${more} more, in the proof`] : []),
  ]
}
