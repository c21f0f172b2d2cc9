import { othersItems } from './others-text.js'
import type { Proposal } from './proposal-format.js'
import {
  approveCommand,
  excuseIds,
  freeNote,
  readingIds,
  shellWords,
  whatIsProposed,
  whatMayMove,
  whichReadings,
  whoseRows,
} from './proposal-markdown.js'
import { type Colours, counted, printable, section } from '../../render/terminal.js'

/** What `learn propose` prints. */
export function proposalText(proposal: Proposal, file: string, markdownFile: string, paint: Colours): string {
  const kinds = Object.entries(proposal.kinds).flatMap(([name, kind]) => {
    const lines = [
      ...kind.excuses.flatMap((excuse) => [
        `${excuse.id}${excuse.carried_over ? ' (carried over)' : ''}: ${whatMayMove(excuse, String)}; covers ${whoseRows(excuse, String)}`,
        ...excuse.warnings.map((warning) => `  warning: ${warning}`),
        ...freeNote(excuse, String).map((note) => `  ${note}`),
      ]),
      ...(kind.readings ?? []).map((one) => `${one.id}: ${whichReadings(one, String)}`),
      ...kind.stays_a_stop.map(
        ({ table, change, columns, why }) =>
          `stays a stop: ${table} ${change} (${columns.join(', ')}): ${why}`,
      ),
      ...kind.below_threshold.map(
        ({ table, change, why_not }) => `not proposed: ${table} ${change}: ${why_not}`,
      ),
      ...Object.entries(kind.ignored_by_reason).map(
        ([reason, count]) => `not learned from: ${reason} (${count})`,
      ),
    ]
    const heading = `${name}: ${counted(kind.learnable_episodes, 'learnable check')}`
    return section(printable(heading), lines.map(printable), paint)
  })
  const flags = proposal.suggestions.map(({ flags, why }) => printable(`${shellWords(flags)}: ${why}`))
  const others = othersItems(proposal.others, String).flatMap(({ id, says, notes, warnings }) => [
    `${id}: ${says}`,
    ...warnings.map((warning) => `  warning: ${warning}`),
    ...notes.map((note) => `  ${note}`),
  ])
  const count = excuseIds(proposal).length + readingIds(proposal).length + others.length
  return [
    printable(`Proposed ${whatIsProposed(proposal)} from ${counted(proposal.episodes, 'check')} in ${file}.`),
    ...kinds,
    ...section('Other writers', others.map(printable), paint),
    ...section('Warnings', proposal.warnings.map(printable), paint),
    ...section('Flags that would help', flags, paint),
    ...(count > 0 ? ['', printable(`Read ${markdownFile}, then: ${approveCommand(file)}`)] : []),
    '',
  ].join('\n')
}
