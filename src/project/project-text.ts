import { type Colours, counted, printable, section } from '../render/terminal.js'
import type { Approvals } from './approve.js'
import type { KindSummary } from './list-kinds.js'
import type { TeachingEvent } from './teach/start-teaching.js'

const PASSED = {
  'sign-in': 'signs in or out',
  read: 'only reads',
  refused: 'was refused by the app',
  nothing: 'moved no row',
  enough: 'has enough examples like it',
}

function stateText({ state }: KindSummary, paint: Colours): string {
  const colour = { approved: paint.green, ready: paint.cyan, needs_answers: paint.yellow, stale: paint.red }[
    state
  ]
  return colour(state.replace('_', ' ').padEnd(13))
}

/** A line for each kind, with what stands in its way, and then the next step. */
export function kindsText(kinds: readonly KindSummary[], paint: Colours): string {
  if (kinds.length === 0)
    return 'The project has no kinds of write yet. Run readback teach, and save something through its proxy.\n'
  const width = Math.max(...kinds.map(({ name }) => name.length))
  const lines = kinds.flatMap((kind) => {
    const { name, sentence, examples, drift, note, proposal, openQuestions, state, helpsMost } = kind
    const details = [
      drift.length > 0 && `A migration has touched it: ${drift.join(', ')}.`,
      note,
      proposal === 'ready' && 'A newer check is ready to be approved.',
      openQuestions > 0 &&
        `${proposal ? 'A newer check' : 'It'} has ${counted(openQuestions, 'open question')}: readback answer ${name}`,
      state !== 'approved' && helpsMost,
    ]
    return [
      `${stateText(kind, paint)}  ${name.padEnd(width)}  ${counted(examples, 'example').padEnd(11)}  ${printable(sentence)}`.trimEnd(),
      ...details.flatMap((detail) => (detail ? paint.dim(`${' '.repeat(17)}${printable(detail)}`) : [])),
    ]
  })
  const stale = kinds.filter(({ state, proposal }) => state === 'stale' && !proposal).map(({ name }) => name)
  const next = [
    ...(stale.length > 0
      ? [`A stale check confirms nothing. Run readback teach, and save again: ${stale.join(', ')}`]
      : []),
    ...(kinds.some(({ state, proposal }) => state === 'ready' || proposal === 'ready')
      ? ['Review what is ready, then run: readback approve --all --by NAME']
      : []),
  ]
  return `${[...lines, ...(next.length > 0 ? ['', ...next] : [])].join('\n')}\n`
}

export function eventText(event: TeachingEvent, paint: Colours): string {
  switch (event.type) {
    case 'example':
      return `${paint.bold('example'.padEnd(13))}  ${event.kind}, number ${event.number}${event.actor === undefined ? '' : `, by ${printable(event.actor)}`}\n`
    case 'passed':
      return `${paint.dim(`${'no example'.padEnd(13)}  ${printable(event.label)} ${PASSED[event.why]}`)}\n`
    case 'proposed': {
      const { kind } = event
      const state = stateText({ ...kind, state: kind.proposal ?? kind.state }, paint)
      return `${state}  ${kind.name}${kind.proposal ? ', a newer check' : ''}: ${printable(kind.sentence)}\n`
    }
    case 'actor': {
      const { rule } = event
      const carrier =
        typeof rule === 'string'
          ? ''
          : rule.header
            ? `the header ${rule.header}`
            : `the cookie ${rule.cookie}`
      const how =
        typeof rule === 'string'
          ? `is always ${rule}`
          : `is told by ${carrier}${rule.lookup ? `, through ${rule.lookup}` : ''}`
      return `${paint.bold('actor'.padEnd(13))}  ${printable(how)}; readback.yaml now says so\n`
    }
    case 'problem':
      return `readback: ${printable(event.text)}\n`
  }
}

export function approvalsText({ approved, unchanged, left, shared }: Approvals, paint: Colours): string {
  const lines = [
    `Approved ${counted(approved.length, 'kind')}${approved.length > 0 ? `: ${approved.join(', ')}` : ''}.`,
    ...(unchanged.length > 0 ? [`Approved before, and unchanged: ${unchanged.join(', ')}.`] : []),
    ...section('Also approved, for every kind, in readback.yaml', shared.map(printable), paint),
    ...section(
      'Left',
      left.map(({ name, why }) => `${name}: ${printable(why)}`),
      paint,
    ),
  ]
  return `${lines.join('\n')}\n`
}
